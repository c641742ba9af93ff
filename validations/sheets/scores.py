"""Writing a report's scores to the team's Google Sheet."""

from django.conf import settings
from django.utils.text import slugify
from django.utils.translation import gettext as _

from validations.analysis.results import RunAnalysis
from validations.domain.errors import InputError
from validations.models import Validation
from validations.reports.rows import build_score_rows
from validations.sheets.client import write_tab


def can_publish() -> bool:
    return bool(settings.GOOGLE_KEY_FILE and settings.SCORES_SHEET)


def publish_scores(validation: Validation) -> str:
    """Write the scores to a tab dedicated to `validation`, and return the tab's URL. Idempotent."""
    if not can_publish():
        raise InputError(
            _("No Google Sheet is set up. Set VALIDATOR_GOOGLE_KEY_FILE and VALIDATOR_SCORES_SHEET.")
        )
    if validation.is_active:
        raise InputError(_("This run is still going. Send its scores when it has ended."))
    header, rows = build_score_rows(RunAnalysis(validation))
    tab_prefix = slugify(f"{validation.workflow.name} {validation.project.slug}")[:80]
    return write_tab(
        settings.SCORES_SHEET, f"{tab_prefix} {validation.uuid.hex[:8]}".strip(), [header, *rows]
    )
