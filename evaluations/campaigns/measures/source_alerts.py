"""Alerts on how a workflow changed its source, which a judge that reads only the final text cannot detect."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import batched

from evaluations.models import Campaign
from evaluations.models.campaign import save_entries
from validations.domain.checks import check_step
from validations.domain.content.tags import Json, extract_texts
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.edits.pairing import pair_versions
from validations.domain.stored_json import dump_stored, stored_keys
from validations.domain.text.words import count_words
from validations.jobs.lease import Lease
from validations.judging.cells import format_personality
from validations.models import Validation, Version
from validations.steps.workflow import parse_steps

BATCH_SIZE = 20
OMISSION_LENGTH_RATIO = 0.8


@stored_keys("kinds losses words")
@dataclass(frozen=True)
class SourceAlerts:
    """The results of the free checks between a run's source and its final version."""

    kinds: dict[str, int]  # the number of alerts of each kind
    losses: int  # includes declared losses, which also inflate a score
    words: int  # in the final version

    @property
    def count(self) -> int:
        return sum(self.kinds.values())

    def has_more_omissions_than(self, other: SourceAlerts) -> bool:
        if self.losses > other.losses:
            return True
        return self.losses > 0 and self.words < other.words * OMISSION_LENGTH_RATIO

    def has_more_harm_than(self, other: SourceAlerts) -> bool:
        """Compare alert counts, which exclude declared changes. Omissions break a tie, since losses vary in size."""
        if self.count != other.count:
            return self.count > other.count
        return AlertKind.LOST.value in self.kinds and self.has_more_omissions_than(other)


@dataclass(frozen=True)
class AlertCount:
    """The alert counts of one workflow over a set of projects."""

    kinds: Counter[str]
    projects: int  # the number of projects with at least one alert

    @property
    def total(self) -> int:
        return self.kinds.total()


def count_alerts(alerts: Mapping[int, SourceAlerts], projects: Collection[int]) -> AlertCount | None:
    """Return the counts of `alerts` on `projects`, or None if the measure does not count alerts."""
    if not alerts:
        return None
    with_alerts = [alerts[project] for project in projects if project in alerts and alerts[project].kinds]
    return AlertCount(
        sum((Counter(project_alerts.kinds) for project_alerts in with_alerts), Counter()), len(with_alerts)
    )


def store_source_alerts(lease: Lease[Campaign]) -> None:
    pending_entries = list(lease.job.entries.filter(alerts=None).order_by("pk"))
    for entries in batched(pending_entries, BATCH_SIZE, strict=False):
        lease.check_active()
        runs = Validation.objects.select_related("project").prefetch_related("versions")
        runs_by_id = runs.in_bulk([entry.validation_id for entry in entries])
        for entry in entries:
            run = runs_by_id[entry.validation_id]
            entry.alerts = dump_stored(_compute_source_alerts(run, list(run.versions.all())))
        with lease.write_transaction():
            save_entries(entries, ["alerts"])


def _compute_source_alerts(run: Validation, versions: Sequence[Version]) -> SourceAlerts:
    source, final = _get_source(run, versions), versions[-1].content
    findings = check_step(
        source,
        final,
        pair_versions(source, final),
        earlier=[],
        provided="\n".join([*run.brief.values(), format_personality(run.personality)]),
        language=run.brief["language"],
        keyword=run.brief["keyword"],
        may={purpose for version in versions for purpose in version.may},
        rules=[rule for step in parse_steps(run.steps) for rule in step.replacement_pairs],
    )
    return SourceAlerts(
        kinds=dict(Counter(alert.kind.value for alert in findings.alerts)),
        losses=sum(map(_is_loss, [*findings.alerts, *findings.allowed])),
        words=sum(count_words(text) for text in extract_texts(final).values()),
    )


def _get_source(run: Validation, versions: Sequence[Version]) -> Json:
    """Return the source of `run`. An imported output has a single version, so its project's content is used."""
    if len(versions) == 1 and run.project.content:
        return run.project.content
    return versions[0].content


def _is_loss(alert: Alert) -> bool:
    return alert.kind is AlertKind.LOST or alert.reason in ("emptied", "cut_short", "replaced", "non_answer")
