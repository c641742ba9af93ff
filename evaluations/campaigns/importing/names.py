"""Validates the workflow and project names in an import, and warns about ambiguous ones."""

import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from validations.catalog.names import format_name_list
from validations.catalog.workflows import get_replacement_notice
from validations.domain.errors import InputError
from validations.intake.files import build_input_error
from validations.models import Project, Workflow
from validations.models.catalog import MAX_NAME_LENGTH, split_reference

MAX_WORKFLOWS = 500
WORKFLOW_CASE_WARNING = gettext_lazy(
    "These workflows’ names differ only in case, and are kept apart: %(names)s. "
    "If they are the same, spell them alike."
)


def check_entry_count(count: int, limit: int, source: str) -> None:
    if not count:
        raise build_input_error(source, _("there is nothing to import. Add at least one project."))
    if count > limit:
        raise build_input_error(
            source, _("this holds more than %(limit)d entries. Split it.") % {"limit": limit}
        )


def check_workflow_count(names: Collection[str]) -> None:
    if len(names) > MAX_WORKFLOWS:
        message = _("This names more than %(limit)d workflows. Check that no two columns are swapped.")
        raise InputError(message % {"limit": MAX_WORKFLOWS})


def validate_name(text: str, location: str) -> str:
    name = unicodedata.normalize("NFC", text).strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        message = _("the name “%(name)s” is blank or over %(limit)d characters. Give a short one.")
        raise build_input_error(location, message % {"name": name[:80], "limit": MAX_NAME_LENGTH})
    return name


def validate_workflow_name(text: str, location: str) -> str:
    name, label = split_reference(text.strip())
    if not label.strip():
        return validate_name(name, location)
    return f"{validate_name(name, location)}@{validate_name(label, location)}"


def get_name_warnings(workflows: Iterable[str] = (), projects: Collection[str] = ()) -> list[str]:
    """Return warnings for names that replace an existing workflow or differ from another only in case."""
    names = dict.fromkeys(split_reference(name)[0] for name in workflows)
    warnings = [notice for name in names if (notice := get_replacement_notice(name))]
    if case_variants := find_case_variants(names, Workflow.objects.values_list("name", flat=True)):
        warnings.append(WORKFLOW_CASE_WARNING % {"names": format_name_list(case_variants)})
    if projects and (
        case_variants := find_case_variants(projects, Project.objects.values_list("slug", flat=True))
    ):
        warning = _(
            "These projects’ names differ only in case, and are kept apart: %(names)s. "
            "If they are the same, spell them alike."
        )
        warnings.append(warning % {"names": format_name_list(case_variants)})
    return warnings


def _fold_case(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def find_case_variants(provided: Iterable[str], stored: Iterable[str] = ()) -> list[str]:
    spellings: dict[str, set[str]] = defaultdict(set)
    for name in provided:
        spellings[_fold_case(name)].add(name)
    for name in stored:
        if _fold_case(name) in spellings:
            spellings[_fold_case(name)].add(name)
    return [name for variants in spellings.values() if len(variants) > 1 for name in sorted(variants)]
