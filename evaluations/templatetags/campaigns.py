"""Template tags and filters for campaigns."""

import json
from typing import Any

from django import template

from evaluations.campaigns.measures import get_measure
from evaluations.models import Campaign
from validations.domain.content.tags import Json
from validations.rendering.numbers import NO_VALUE

register = template.Library()

MAX_RECENT_CAMPAIGNS = 5


@register.simple_tag
def list_recent_campaigns() -> Any:
    return Campaign.objects.for_lists()[:MAX_RECENT_CAMPAIGNS]


@register.filter
def get_measure_name(campaign: Campaign) -> str:
    return str(get_measure(campaign.criterion).name)


@register.filter
def format_leaf(value: Json) -> str:
    """Format `value` as in JSON, without localizing numbers. Strings are unquoted, and None is NO_VALUE."""
    return NO_VALUE if value is None else value if isinstance(value, str) else json.dumps(value)
