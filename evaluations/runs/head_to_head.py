"""Judges two final versions of one project as blind pairs, element by element and in both orders."""

from collections.abc import Iterable, Iterator

from validations.domain.edits.changes import sample_edit_indexes
from validations.domain.edits.pairing import Edit, pair_versions
from validations.jobs.lease import Lease
from validations.judging.edits import OrderedEdit, build_ordered_edits
from validations.judging.judges import get_judge
from validations.judging.lineage import Lineage
from validations.judging.scorer import Scorer
from validations.llm.dispatch import Dispatcher
from validations.models import Status, Version
from validations.runs.estimate import Estimate, estimate_edit_judging

VersionPair = tuple[Version, Version]


def estimate_head_to_head(
    version_pairs: Iterable[VersionPair], judge: str, *, batch: bool = False, use_run_criteria: bool = False
) -> Estimate:
    if not get_judge(judge).is_llm:  # the local judge builds no requests
        return Estimate(
            edits=sum(
                len(sample_edit_indexes(_compute_edits(version_pair))) for version_pair in version_pairs
            )
        )
    orderings = [
        ordering
        for version_pair in version_pairs
        for ordering in _build_pair_orderings(version_pair, use_run_criteria)
    ]
    return estimate_edit_judging(orderings, judge, batch=batch)


def judge_head_to_head(
    lease: Lease, version_pairs: Iterable[VersionPair], judge: str, *, use_run_criteria: bool = False
) -> Status:
    """Judge `version_pairs` and store the judgments on the job. The first version of a pair is `before`."""
    orderings: list[OrderedEdit] = []
    for version_pair in version_pairs:
        lease.check_active()
        orderings += _build_pair_orderings(version_pair, use_run_criteria)
    lease.update(phase="judging", total=len(orderings))
    with Dispatcher(lease) as dispatcher:
        scorer = Scorer(lease, dispatcher, judge)
        scorer.add_comparisons(orderings)
        return scorer.finish()


def _build_pair_orderings(version_pair: VersionPair, use_run_criteria: bool) -> Iterator[OrderedEdit]:
    """Return the orderings of `version_pair`. Run criteria apply only if both runs share them, to avoid bias."""
    first, second = version_pair
    has_shared_criteria = use_run_criteria and first.validation.grounds == second.validation.grounds
    lineage = Lineage(first.validation, [])  # only the project's own context and reference are sources
    return build_ordered_edits(
        lineage, first, second, _compute_edits(version_pair), use_run_criteria=has_shared_criteria
    )


def _compute_edits(version_pair: VersionPair) -> list[Edit]:
    return pair_versions(*(version.content for version in version_pair)).edits
