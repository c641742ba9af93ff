"""The input and output of a pairwise judgment, and the consensus of its two orders."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal, NamedTuple

from validations.domain.scoring.subject import Subject
from validations.domain.stored_json import stored_keys

InformationDifference = Literal["same", "only_A", "only_B", "both", "conflict"]
Preference = Literal["A", "B", "tie"]
PreferenceOrAbstention = Literal[Preference, "abstain"]  # only the local judge abstains


class Outcome(IntEnum):
    WORSE = -1
    SAME = 0
    BETTER = 1


class PairwiseCriterion(NamedTuple):
    """A criterion on which a pair is judged."""

    key: str
    name: str
    questions: str


@dataclass(frozen=True)
class Pair:
    """Two texts to compare. No field reveals which is the earlier one."""

    a: Subject
    b: Subject
    related_passages: tuple[str, ...] = ()  # other passages that contain words which `a` and `b` do not share
    context: str = ""  # the material provided to the pipeline
    criteria: tuple[PairwiseCriterion, ...] = ()  # the criteria that decide, if the run specifies them
    source: str = ""  # what both must be faithful to; never an earlier draft
    is_translation: bool = False  # both translate `source`
    field: str = ""  # the name of the JSON field that holds the texts
    goal: str = ""  # what the team values in the step
    may_add: bool = False  # a statement that `source` and `context` lack is not an error

    @property
    def has_source(self) -> bool:
        return bool(self.source or self.context)

    def swap_sides(self) -> Pair:
        return replace(self, a=self.b, b=self.a)


@stored_keys(
    "justification better information serious far_worse a_has_error b_has_error unshared_errors source_decides"
)
@dataclass(frozen=True)
class PairwiseJudgment:
    """A judge's answer on a pair, in one order."""

    justification: str
    better: PreferenceOrAbstention
    information: InformationDifference = "same"
    serious: bool = False  # the difference in information would mislead a reader, or need a correction
    far_worse: bool = False  # the worse text is so much worse that it could not be published
    # The rest is asked only with a source.
    a_has_error: bool = False
    b_has_error: bool = False
    unshared_errors: InformationDifference = (
        "same"  # if both texts have errors: which has one that the other lacks
    )
    source_decides: bool = False  # the source covers the difference in information

    def has_unshared_error(self, side: Literal["A", "B"]) -> bool:
        """Return True if the text on `side` has an error that the other text lacks."""
        if self.a_has_error and self.b_has_error:
            return self.unshared_errors in (f"only_{side}", "both", "conflict")
        return self.a_has_error if side == "A" else self.b_has_error


@stored_keys("outcome justification lost added conflict serious far_worse new_error repair has_error")
@dataclass(frozen=True)
class Consensus:
    """The judgments of an edit on which both orders agree. Disagreements are discarded."""

    outcome: Outcome | None  # None if the judge abstained
    justification: str  # in which A is the text before, and B the text after
    lost: bool = False
    added: bool = False
    conflict: bool = False
    serious: bool = False  # and the source, if there is one, does not cover the difference
    far_worse: bool = False
    new_error: bool = False  # only the text after has it
    repair: bool = False  # only the text before has an error
    has_error: bool = False  # the text after has one, new or inherited


def compute_consensus(forward: PairwiseJudgment, swapped: PairwiseJudgment) -> Consensus:
    """Combine the two orders: `forward` had the text before as A, and `swapped` had it as B."""
    preferences = forward.better, swapped.better
    outcomes: dict[tuple[PreferenceOrAbstention, PreferenceOrAbstention], Outcome] = {
        ("B", "A"): Outcome.BETTER,
        ("A", "B"): Outcome.WORSE,
    }
    outcome = None if "abstain" in preferences else outcomes.get(preferences, Outcome.SAME)
    orders = forward, swapped
    is_error_replaced = any(order.unshared_errors == "conflict" for order in orders)
    new_error = forward.has_unshared_error("B") and swapped.has_unshared_error("A")
    old_error = forward.has_unshared_error("A") and swapped.has_unshared_error("B")
    return Consensus(
        outcome=outcome,
        justification=forward.justification,
        lost=forward.information in ("only_A", "both") and swapped.information in ("only_B", "both"),
        added=forward.information in ("only_B", "both") and swapped.information in ("only_A", "both"),
        conflict=forward.information == swapped.information == "conflict",
        serious=all(order.serious and not order.source_decides for order in orders),
        far_worse=outcome is Outcome.WORSE and forward.far_worse and swapped.far_worse,
        new_error=new_error,
        repair=old_error and not (new_error and is_error_replaced),
        has_error=forward.b_has_error and swapped.a_has_error,
    )
