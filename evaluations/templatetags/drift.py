"""The template tag for a workflow's weekly drift."""

from django import template

from evaluations.drift.report import DriftReport
from validations.models import Workflow

register = template.Library()


@register.simple_tag
def build_drift(workflow: Workflow, setting: str) -> DriftReport:
    return DriftReport(workflow, setting)
