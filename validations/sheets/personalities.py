"""Syncs personalities from the team's Google Sheet to the database, so that launches never wait for Google."""

from collections.abc import Callable
from dataclasses import dataclass

from django.conf import settings
from django.db import transaction
from django.utils import timezone, translation
from django.utils.formats import date_format
from django.utils.translation import gettext as _

from validations.catalog.names import format_name_list
from validations.catalog.personalities import import_personalities, rename_conflicting_personalities
from validations.domain.errors import InputError
from validations.intake.personalities import parse_personality_cells
from validations.intake.specs import PersonalitySpec
from validations.models import Personality, SheetSync
from validations.sheets.client import SheetError, read_tab


@dataclass(frozen=True)
class SyncResult:
    synced_count: int
    removed_count: int
    renamed_names: list[str]

    def __str__(self) -> str:
        summary = _("Personalities synced: %(count)d. Removed, as no longer in the sheet: %(removed)d.")
        summary %= {"count": self.synced_count, "removed": self.removed_count}
        if not self.renamed_names:
            return summary
        rename_notice = _(
            "The sheet uses the names of personalities made in the portal. These are kept as: %(names)s."
        )
        return f"{summary} {rename_notice % {'names': format_name_list(self.renamed_names)}}"


def sync_personalities() -> SyncResult:
    """Replace the synced personalities with those of the sheet.

    On an error or an empty tab, no personality changes. The error is stored for `get_stale_sync_notice` and
    raised.
    """
    if not SheetSync.is_configured():
        raise InputError(
            _("No Google Sheet is set up. Set VALIDATOR_GOOGLE_KEY_FILE and VALIDATOR_PERSONALITIES_SHEET.")
        )
    try:
        tab, cells = read_tab(settings.PERSONALITIES_SHEET, settings.PERSONALITIES_TAB)
    except SheetError as error:
        _record_failure(error.__str__)
        raise
    try:
        specs = _parse_personalities(tab, cells)
    except InputError:
        _record_failure(lambda: _get_parse_error(tab, cells))
        raise
    now = timezone.now()
    with transaction.atomic():
        # Writing this row first locks it, which serializes concurrent syncs.
        SheetSync.objects.update_or_create(pk=1, defaults={"tried_at": now, "synced_at": now, "error": ""})
        renamed_names = rename_conflicting_personalities(specs)
        import_personalities(specs, update=True, synced_at=now)
        removed_count = Personality.objects.exclude(synced_at=None).exclude(synced_at=now).delete()[0]
    return SyncResult(len(specs), removed_count, renamed_names)


def _parse_personalities(tab: str, cells: list[list[str]]) -> list[PersonalitySpec]:
    return parse_personality_cells(cells, _("Tab “%(tab)s”") % {"tab": tab})


def _get_parse_error(tab: str, cells: list[list[str]]) -> str:
    try:
        _parse_personalities(tab, cells)
    except InputError as error:
        return str(error)
    return ""


def _record_failure(build_message: Callable[[], str]) -> None:
    """Store the result of `build_message` in every language, since any user may view it later."""
    message_by_language = {}
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            message_by_language[language] = build_message()
    failure = {
        "tried_at": timezone.now(),
        "error": message_by_language[settings.LANGUAGE_CODE],
        "error_by_language": message_by_language,
    }
    SheetSync.objects.update_or_create(pk=1, defaults=failure)


def get_last_sync() -> SheetSync | None:
    return SheetSync.objects.first() if SheetSync.is_configured() else None


def get_stale_sync_notice() -> str:
    """Return the warning to show at launch if the last sync failed, else an empty string."""
    if not (sync := get_last_sync()) or not sync.error:
        return ""
    if not sync.synced_at:
        return _("The Google Sheet could not be read, so its personalities are not available yet.")
    notice = _("The Google Sheet could not be read. Personalities come from the last synced copy (%(date)s).")
    return notice % {"date": date_format(timezone.localtime(sync.synced_at), "DATETIME_FORMAT")}
