"""Stores a table of scores, as one criterion."""

from collections.abc import Mapping
from itertools import batched
from pathlib import PurePath

from django.contrib.auth.models import User
from django.utils.translation import gettext as _

from evaluations.campaigns.coverage import CellKey, CellResult, get_latest_scores
from evaluations.campaigns.importing.extra_columns import ReportedExpense
from evaluations.campaigns.importing.names import get_name_warnings, validate_name
from evaluations.campaigns.importing.project_values import build_values
from evaluations.campaigns.importing.score_tables import Score, ScoreTable
from evaluations.campaigns.importing.writer import BATCH_SIZE, ImportResult, ImportWriter, start_import
from evaluations.campaigns.measures import BUILT_IN
from evaluations.models import Import, ImportedCriterion, ImportedScore
from evaluations.models.bulk import insert_rows
from validations.domain.digest import compute_digest
from validations.domain.errors import InputError
from validations.intake.files import check_json


def import_scores(
    table: ScoreTable,
    source: str,
    *,
    criterion: str = "",
    lower_is_better: bool = False,
    owner: User | None = None,
) -> ImportResult:
    """Store `table`. It is merged with earlier scores only if `criterion` or `table.criterion` names theirs."""
    name = _validate_criterion_name(
        criterion or table.criterion or _build_default_criterion_name(table, source, lower_is_better)
    )
    if name == table.criterion:
        lower_is_better |= ImportedCriterion.objects.filter(name=name, lower_is_better=True).exists()
    warnings = table.warnings + get_name_warnings(table.workflows, table.projects)
    content = (name, list(table.scores.items()), table.labels)
    with start_import(Import.Kind.SCORES, source, owner, content) as writer:
        _save_criterion(writer, name, lower_is_better)
        workflows = writer.save_workflows(table.workflows)
        projects = writer.save_projects(
            {slug: build_values(table.labels.get(slug, {}), golden=True) for slug in table.projects}
        )
        scores = {
            (workflows[workflow].pk, projects[slug].pk): score
            for (workflow, slug), score in table.scores.items()
        }
        stored = get_latest_scores(name, workflows.values())
        added_count = sum(_is_new_score(score, stored.get(cell)) for cell, score in scores.items())
        if not writer.is_duplicate(added_count):
            _save_scores(writer, scores)
        writer.record.warnings = [[None, warning] for warning in table.warnings]
        records = writer.finish_import(added_count)
    filled_cells = {cell for cell, score in scores.items() if score.value is not None}
    return ImportResult(
        records, list(workflows.values()), list(projects.values()), filled_cells, added_count, name, warnings
    )


def _build_default_criterion_name(table: ScoreTable, source: str, lower_is_better: bool) -> str:
    values = sorted((cell, score.value) for cell, score in table.scores.items())
    return f"{PurePath(source).stem[:100]} ({compute_digest(values, lower_is_better)[:8]})"


def _validate_criterion_name(name: str) -> str:
    check_json(name, _("Criterion"))
    if (name := validate_name(name, _("Criterion"))) in BUILT_IN:
        raise InputError(_("“%(name)s” names a built-in criterion. Choose another name.") % {"name": name})
    return name


def _save_criterion(writer: ImportWriter, name: str, lower_is_better: bool) -> None:
    with writer.open_transaction():
        defaults = {"lower_is_better": lower_is_better}
        criterion, _created = ImportedCriterion.objects.get_or_create(name=name, defaults=defaults)
        writer.record.criterion = criterion
        writer.record.save(update_fields=["criterion"])
    if criterion.lower_is_better != lower_is_better:
        message = _(
            "“%(name)s” was first imported with the opposite direction. "
            "Change “lower is better”, or give these scores another name."
        )
        raise InputError(message % {"name": name})


def _is_new_score(score: Score, stored: CellResult | None) -> bool:
    if stored is None or score.value is None:
        return stored is None
    return score.value != stored.score or score.expense.has_new_values(
        ReportedExpense(stored.usd, stored.seconds)
    )


def _save_scores(writer: ImportWriter, scores: Mapping[CellKey, Score]) -> None:
    """Store every cell, including unchanged ones, so that undoing another import cannot remove them."""
    record = writer.record
    common_fields = {"imported_by": record, "criterion": record.criterion, "created_at": record.written_at}
    for batch in batched(scores.items(), BATCH_SIZE, strict=False):
        rows = [(*cell, score.value, *score.expense) for cell, score in batch]
        with writer.open_transaction():
            insert_rows(
                ImportedScore, ["workflow", "project", "value", "usd", "seconds"], rows, **common_fields
            )
