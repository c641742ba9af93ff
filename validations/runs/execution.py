"""Executes a validation: produces the missing versions, scores their samples and judges their edits."""

import threading
from collections.abc import Iterator, Sequence

from validations.domain.content.tags import Json, iter_leaves
from validations.domain.scoring.materials import NO_MATERIALS
from validations.jobs.lease import JobStopped, Lease
from validations.judging.cells import (
    Cell,
    build_materials,
    build_samples,
    build_version_cells,
    select_scored_versions,
)
from validations.judging.edits import OrderedEdit, build_step_ordered_edits
from validations.judging.lineage import Lineage
from validations.judging.reference import ReferenceScorer
from validations.judging.rubrics import Rubric
from validations.judging.scorer import Scorer
from validations.llm.dispatch import Dispatcher
from validations.models import Reason, Sample, Status, Validation, Version
from validations.models.run import MAX_EVALUATIONS
from validations.runs.producer import VersionProducer
from validations.runs.summary import store_run_summary
from validations.steps.inspection import inspect_step, load_changes, store_changes

# Serializes the free checks, so that runs with unsent calls get CPU time.
_check_lock = threading.Lock()


def run_validation(lease: Lease[Validation]) -> Status:
    with Dispatcher(lease) as dispatcher:
        producer, scorer = VersionProducer(lease, dispatcher), Scorer(lease, dispatcher, lease.job.judge)
        lease.update(phase="judging" if producer.finished else "steps")
        while not producer.has_final_tags:
            producer.produce_next_version()
        scheduler = JudgingScheduler(lease, scorer, _select_samples(lease, producer.versions))
        scheduler.submit_new_versions(producer.versions, steps_remain=bool(producer.remaining))
        while not producer.finished:  # each version is judged while the next step runs
            producer.produce_next_version()
            scheduler.submit_new_versions(producer.versions, steps_remain=bool(producer.remaining))
        status = scorer.finish()
    if not lease.job.is_replay:  # summaries feed the workflow's own history
        store_run_summary(lease, status)
    return status


class JudgingScheduler:
    """Submits the cells and edits of each new version to the scorer."""

    def __init__(self, lease: Lease[Validation], scorer: Scorer, samples: Sequence[str]) -> None:
        self.lease, self.validation, self.scorer, self.samples = lease, lease.job, scorer, samples
        self.stored = load_changes(self.validation)
        self.pairings = {position: changes.pairing for position, changes in self.stored.items()}
        self.known_count = 0  # the number of versions already submitted
        self.reference = ReferenceScorer(lease)

    def submit_new_versions(self, versions: Sequence[Version], *, steps_remain: bool) -> None:
        validation, new_versions = self.validation, versions[self.known_count :]
        lineage = Lineage(validation, versions, self.pairings)
        self.pairings, self.known_count = lineage.pairings, len(versions)
        cells = list(build_cells(lineage, self.samples))
        orderings = list(build_run_orderings(lineage, new_versions))
        remaining_version_count = sum(position >= len(versions) for position in validation.judged_positions)
        remaining_cell_count = remaining_version_count * validation.count_evaluations_per_version(
            self.samples
        )
        self.lease.update(total=self.scorer.count_tasks(cells, orderings) + remaining_cell_count)
        try:
            self.scorer.add_comparisons(orderings)  # first: verdicts depend on them, and they are slowest
            self.scorer.add_cells(cells)
            if not steps_remain:  # until then, a step's call must go first
                self.scorer.dispatcher.send_ready_calls()
                self.scorer.dispatcher.yield_to_event_loop()
        finally:  # the free checks run while the replies are awaited, and even if a budget stops the calls
            self._run_free_checks(lineage, new_versions)
        self.reference.score_new_versions(lineage)

    def _run_free_checks(self, lineage: Lineage, versions: Sequence[Version]) -> None:
        inspected = []
        for version in filter(lineage.is_paired, versions):
            if version.position not in self.stored:
                with _check_lock:
                    inspected.append((version, inspect_step(lineage, version)))
        if inspected:
            with self.lease.write_transaction():
                for version, changes in inspected:
                    store_changes(version, changes)


def build_cells(lineage: Lineage, samples: Sequence[str]) -> Iterator[Cell]:
    """Yield the cells to score. `samples` are keys of the last version, traced back along the main line."""
    validation, versions = lineage.validation, lineage.versions
    rubrics = [Rubric.from_json(rubric) for rubric in validation.rubrics]
    traced = lineage.trace_samples(samples)
    needs_materials = any(rubric.against for rubric in rubrics)
    materials = build_materials(validation, versions[0]) if needs_materials and versions else NO_MATERIALS
    for version in select_scored_versions(lineage):
        yield from build_version_cells(
            version,
            traced[version.position].values(),
            rubrics,
            brief=validation.brief,
            personality=validation.personality,
            materials=materials,
            repeats=validation.repeats,
        )


def build_run_orderings(lineage: Lineage, versions: Sequence[Version] | None = None) -> Iterator[OrderedEdit]:
    """Yield the orderings of the steps that made `versions`, which are all the run's by default."""
    for version in lineage.versions if versions is None else versions:
        yield from build_step_ordered_edits(lineage, version)


def _select_samples(lease: Lease[Validation], versions: Sequence[Version]) -> list[str]:
    """Return the sample keys, selecting and storing them on the first call, so that a resumed run keeps its sample."""
    validation = lease.job
    if stored := list(validation.samples.values_list("element", flat=True)):
        return stored
    # An extraction of numbers alone has nothing for a judge, yet a campaign can match it.
    # A rewrite that empties the content leaves no sample, but its edits are judged.
    if not any(_has_value(version.content) for version in Lineage(validation, versions).main_line):
        raise JobStopped(Status.FAILED, Reason.NOTHING_TO_JUDGE)
    rows = build_samples(validation, versions[-1].content)
    keys = [row.element for row in rows]
    if validation.compute_max_evaluations(keys) > MAX_EVALUATIONS:  # an `http` step can add elements
        raise JobStopped(Status.FAILED, Reason.TOO_LARGE)
    with lease.write_transaction():
        Sample.objects.bulk_create(rows)
    return keys


def _has_value(content: Json) -> bool:
    return any(value is not None and str(value).strip() for _tag, value in iter_leaves(content))
