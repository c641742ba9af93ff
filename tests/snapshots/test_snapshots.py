"""Compare every public output with its file in `expected/`.

After an intended change, regenerate the files with `UPDATE_SNAPSHOTS=1 pytest tests/snapshots` and review the diff.
"""

import hashlib
import json
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest
import typst
from django.utils import translation

from evaluations.campaigns import example as campaign_examples
from evaluations.drift import monitoring
from evaluations.models import Campaign
from tests.campaigns import HIGH_SCORES, LOW_SCORES, queue_campaign, store_scores
from tests.drift.weeks import store_week
from tests.exports import render_job
from tests.runs import judge_versions, run_queued_jobs
from tests.studies.studies import TREES
from tests.studies.variants import RULE_STEPS, queue_workflow_study, try_variant
from validations import examples
from validations.domain.content.tags import Kind
from validations.domain.scoring.pairwise import Pair, PairwiseCriterion
from validations.domain.scoring.subject import Subject
from validations.judging.judges import get_judge
from validations.judging.rubrics import list_built_in_rubrics
from validations.models import Project, Workflow
from validations.runs import delivery
from validations.runs.launch import launch_run
from validations.runs.plan import RunOptions, plan_run

EXPECTED_DIRECTORY = Path(__file__).parent / "expected"
VOLATILE_PATTERNS = {
    r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}": "<uuid>",
    r"\d{4}-\d\d-\d\d([T -]\d\d:?\d\d[\d:.]*(Z|\+\d\d:\d\d)?)?": "<date>",
    r"[A-Z][a-z]+\.? \d\d?, 20\d\d|\d\d? \w+\.? 20\d\d": "<date>",
    r"\d[.,]\d\ss\b": "<sec>",
    r"/workflows/\d+/": "/workflows/<id>/",
}
VOLATILE_KEYS = re.compile(r"(?i)seconds|duration|^id$")


