"""Name conflicts: an import replaces a stored entry only when `update` is set."""

from collections.abc import Collection

from django.utils.translation import gettext as _

from validations.domain.errors import InputError

MAX_NAMES_SHOWN = 10


def check_name_conflicts(existing_names: Collection[str], update: bool) -> None:
    if existing_names and not update:
        message = _(
            "Already in the portal: %(names)s. Rename them in the file, or tick “Update those that exist”."
        )
        raise InputError(message % {"names": format_name_list(existing_names)})


def format_name_list(names: Collection[str]) -> str:
    return ", ".join(sorted(names)[:MAX_NAMES_SHOWN]) + ("…" if len(names) > MAX_NAMES_SHOWN else "")
