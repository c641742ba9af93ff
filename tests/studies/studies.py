"""Builds small studies for the local judge: “Trim” improves, “SEO” degrades and “Terms” is negligible."""

import json
from dataclasses import replace

from evaluations.studies.plan import StudyOptions, plan_recorded_study
from tests.runs import run_queued_jobs, write_run
from validations.intake.recorded import build_recorded_run

TREES = ["ash", "beech", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "pine", "rowan", "willow"]
FILLER = "It is important to note that, basically, the"
STEPS = {
    "Trim": lambda text: text.replace(FILLER, "The"),
    "SEO": lambda text: text.replace(" tree ", " tree (garden tips, the best garden tips for garden tips) "),
    "Terms": lambda text: text.replace("soil", "Soil"),
}


def build_page(tree):
    return {
        "|MC0|": f"{FILLER} young {tree} tree needs water until its roots reach damp soil.",
        "|MC+1|": f"{FILLER} old {tree} tree is pruned in winter, once the soil has frozen.",
    }


def build_versions(tree, steps=STEPS):
    pages = [build_page(tree)]
    for transform in steps.values():
        pages.append({tag: transform(text) for tag, text in pages[-1].items()})
    return {f"v1.{position}": page for position, page in enumerate(pages)}


def build_config(tree, steps=STEPS, name="trees"):
    step_configs = [{"name": step, "usd": 0.02, "duration": 4} for step in steps]
    return {"name": name, "project": tree, "keyword": "garden tips", "language": "en", "steps": step_configs}


def build_tree_run(tree, steps=STEPS, *, name="trees"):
    return build_recorded_run(build_versions(tree, steps), build_config(tree, steps, name))


def write_runs(directory, steps=STEPS, trees=TREES[:8]):
    for tree in trees:
        write_run(directory / tree, build_versions(tree, steps), build_config(tree, steps))
    return directory


def build_json_lines(steps=STEPS, trees=TREES[:8]):
    """Return the runs as JSON Lines, with one plain-text output per step."""
    rows = []
    for tree in trees:
        source, *outputs = (page["|MC0|"] for page in build_versions(tree, steps).values())
        project_rows = [
            {"workflow": "trees", "project": tree, "step": step, "output": output}
            for step, output in zip(steps, outputs, strict=True)
        ]
        project_rows[0] |= {"input": source, "keyword": "garden tips", "language": "en"}
        rows += project_rows
    return "\n".join(map(json.dumps, rows))


def queue_study(runs=None, *, owner=None, gate="", **options):
    runs = runs or [build_tree_run(tree) for tree in TREES[:8]]
    return replace(plan_recorded_study(runs, None, StudyOptions(**options)), gate=gate).create_job(owner)


def run_recorded_study(runs=None, **options):
    return run_queued_jobs(queue_study(runs, **options))
