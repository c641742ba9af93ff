"""Template tags for the state of the Google Sheets integration."""

from django import template

from validations.sheets.personalities import get_stale_sync_notice
from validations.sheets.scores import can_publish

register = template.Library()

register.simple_tag(get_stale_sync_notice)
register.simple_tag(can_publish)
