"""Shared helpers for the tests of the free checks."""

from validations.domain.checks import check_step
from validations.domain.edits.pairing import pair_versions

ROOF = "A slate roof fills the barrel during a single storm."
LID = "A tight lid keeps mosquitoes, leaves and pollen away from the water."
FROST = "Drain the tank and unscrew the brass tap before winter frost cracks the plastic."


def build_page(*texts):
    return {f"|L+{number}|": text for number, text in enumerate(texts)}


def check_last_step(*versions, language="en", given="", **context):
    """Run the free checks on the last two `versions`. Each is a page, or the text of its only paragraph."""
    *earlier, before, after = (
        build_page(version) if isinstance(version, str) else version for version in versions
    )
    pairing = pair_versions(before, after)
    return check_step(before, after, pairing, earlier=earlier, provided=given, language=language, **context)


def get_alert_reasons(*versions, **context):
    return [alert.reason for alert in check_last_step(*versions, **context).alerts]
