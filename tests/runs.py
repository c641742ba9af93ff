"""Builds, queues and judges small test runs."""

import json

from django.utils import timezone

from validations.intake.recorded import build_recorded_run
from validations.intake.specs import ProjectSpec
from validations.jobs.execution import execute_job
from validations.jobs.queue import claim_next_job
from validations.models import Job
from validations.runs.launch import launch_run
from validations.runs.plan import RunOptions, plan_recorded_run, plan_run
from validations.steps.workflow import WorkflowSpec

TITLE_TAGS = ["|T0|", "|T-1|", "|T+1|", "|T+2|", "|T+3|"]
TAGS = [*TITLE_TAGS, "|MC0|", "|MC+1|", "|L-1|", "|L+1|", "|FAQ_Q1|", "|FAQ_A1|", "|FAQ_Q2|", "|FAQ_A2|"]
CHANGED_TAGS = ["|T-1|", "|T+2|", "|MC0|", "|MC+1|", "|L-1|", "|L+1|", "|FAQ_A1|", "|FAQ_A2|"]
CONFIG = {
    "name": "seo-then-style",
    "keyword": "rain barrel",
    "topic": "Choosing a rain barrel",
    "language": "en",
    "steps": [{"name": "SEO"}, {"name": "Style"}],
}


def build_standard_versions(salt=""):
    """Return 13 elements in 4 versions: 260 cells, 140 distinct, and 15 edits in two orders, so 170 calls.

    With the double's score markers, v1.1 is degraded and v1.2 improved. `salt` makes the texts unique.
    """
    source = {tag: f"First words on {tag.strip('|')}{salt}. [[score=7]]" for tag in TAGS}
    degraded = source | {
        tag: f"Stuffed {tag.strip('|')}{salt}. [[score={4.5 + n % 3 / 2}]]"
        for n, tag in enumerate(CHANGED_TAGS)
    }
    improved = degraded | {tag: f"Mended {tag.strip('|')}{salt}. [[score=8]]" for tag in CHANGED_TAGS[1:]}
    return {"v1.0": source, "v1.1": degraded, "v1.2": improved, "v2.0": improved}


def align_config_steps(config, versions):
    """Return `config` with the standard steps truncated, or padded with unnamed steps, to match `versions`."""
    if config.get("steps") is not CONFIG["steps"]:
        return config
    step_count = len(versions) - 1
    if step_count > len(CONFIG["steps"]) and "v2.0" in versions:
        step_count -= 1
    return config | {"steps": [*CONFIG["steps"], *[{}] * step_count][:step_count]}


def write_run(directory, versions=None, config=CONFIG):
    (directory / "versions").mkdir(parents=True)
    for label, content in (versions or build_standard_versions()).items():
        (directory / "versions" / f"{label}.json").write_text(json.dumps(content))
    (directory / "config.json").write_text(
        json.dumps(align_config_steps(config, versions or build_standard_versions()))
    )
    return directory


def queue_recorded(versions=None, *, config=CONFIG, owner=None, personality=None, **options):
    versions = versions or build_standard_versions()
    run = build_recorded_run(versions, align_config_steps(config, versions))
    return launch_run(plan_recorded_run(run, personality, RunOptions(**options)), owner)


def queue_workflow(steps, content=None, *, name="flow", slug="barrel", owner=None, **options):
    project = ProjectSpec(slug=slug, keyword="rain barrel", topic="Barrels", language="en", content=content)
    return launch_run(
        plan_run(WorkflowSpec(name=name, steps=steps), project, None, RunOptions(**options)), owner
    )


def run_queued_jobs(job=None):
    """Run all queued jobs in this thread, skipping their delays. Return `job`, reloaded from the database."""
    for _ in range(30):
        Job.objects.filter(lease=None).update(held_until=timezone.now())
        if not list(iter(_run_next_job, None)):
            break
    return job and job.load_subclass_instance()


def _run_next_job():
    if lease := claim_next_job(newest=False):
        execute_job(lease)
    return lease


def judge_versions(versions=None, **options):
    return run_queued_jobs(queue_recorded(versions, **options))
