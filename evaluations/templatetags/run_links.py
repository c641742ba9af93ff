"""The template filter that links a run's page to its studies."""

from django import template

from evaluations.models import Study
from validations.models import Validation

register = template.Library()

MAX_STUDY_LINKS = 3


@register.filter
def list_studies(validation: Validation) -> list[Study]:
    """Return the latest studies that launched or read `validation`."""
    return list(Study.objects.filter(members__validation=validation).order_by("-pk")[:MAX_STUDY_LINKS])
