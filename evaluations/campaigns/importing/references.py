"""Imports reference answers and marks their projects as golden."""

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from evaluations.campaigns.importing.caveats import format_null_warnings
from evaluations.campaigns.importing.documents import REFERENCE_KEYS, Documents, parse_documents
from evaluations.campaigns.importing.extra_columns import ReportedExpense
from evaluations.campaigns.importing.names import check_entry_count, get_name_warnings
from evaluations.campaigns.importing.project_values import REFERENCE, build_values
from evaluations.campaigns.importing.writer import ImportResult, start_import
from evaluations.models import Import
from validations.domain.content.tags import Json

MAX_REFERENCES = 10_000


def import_references(value: Json, source: str, *, owner: User | None = None) -> ImportResult:
    documents = parse_documents(value, source, REFERENCE_KEYS)
    check_entry_count(len(documents.by_project), MAX_REFERENCES, source)
    warnings = get_reference_warnings(documents)
    # A null reference is stored as {}, since None means that a project has no reference.
    values = {
        slug: build_values(
            documents.labels.get(slug, {}), golden=True, reference={} if reference is None else reference
        )
        for slug, reference in documents.by_project.items()
    }
    # One transaction, as a reference counts as soon as it is stored. MAX_REFERENCES keeps it short.
    with start_import(Import.Kind.REFERENCES, source, owner, values) as writer, writer.open_transaction():
        projects = writer.save_projects(values)
        writer.record.warnings = [[None, warning] for warning in documents.warnings]
        writer.record.null_references = _find_null_references(documents)
        added_count = sum(REFERENCE in change for change in writer.project_changes)
        records = writer.finish_import(added_count)
    return ImportResult(records, [], list(projects.values()), set(), added_count, warnings=warnings)


def get_reference_warnings(references: Documents) -> list[str]:
    warnings = references.warnings + get_name_warnings(projects=references.by_project)
    warnings += format_null_warnings(_find_null_references(references))
    if any(expense != ReportedExpense() for expense in references.expenses.values()):
        warnings.append(_("A cost or a duration beside a reference is not used. Put it beside the output."))
    return warnings


def _find_null_references(references: Documents) -> list[str]:
    return [slug for slug, reference in references.by_project.items() if reference is None]
