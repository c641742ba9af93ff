"""The template filter that builds a study's role correction form."""

from django import template

from evaluations.forms.roles import RoleForm
from evaluations.models import Study

register = template.Library()


@register.filter
def build_role_form(study: Study) -> RoleForm:
    return RoleForm(study.workflow, study.get_runs())
