"""Finding and importing personalities."""

from collections.abc import Sequence
from datetime import datetime
from itertools import count

from django.db import transaction
from django.utils.translation import gettext as _

from validations.catalog.names import check_name_conflicts, format_name_list
from validations.domain.errors import InputError
from validations.intake.specs import PersonalitySpec
from validations.models import Personality
from validations.models.catalog import MAX_NAME_LENGTH


def find_personality(name: str) -> Personality:
    stored = dict(Personality.objects.values_list("name", "pk"))
    ids_by_folded_name = {
        other.casefold(): pk for other, pk in stored.items()
    }  # SQLite case-folds only ASCII
    if personality := Personality.objects.filter(
        pk=stored.get(name) or ids_by_folded_name.get(name.casefold(), 0)
    ).first():
        return personality
    raise InputError(
        _("There is no personality named “%(name)s”. Check the name, or add it.") % {"name": name}
    )


def find_stored_personalities(specs: Sequence[PersonalitySpec]) -> dict[str, Personality]:
    """Return the stored personalities that match `specs`, by spec name. Matching ignores case, as at launch."""
    stored = {personality.name.casefold(): personality for personality in Personality.objects.all()}
    return {spec.nom: stored[spec.nom.casefold()] for spec in specs if spec.nom.casefold() in stored}


def rename_conflicting_personalities(rows: Sequence[PersonalitySpec]) -> list[str]:
    """Rename each portal-created personality that one of the sheet's `rows` would overwrite. Return the new names."""
    matches, renamed = find_stored_personalities(rows), []
    used_names = {name.casefold() for name in Personality.objects.values_list("name", flat=True)}
    used_names |= {row.nom.casefold() for row in rows}
    for row in rows:
        existing = matches.get(row.nom)
        if existing and not existing.synced_at and existing.traits and existing.traits != row.model_extra:
            existing.name = _build_unique_name(existing.name, used_names)
            existing.save(update_fields=["name"])
            used_names.add(existing.name.casefold())
            renamed.append(existing.name)
    return renamed


def _build_unique_name(name: str, used_names: set[str]) -> str:
    suffixes = (" (portal)" if number == 1 else f" (portal {number})" for number in count(1))
    candidates = (name[: MAX_NAME_LENGTH - len(suffix)] + suffix for suffix in suffixes)
    return next(candidate for candidate in candidates if candidate.casefold() not in used_names)


@transaction.atomic
def import_personalities(
    specs: Sequence[PersonalitySpec], *, update: bool, synced_at: datetime | None = None
) -> list[Personality]:
    matches = find_stored_personalities(specs)
    if not synced_at and (
        synced_names := [name for name, match in matches.items() if match.is_synced_from_sheet]
    ):
        message = _(
            "These come from the Google Sheet: %(names)s. Change them there, and remove them from the file."
        )
        raise InputError(message % {"names": format_name_list(synced_names)})
    check_name_conflicts(matches, update)
    for name, match in matches.items():
        if match.name != name:
            Personality.objects.filter(pk=match.pk).update(name=name)
    return Personality.objects.bulk_create(
        [Personality(name=spec.nom, traits=spec.model_extra, synced_at=synced_at) for spec in specs],
        update_conflicts=True,
        unique_fields=["name"],
        update_fields=["traits", "synced_at"],
    )
