"""Finds outdated runs: those whose input differs from the campaign's. Equal scope includes the input."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from django.db import models
from django.db.models import Exists, OuterRef, QuerySet, Value
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_lazy as _

from validations.domain.content.tags import Json, extract_texts
from validations.judging.cells import format_personality
from validations.models import Project, Status, Validation, Version, Workflow
from validations.steps.workflow import get_first_position, parse_steps


class InputChange(models.TextChoices):
    CONTENT = "content", _("Outdated: made on other content")
    BRIEF = "brief", _("Outdated: made on another brief")
    PERSONALITY = "personality", _("Outdated: made with another personality")
    FRESH = "fresh", _("Outdated: fresh runs were asked for")


class RunInputs(NamedTuple):
    pk: int
    workflow: int
    project: int
    brief: dict[str, str]
    personality: Json
    on_source: bool  # its first version is the project's content as it is today


def find_outdated_runs(
    workflows: Collection[Workflow], voice: Json, *, fresh: bool = False
) -> dict[int, InputChange]:
    """Return why each outdated run is outdated, by run id. An imported output never is: its input is unknown."""
    runnable_workflows = {workflow.pk: workflow for workflow in workflows if not workflow.is_external}
    stored_runs = Validation.objects.judged().filter(workflow__in=workflows)
    stored_runs = stored_runs.exclude(status__in=[Status.FAILED, Status.CANCELLED])
    if not (runs := _load_run_inputs(stored_runs)):
        return {}
    projects = Project.objects.filter(pk__in=stored_runs.values("project")).defer("content", "reference")
    briefs = {project.pk: project.brief for project in projects}
    changes = _find_recorded_changes(
        [run for run in runs if run.workflow not in runnable_workflows], briefs, stored_runs
    )
    for workflow in runnable_workflows.values():
        workflow_runs = [run for run in runs if run.workflow == workflow.pk]
        changes |= (
            {run.pk: InputChange.FRESH for run in workflow_runs}
            if fresh
            else _find_runnable_changes(workflow, workflow_runs, briefs)
        )
    return changes | _find_personality_changes(
        [run for run in runs if run.pk not in changes], voice, runnable_workflows
    )


def _load_run_inputs(runs: QuerySet[Validation]) -> list[RunInputs]:
    """Return the inputs of `runs`. The database compares the contents, which are too large to load."""
    source = Coalesce(OuterRef("project__content"), Value("{}"), output_field=models.TextField())
    matching_first_version = Version.objects.filter(validation=OuterRef("pk"), position=0, content=source)
    rows = (
        runs.annotate(on_source=Exists(matching_first_version)).order_by("pk").values_list(*RunInputs._fields)
    )
    return [RunInputs(*row) for row in rows]


def _find_runnable_changes(
    workflow: Workflow, runs: Iterable[RunInputs], briefs: dict[int, dict[str, str]]
) -> dict[int, InputChange]:
    reads_source = get_first_position(parse_steps(workflow.steps)) > 0
    brief_fields = ["keyword", "topic", "language", "context"]
    if "{sector}" in json.dumps(workflow.steps):  # to any other workflow, the sector is only a label
        brief_fields.append("sector")
    changes = {}
    for run in runs:
        if reads_source and not run.on_source:
            changes[run.pk] = InputChange.CONTENT
        elif any(run.brief.get(name) != briefs[run.project].get(name) for name in brief_fields):
            changes[run.pk] = InputChange.BRIEF
    return changes


def _find_recorded_changes(
    runs: Iterable[RunInputs], briefs: dict[int, dict[str, str]], stored_runs: QuerySet[Validation]
) -> dict[int, InputChange]:
    """Return the input changes of recorded `runs`, on the fields that both a run and its project specify."""
    first_versions = Version.objects.filter(validation__in=stored_runs, position=0)
    # Where steps are named and none of them made the first version, that version is the source.
    runs_with_named_steps = stored_runs.filter(project__content__isnull=False, versions__name__gt="")
    run_ids_with_source = set(
        first_versions.filter(name="", validation__in=runs_with_named_steps).values_list(
            "validation", flat=True
        )
    )
    changes, differing_values = {}, {}
    for run in runs:
        brief = briefs[run.project]
        if run.pk in run_ids_with_source and not run.on_source:
            changes[run.pk] = InputChange.CONTENT
        elif values := [
            run.brief[name]
            for name in ("keyword", "topic")
            if _are_set_and_different(run.brief[name], brief[name])
        ]:
            differing_values[run.pk] = values
    for pk, content in first_versions.filter(validation__in=differing_values).values_list(
        "validation", "content"
    ):
        texts = extract_texts(content)
        default_values = {texts.get("MC0"), texts.get("T0")}  # for a keyword and a topic that were not given
        if not default_values.issuperset(differing_values[pk]):
            changes[pk] = InputChange.BRIEF
    return changes


def _are_set_and_different(actual: str, expected: str) -> bool:
    return bool(actual and expected) and actual != expected


def _find_personality_changes(
    runs: Collection[RunInputs], voice: Json, runnable: Collection[int]
) -> dict[int, InputChange]:
    """Return the `runs` whose personality differs from `voice`.

    Without `voice`, each project uses a personality that all its workflows ran with, else none.
    """
    by_project = defaultdict(list)
    for run in runs:
        by_project[run.project].append((run, format_personality(run.personality)))
    changes: dict[int, InputChange] = {}
    for run_voices in by_project.values():
        expected_voice = format_personality(voice) if voice else _find_shared_voice(run_voices, runnable)
        changes |= {
            run.pk: InputChange.PERSONALITY for run, run_voice in run_voices if run_voice != expected_voice
        }
    return changes


def _find_shared_voice(run_voices: list[tuple[RunInputs, str]], runnable: Collection[int]) -> str:
    workflows_by_voice = defaultdict(set)
    for run, voice in run_voices:
        workflows_by_voice[voice].add(run.workflow)
    all_workflows = set(runnable).union(*workflows_by_voice.values())
    return next(
        (voice for _run, voice in reversed(run_voices) if workflows_by_voice[voice] == all_workflows), ""
    )
