"""Runs the free checks once on each step's edits, and stores the findings."""

from collections.abc import Sequence

from validations.domain.checks import Findings, check_draft, check_step
from validations.domain.edits.changes import StepChanges
from validations.domain.roles import Role
from validations.domain.stored_json import dump_stored, load_stored
from validations.judging.cells import format_personality
from validations.judging.edits import select_edits
from validations.judging.lineage import Lineage
from validations.models import Inspection, Validation, Version
from validations.steps.workflow import get_first_position, parse_steps


def load_changes(validation: Validation) -> dict[int, StepChanges]:
    """Return the stored changes of `validation`, keyed by the position of the version that each step produced."""
    rows = Inspection.objects.filter(version__validation=validation).values_list(
        "version__position", "changes"
    )
    return {position: load_stored(StepChanges, changes) for position, changes in rows}


def store_changes(version: Version, changes: StepChanges) -> None:
    stored = dump_stored(changes)
    Inspection.objects.bulk_create(
        [Inspection(version=version, changes=stored)],
        update_conflicts=True,
        unique_fields=["version"],
        update_fields=["changes"],
    )


def inspect_step(lineage: Lineage, version: Version) -> StepChanges:
    """Return the edits that made `version`, and their findings. Edits that no step made are not checked."""
    rules = _get_rules(lineage.validation, version.position)
    return StepChanges(
        lineage.get_pairing(version),
        _run_checks(lineage, version, rules) if version.is_step else Findings([], [], []),
        select_edits(lineage, version),
        version.may,
        by_rules=bool(rules),
        is_draft=version.role == Role.DRAFT,
        is_translation=lineage.is_translation(version),
    )


def _run_checks(lineage: Lineage, version: Version, rules: Sequence[tuple[str, str]]) -> Findings:
    validation, pairing, ancestors = (
        lineage.validation,
        lineage.get_pairing(version),
        lineage.get_ancestors(version),
    )
    source, context = lineage.get_source(version), lineage.get_context(version)
    brief = validation.brief | {"context": context}
    options = {
        "source": source,
        "context": context,
        "provided": "\n".join([*brief.values(), format_personality(validation.personality)]),
        "language": validation.get_version_language(ancestors[-1] if ancestors else version),
        "keyword": brief.get("keyword", ""),
    }
    if not ancestors:
        return check_draft(version.content, pairing, **options)
    *earlier, before = (ancestor.content for ancestor in ancestors)
    return check_step(
        before, version.content, pairing, earlier=earlier, may=version.may, rules=rules, **options
    )


def _get_rules(validation: Validation, position: int) -> Sequence[tuple[str, str]]:
    """Return the replacement pairs of the step at `position`; [] for a recorded run or the final version."""
    steps = parse_steps(validation.steps)
    by_position = dict(enumerate(steps, start=get_first_position(steps))) if steps else {}
    return by_position[position].replacement_pairs if position in by_position else []
