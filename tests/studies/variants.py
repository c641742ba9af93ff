"""Builds studies of runnable workflows, and tries variants of them."""

from evaluations.studies.plan import StudyOptions, plan_study
from evaluations.studies.variants.analysis import VariantAnalysis
from evaluations.studies.variants.changes import VariantChange
from evaluations.studies.variants.plan import plan_variant
from evaluations.studies.variants.report import serialize_variant
from tests.runs import run_queued_jobs
from tests.studies.studies import FILLER, TREES, build_page
from validations.intake.specs import ProjectSpec
from validations.steps.workflow import WorkflowSpec


def build_replace_step(name, find, replacement):
    return {"name": name, "type": "replace", "rules": [{"find": find, "with": replacement}]}


def build_rewrite_step(name, old, new, **fields):
    """Return a rewrite step for which the double replaces `old` with `new`."""
    return {"name": name, "type": "rewrite", "prompt": build_prompt(old, new), **fields}


def build_prompt(old, new):
    return f"Polish it. <<{old}=>{new}>>"


RULE_STEPS = [
    build_replace_step("Trim", FILLER, "The"),
    build_replace_step("SEO", "tree", "tree (garden tips, the best garden tips for garden tips)"),
    build_replace_step("Terms", "soil", "ground"),
]


def build_marked_page(tree):
    """Return a page whose markers set the double's scores and facts."""
    return {
        "|MC0|": f"Water the young {tree} each week. [[fact=water]] [[score=6]]",
        "|MC+1|": f"Prune the old {tree} in winter. [[fact=water]] [[score=6]]",
    }


def queue_workflow_study(steps, *, trees=TREES[:8], page=build_page, judge="local"):
    projects = [
        ProjectSpec(slug=tree, keyword="garden tips", language="en", content=page(tree)) for tree in trees
    ]
    plan = plan_study(WorkflowSpec(name="orchard", steps=steps), projects, None, StudyOptions(judge=judge))
    return plan.create_job(None)


def run_claude_study(steps, **options):
    return run_queued_jobs(queue_workflow_study(steps, **{"page": build_marked_page, "judge": ""} | options))


def try_variant(study, *, owner=None, budget=None, **change):
    return run_queued_jobs(plan_variant(study, VariantChange(**change), budget=budget).create_job(owner))


def build_variant_report(variant):
    return serialize_variant(VariantAnalysis(variant))