def mask_values(value, *, is_volatile=False):
    """Return `value` with a placeholder for each number under `VOLATILE_KEYS`, and a digest for each SVG."""
    if isinstance(value, dict):
        return {
            key: mask_values(item, is_volatile=is_volatile or bool(VOLATILE_KEYS.search(key)))
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [mask_values(item, is_volatile=is_volatile) for item in value]
    if isinstance(value, str) and value.startswith("<svg"):
        return f"<svg {hashlib.sha256(value.encode()).hexdigest()[:12]}>"
    return "<number>" if is_volatile and isinstance(value, int | float) else value


@pytest.fixture
def assert_snapshot(subtests):
    """Return a function that compares a string, or a JSON value, with the file `name`."""

    def compare_snapshot(name, value):
        text = (
            value if isinstance(value, str) else json.dumps(mask_values(value), indent=1, ensure_ascii=False)
        )
        for pattern, placeholder in VOLATILE_PATTERNS.items():
            text = re.sub(pattern, placeholder, text)
        path, text = EXPECTED_DIRECTORY / name, text.rstrip() + "\n"
        if os.environ.get("UPDATE_SNAPSHOTS"):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        with subtests.test(name):
            assert text == path.read_text(encoding="utf-8")

    return compare_snapshot


@pytest.fixture
def webhook_events(settings, monkeypatch):
    events = []
    settings.WEBHOOK_URL = settings.DRIFT_WEBHOOK_URL = "http://127.0.0.1/hook"
    settings.WEBHOOK_SECRET, settings.PUBLIC_URL = "secret", "https://validator.example.org"
    monkeypatch.setattr(delivery, "post_json", lambda url, body, *_, **__: events.append(json.loads(body)))
    return events


@pytest.fixture
def assert_report(assert_snapshot, portal, monkeypatch):
    """Return a function that compares the terminal output and the downloads of `job` with the directory `name`."""
    monkeypatch.setattr(typst, "compile", lambda layout, sys_inputs, **_: sys_inputs["document"].encode())

    def compare_report(name, job):
        assert_snapshot(f"{name}/report.json", json.loads(render_job(job, "json")))
        for language in ("en", "fr"):
            with translation.override(language):
                text = render_job(job)
            assert_snapshot(f"{name}/terminal.{language}.txt", text)
        assert_snapshot(f"{name}/report.md", render_job(job, "md"))
        url = f"{job.get_absolute_url()}export"
        assert_snapshot(f"{name}/client_document.json", json.loads(portal.get(f"{url}.pdf").getvalue()))
        header = portal.get(f"{url}.csv").getvalue().decode("utf-8-sig").splitlines()[0]
        assert_snapshot(f"{name}/header.csv", header)

    return compare_report


@pytest.fixture
def assert_routes(assert_snapshot, api):
    """Return a function that compares the response of each path in `routes` with the file of its name."""

    def compare_routes(**routes):
        for name, path in routes.items():
            response = api.get(f"/api/{path}")
            assert response.status_code == 200, path
            assert_snapshot(f"api/{name}.json", response.json())

    return compare_routes


def test_openapi_schema(assert_snapshot, portal):
    """Descriptions are docstrings, which programs do not read."""

    def drop_prose(schema):
        return {
            key: value for key, value in schema.items() if not (key == "description" and type(value) is str)
        }

    schema = json.loads(portal.get("/api/openapi.json").content, object_hook=drop_prose)
    assert_snapshot("api/openapi.json", json.dumps(schema, indent=1, sort_keys=True))


def test_run_with_local_judge(assert_snapshot, assert_report, assert_routes, webhook_events):
    examples.load_examples()
    name, slug = examples.DEFAULT_EXAMPLES_BY_LANGUAGE["en"]
    plan = plan_run(
        Workflow.objects.named(name), Project.objects.get(slug=slug), None, RunOptions(preset="economy")
    )
    run = run_queued_jobs(launch_run(plan, None))
    assert_report("run", run)
    assert_snapshot("webhooks/run.json", webhook_events)
    assert_routes(
        run_status=f"validation/status/{run.uuid}",
        run_results=f"validation/results/{run.uuid}",
        run_samples=f"validation/samples/{run.uuid}",
        run_sample=f"validation/sample/{run.uuid}/title/0",
        validations="validations",
        workflows="workflows",
        projects="projects",
    )


def test_run_with_llm_judge(assert_report, claude):
    assert_report("llm_run", judge_versions(preset="economy"))


def test_study_and_variant(assert_snapshot, assert_report, assert_routes, webhook_events):
    study = run_queued_jobs(queue_workflow_study(RULE_STEPS, trees=TREES[:6]))
    assert_report("study", study)
    assert_snapshot("webhooks/study.json", webhook_events)
    variant = try_variant(study, step="SEO", skip=True)
    assert_report("variant", variant)
    assert_routes(
        studies="studies",
        study=f"studies/{study.uuid}",
        study_alerts=f"studies/{study.uuid}/alerts",
        variants=f"studies/{study.uuid}/variants",
        variant=f"studies/{study.uuid}/variants/{variant.uuid}",
    )


def test_campaign_on_references(assert_report):
    campaign_examples.load_examples()
    assert_report("reference_campaign", run_queued_jobs(Campaign.objects.get()))


def test_campaign_on_imported_scores(assert_snapshot, assert_report, assert_routes, api):
    store_scores(current=LOW_SCORES, candidate=HIGH_SCORES, partial=HIGH_SCORES[:-1])
    campaign = run_queued_jobs(queue_campaign("current", "candidate"))
    assert_report("imported_campaign", campaign)
    assert_routes(campaigns="campaigns", campaign=f"campaigns/{campaign.uuid}", coverage="coverage")
    assert_snapshot(
        "api/missing_cells.csv",
        api.get("/api/coverage/missing/csv").getvalue().decode("utf-8-sig").replace("\r", ""),
    )


def test_drift_webhook(db, assert_snapshot, webhook_events):
    workflow = Workflow.objects.create(name="orchard", revision=1)
    for weeks_ago in range(6, 0, -1):
        store_week(workflow, weeks_ago, score=4 if weeks_ago == 1 else 7)
    monitoring.check_drift()
    assert_snapshot("webhooks/drift.json", webhook_events)


@pytest.mark.parametrize("judge_name", ["local", "claude-haiku-4-5", "openai:gpt-5-mini"])
def test_judge_request_digests(assert_snapshot, judge_name):
    """A changed digest invalidates every stored answer, which users then pay for again."""
    judge, digests = get_judge(judge_name), {}
    for language in ("en", "fr"):
        before = Subject("Water the tree.", Kind.TITLE, language, "tree", "Trees", "Plain.")
        after = replace(before, text="Water the young tree.")
        for rubric in list_built_in_rubrics(language):
            digests[f"{language} score {rubric.key}"] = judge.build_score_question(before, rubric).key
        sourced = replace(before, source="Trees need water.", context="Notes.", reference="Water it.")
        digests[f"{language} score with materials"] = judge.build_score_question(sourced, rubric, 1).key
        pairs = {
            "without source": Pair(before, after, ("Prune it.",)),
            "with source": Pair(before, after, source="Trees need water."),
            "with context": Pair(before, after, context="Notes.", may_add=True),
            "translation": Pair(before, after, source="Riega el árbol.", is_translation=True),
            "with criteria": Pair(
                before, after, criteria=(PairwiseCriterion("warmth", "Warmth", "Is it warm?"),)
            ),
            "with field and goal": Pair(before, after, field="summary", goal="Be brief."),
        }
        digests |= {
            f"{language} pair {name}": judge.build_comparison_question(pair).key
            for name, pair in pairs.items()
        }
    assert_snapshot(f"digests/{judge_name.replace(':', '_')}.json", digests)
