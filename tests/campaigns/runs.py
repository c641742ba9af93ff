"""Builders of runnable workflows and projects, and of runs that belong to no campaign."""

from evaluations.campaigns.gap_options import GapChoice
from tests.runs import CONFIG, judge_versions
from validations.catalog.projects import save_project
from validations.catalog.workflows import save_workflow
from validations.intake.specs import ProjectSpec
from validations.models import Project, Workflow
from validations.runs.launch import launch_run
from validations.runs.plan import RunOptions, plan_run
from validations.steps.workflow import WorkflowSpec

RUN_MISSING = GapChoice(run_missing=True)
SLUGS = ["p0", "p1"]


def create_recorded_run(name, content, project="p0", config=CONFIG, **options):
    versions = {"v1.0": content, "v2.0": content}
    return judge_versions(
        versions, config=config | {"name": name, "project": project, "steps": []}, **options
    )


def build_replace_steps(word):
    return [{"type": "replace", "rules": [{"find": "barrel", "with": word}]}]


def create_runnable_workflows(text="A barrel keeps the rain.", **steps):
    for slug in SLUGS:
        content = {"|MC0|": f"{text} ({slug})"}
        save_project(ProjectSpec(slug=slug, keyword="rain", language="en", content=content))
    Project.objects.update(golden=True)
    steps = {"a": build_replace_steps("tank"), "b": build_replace_steps("butt")} | steps
    return [
        save_workflow(WorkflowSpec(name=name, steps=workflow_steps)) for name, workflow_steps in steps.items()
    ]


def queue_run(name, slug, personality=None, **options):
    workflow, project = Workflow.objects.named(name), Project.objects.get(slug=slug)
    return launch_run(plan_run(workflow, project, personality, RunOptions(**options)), None)
