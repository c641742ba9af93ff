"""Scores each version of a run against its reference once, and stores the result."""

from validations.domain.edits.reference import ReferenceScore, compute_step_score, compute_version_score
from validations.domain.matching import MatchOptions, MatchResult, align_shapes, match_output
from validations.domain.roles import Role
from validations.domain.stored_json import dump_stored, load_stored
from validations.jobs.lease import Lease
from validations.judging.lineage import Lineage
from validations.models import ReferenceMatch, Validation, Version


def load_reference_scores(validation: Validation) -> dict[int, ReferenceScore]:
    """Return the stored reference scores of `validation`, by version position."""
    rows = ReferenceMatch.objects.filter(version__validation=validation).order_by("version__position")
    return {
        position: load_stored(ReferenceScore, score)
        for position, score in rows.values_list("version__position", "score")
    }


class ReferenceScorer:
    def __init__(self, lease: Lease[Validation]) -> None:
        self.lease, self.reference = lease, lease.job.reference
        self.options = MatchOptions.model_validate(lease.job.match)
        self.matches_by_position: dict[int, MatchResult] = {}
        self.scored_positions = set() if self.reference is None else set(load_reference_scores(lease.job))

    def score_new_versions(self, lineage: Lineage) -> None:
        if self.reference is None:
            return
        for version in lineage.versions:
            if version.is_content and version.position not in self.scored_positions:
                score = dump_stored(self._score_version(lineage, version))
                with self.lease.write_transaction():
                    ReferenceMatch.objects.create(version=version, score=score)
                self.scored_positions.add(version.position)

    def _score_version(self, lineage: Lineage, version: Version) -> ReferenceScore:
        after = self._match_version(version)
        parent = lineage.get_parent(version)
        if not (parent or (version.position and version.role == Role.DRAFT)):
            return compute_version_score(after)
        before = self._match_version(parent) if parent else match_output(self.reference, {}, self.options)
        reference, _output = align_shapes(self.reference, version.content)
        return compute_step_score(reference, before, after, lineage.get_pairing(version).edits)

    def _match_version(self, version: Version) -> MatchResult:
        if version.position not in self.matches_by_position:
            self.matches_by_position[version.position] = match_output(
                self.reference, version.content, self.options
            )
        return self.matches_by_position[version.position]
