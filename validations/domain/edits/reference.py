"""Scores a version against the project's reference, and lists the fields that its step broke or repaired."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from validations.domain.content.tags import Json, get_leaf_name
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.edits.judged_edits import JudgedEdit
from validations.domain.edits.pairing import Edit
from validations.domain.edits.verdicts import Verdict
from validations.domain.matching import LeafRow, MatchResult
from validations.domain.matching.conventions import iter_fields
from validations.domain.scoring.materials import format_leaf
from validations.domain.scoring.pairwise import Consensus, Outcome
from validations.domain.stored_json import stored_keys
from validations.domain.text.words import truncate_text

MAX_STORED_ERRORS = 200
MAX_QUOTE_LENGTH = 120
MAX_EXTRA_VALUE_LENGTH = 60
ALERT_KINDS = {"wrong": AlertKind.CONTRADICTED, "missing": AlertKind.LOST, "extra": AlertKind.INVENTED}


@stored_keys("path outcome expected produced")
@dataclass(frozen=True)
class WrongField:
    path: str
    outcome: str  # wrong, missing or extra
    expected: str
    produced: str


@stored_keys("f1 counts faults delta alerts mended missed settled")
@dataclass(frozen=True)
class ReferenceScore:
    f1: float | None
    counts: dict[str, int]  # of leaves, by outcome
    faults: list[WrongField]
    # The effect of the step that produced the version.
    delta: float | None = None
    alerts: list[Alert] = field(default_factory=list)  # one for each field that it broke
    mended: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)  # by the step that first fills the fields
    settled: dict[int, Outcome] = field(
        default_factory=dict
    )  # by index, for the edits that the reference decides

    @property
    def has_fields(self) -> bool:
        """Whether the version fills any field of the reference. A source document fills none."""
        return bool(self.counts.get("correct") or self.counts.get("wrong"))

    @property
    def omitted_error_count(self) -> int:
        return sum(self.counts.values()) - self.counts.get("correct", 0) - len(self.faults)

    @property
    def broken(self) -> list[str]:
        return [alert.tag for alert in self.alerts]

    @property
    def verdict(self) -> Verdict | None:
        """The verdict, or None if the reference does not decide. All fields are compared, so there is no sampling
        error.
        """
        delta = round(self.delta or 0, 9)
        if self.alerts and delta < 0:
            return Verdict.DEGRADED
        return Verdict.IMPROVED if self.mended and delta > 0 else None

    def override_outcome(self, judged: JudgedEdit) -> JudgedEdit:
        """Apply the reference's outcome to `judged`. The checks and the judge take a correction for a
        contradiction.
        """
        if (outcome := self.settled.get(judged.index)) is None:
            return judged
        alerts = [alert for alert in self.alerts if alert.edit == judged.index]
        return JudgedEdit(
            judged.index, judged.edit, Consensus(outcome, ""), alerts, [], repairs=judged.repairs
        )


@dataclass(frozen=True)
class _FieldChange:
    """A leaf that became correct or incorrect."""

    path: str
    before: str
    after: str
    error: LeafRow | None  # None if it was repaired

    @property
    def signature(self) -> tuple[str, str, str]:
        """The key that identifies its edit. The path cannot, because list items are paired in any order."""
        return get_leaf_name(self.path), self.before, self.after


def compute_version_score(match_result: MatchResult) -> ReferenceScore:
    errors = [row for row in match_result.rows if row.outcome != "correct" and row.weight]
    return ReferenceScore(
        f1=match_result.f1,
        counts=dict(Counter(row.outcome for row in match_result.rows if row.weight)),
        faults=[
            WrongField(row.path, row.outcome, _quote_value(row.expected), _quote_value(row.produced))
            for row in errors[:MAX_STORED_ERRORS]
        ],
    )


def compute_step_score(
    reference: Json, before: MatchResult, after: MatchResult, edits: Sequence[Edit]
) -> ReferenceScore:
    score = compute_version_score(after)
    is_extraction = score.has_fields and not compute_version_score(before).has_fields
    changes = list(_find_expected_changes(before, after))
    if not is_extraction:
        changes += _find_extra_changes(before, after, {name for name, _value in iter_fields(reference)})
    index_by_signature = {_get_edit_signature(edit): index for index, edit in enumerate(edits)}
    ambiguous_paths = {ambiguity.row.path for ambiguity in after.ambiguities}
    return replace(
        score,
        delta=None if before.f1 is None or after.f1 is None else after.f1 - before.f1,
        alerts=[
            _build_alert(
                change.error,
                index_by_signature.get(change.signature),
                sure=change.path not in ambiguous_paths,
            )
            for change in changes
            if change.error
        ],
        mended=[change.path for change in changes if not change.error],
        missed=[error.path for error in score.faults if error.outcome != "extra"] if is_extraction else [],
        settled=_compute_edit_outcomes(edits, changes, before, after, is_extraction=is_extraction),
    )


def _find_expected_changes(before: MatchResult, after: MatchResult) -> Iterator[_FieldChange]:
    earlier = {row.path: row for row in before.rows if row.outcome != "extra"}
    for row in after.rows:
        old = earlier.get(row.path)
        if old and row.weight and row.outcome != "extra" and _is_correct(old) != _is_correct(row):
            error = None if _is_correct(row) else row
            yield _FieldChange(row.path, format_leaf(old.produced), format_leaf(row.produced), error)


def _find_extra_changes(
    before: MatchResult, after: MatchResult, known_fields: set[str]
) -> Iterator[_FieldChange]:
    """Yield the changes in values where the reference has a null or no item.

    A field outside `known_fields` is ignored, since it may be an intermediate note.
    """
    old, new = (
        {
            (row.field, format_leaf(row.produced)): row
            for row in match_result.rows
            if row.outcome == "extra" and row.weight and row.field in known_fields
        }
        for match_result in (before, after)
    )
    # An extra value that is only replaced by another is neither broken nor repaired.
    count_changes = Counter(name for name, _text in new)
    count_changes.subtract(name for name, _text in old)
    for (name, text), row in new.items():
        if (name, text) not in old and count_changes[name] > 0:
            yield _FieldChange(row.path, "", text, row)
    for (name, text), row in old.items():
        if (name, text) not in new and count_changes[name] < 0:
            yield _FieldChange(row.path, text, "", None)


def _compute_edit_outcomes(
    edits: Sequence[Edit],
    changes: Sequence[_FieldChange],
    before: MatchResult,
    after: MatchResult,
    *,
    is_extraction: bool,
) -> dict[int, Outcome]:
    outcomes = {change.signature: Outcome.WORSE if change.error else Outcome.BETTER for change in changes}
    correct_before, correct_after = (
        {
            (get_leaf_name(row.path), format_leaf(row.produced))
            for row in match_result.rows
            if _is_correct(row)
        }
        for match_result in (before, after)
    )
    # A short value that the reference lacks may be removed. A longer one may be prose that it does not cover.
    short_extras = {
        (get_leaf_name(row.path), text)
        for row in before.rows
        if row.outcome == "extra" and len(text := format_leaf(row.produced)) <= MAX_EXTRA_VALUE_LENGTH
    }
    removable = (
        short_extras | correct_after
    )  # a value that is still correct has only moved, as into a wrapper
    removable |= {(get_leaf_name(change.path), change.before) for change in changes if not change.error}
    edit_outcomes = {}
    for index, edit in enumerate(edits):
        name, old, new = signature = _get_edit_signature(edit)
        is_harmless_removal = not new and (name, old) in removable
        is_source_document = is_extraction and bool(old)  # replaced by the extracted fields
        if signature in outcomes:
            edit_outcomes[index] = outcomes[signature]
        elif (name, new) in correct_after:
            was_correct = (name, old) in correct_before or (name, new) in correct_before
            edit_outcomes[index] = Outcome.SAME if was_correct else Outcome.BETTER
        elif is_harmless_removal or is_source_document:
            edit_outcomes[index] = Outcome.SAME
    return edit_outcomes


def _get_edit_signature(edit: Edit) -> tuple[str, str, str]:
    return get_leaf_name(edit.tag), edit.before.strip(), edit.after.strip()


def _is_correct(row: LeafRow) -> bool:
    return row.outcome == "correct"


def _build_alert(row: LeafRow, edit: int | None, *, sure: bool) -> Alert:
    expected, produced = _quote_value(row.expected), _quote_value(row.produced)
    return Alert(ALERT_KINDS[row.outcome], f"field_{row.outcome}", row.path, expected, produced, edit, sure)


def _quote_value(value: Json) -> str:
    return truncate_text(format_leaf(value), MAX_QUOTE_LENGTH)
