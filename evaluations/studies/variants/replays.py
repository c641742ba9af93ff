"""Replays a study's run with other steps, from the last version that the change does not affect."""

from django.db.models import F, Max, QuerySet

from evaluations.models import Study
from validations.domain.content.tags import Json
from validations.models import Validation, Version
from validations.runs.plan import INPUT_FIELDS, RunPlan


def get_latest_counted_runs(study: Study) -> QuerySet[Validation]:
    """Return the latest counted run of `study` on each project."""
    latest = study.members.filter(counted=True).values("project").annotate(last=Max("validation"))
    runs = Validation.objects.filter(pk__in=latest.values("last")).select_related("workflow", "project")
    return runs.defer("project__content", "project__reference").order_by("project__slug")


def plan_replay(run: Validation, steps: list[Json], reused_count: int) -> RunPlan:
    """Return a plan with the inputs of `run` and its first `reused_count` versions. It judges edits, and scores
    nothing.
    """
    inputs = {name: getattr(run, name) for name in INPUT_FIELDS}
    inputs |= {"steps": steps, "preset": "edits", "rubrics": [], "repeats": 1, "batch": False, "budget": None}
    version_count = run.version_count - len(run.steps) + len(steps)
    remaining_step_count = version_count - 1 - reused_count
    replay = Validation(
        is_replay=True, version_count=version_count, steps_done=len(steps) - remaining_step_count, **inputs
    )
    versions = list(run.versions.filter(position__lt=reused_count))
    for version in versions:
        version.pk = None
    return RunPlan(replay, versions, run.workflow, run.project)


def get_final_version(run: Validation) -> Version:
    return run.versions.get(position=F("validation__version_count") - 1)
