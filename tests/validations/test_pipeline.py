import asyncio
import json
import threading
import time

import pytest
from aiohttp import web
from django.db import connection

from tests.doubles.loopback import serve_app
from tests.processes import find_free_port, wait_until
from tests.runs import judge_versions, queue_workflow, run_queued_jobs
from validations.analysis.results import RunAnalysis
from validations.domain.errors import InputError
from validations.examples import DEFAULT_EXAMPLES_BY_LANGUAGE, load_examples
from validations.jobs.control import cancel_job, explain_status, resume_job
from validations.models import Project, Validation, Workflow
from validations.reports.serializers import serialize_report
from validations.runs.launch import launch_run
from validations.runs.plan import RunOptions, plan_run
from validations.steps import outbound
from validations.steps.prompts import READY_MADE_GOALS, READY_MADE_NAMES, READY_MADE_PROMPTS
from validations.steps.workflow import parse_steps

PAGE = {"|T0|": "Rain barrels", "|MC0|": "Send an e-mail to order.", "|L+1|": "Empty it before winter."}
GENERATE_STEP = {"type": "generate"}


def build_replace_step(find, replacement):
    return {"type": "replace", "rules": [{"find": find, "with": replacement}]}


def build_rewrite_step(prompt="seo", **fields):
    return {"type": "rewrite", "prompt": prompt, **fields}


def list_labels(validation):
    return [version.label for version in validation.versions.all()]


@pytest.fixture
def service(settings):
    """Serve an HTTP step whose URL path selects its response. Yield a step factory and the received requests."""
    received = []

    async def handle_step(request):
        received.append((request.path, request.headers, body := await request.json()))
        await asyncio.sleep(30 if request.path.endswith("slow") else 0)
        replies = {
            "moved": web.Response(status=307, headers={"Location": "/steps/ok"}),
            "broken": web.Response(status=500),
            "prose": web.Response(text="Done!"),
            "huge": web.json_response({"|T0|": "x" * 5000}),
            "numbers": web.json_response({"total": 12.5}),
            "empty": web.json_response({"total": None}),
            "costed": web.json_response(
                {"content": PAGE, "model": "m", "seconds": 7, "usage": {"usd": 0.02, "inputTokens": 30}}
            ),
            "vague": web.json_response({"content": PAGE, "cost": "low"}),
            "nul": web.json_response({"|T0|": "a\0b"}),
        }
        default_response = web.json_response({"content": body["content"] | {"|L+2|": "Added."}})
        return replies.get(request.match_info["name"], default_response)

    app = web.Application()
    app.router.add_post("/steps/{name}", handle_step)
    with serve_app(app) as url:
        settings.HTTP_STEP_PREFIXES, settings.HTTP_STEP_SECRET = [f"{url}/steps"], "Bearer team-secret"
        yield lambda name: {"type": "http", "url": f"{url}/steps/{name}"}, received


@pytest.mark.parametrize("language", DEFAULT_EXAMPLES_BY_LANGUAGE)
def test_the_examples_show_a_step_that_hurts_and_one_that_helps(db, language):
    load_examples()
    name, slug = DEFAULT_EXAMPLES_BY_LANGUAGE[language]
    plan = plan_run(Workflow.objects.named(name), Project.objects.get(slug=slug), None, RunOptions())
    verdicts = [step.effect.verdict for step in RunAnalysis(run_queued_jobs(launch_run(plan, None))).steps]
    assert verdicts == ["degraded", "improved", "unclear", "unchanged"]


def test_a_version_is_stored_after_each_step_in_order(db):
    validation = run_queued_jobs(
        queue_workflow([build_replace_step("e-mail", "letter"), *[build_replace_step("x", "y")] * 10], PAGE)
    )
    assert list_labels(validation) == [*(f"v1.{n}" for n in range(12)), "v2.0"]
    assert list(validation.versions.last().content.items()) == [
        *(PAGE | {"|MC0|": "Send an letter to order."}).items()
    ]
    assert (validation.status, validation.done, validation.total, validation.percent) == (
        "completed",
        195 + 2,  # one edit, in two orders
        195 + 2,
        100,
    )


def test_generate_and_three_rewrites_each_record_their_usage(claude):
    steps = [
        GENERATE_STEP,
        build_rewrite_step(),
        build_rewrite_step("transitions", targets=["content"]),
        build_rewrite_step("Shorter.", intensity=1),
    ]
    validation = run_queued_jobs(queue_workflow(steps))
    report, versions = serialize_report(RunAnalysis(validation)), list(validation.versions.all())
    assert (validation.status, list_labels(validation)) == (
        "completed",
        ["v1.0", "v1.1", "v1.2", "v1.3", "v2.0"],
    )
    assert all(
        v.model == "claude-sonnet-5-6" and v.output_tokens and v.usd and v.duration for v in versions[:4]
    )
    assert [step["changed"] for step in report["steps"]] == [12, 4, 12, 0]
    assert "same model family" in report["steps"][0]["biasNotes"][0]
    assert (report["cost"]["usd"], claude.duplicate_answer_count) == (pytest.approx(claude.usd), 0)


def test_versions_are_judged_while_later_steps_run_with_the_same_result(claude):
    claude.latency = 0.05
    validation = run_queued_jobs(
        queue_workflow([build_rewrite_step(), build_rewrite_step("transitions")], PAGE)
    )
    is_step = ["elements" in json.loads(body["messages"][0]["content"]) for body in claude.requests]
    assert False in is_step[: len(is_step) - is_step[::-1].index(True)]
    early, calls = serialize_report(RunAnalysis(validation)), len(claude.billed) - 2
    versions = {version.label: version.content for version in validation.versions.all()}
    Validation.objects.all().delete()
    late = serialize_report(RunAnalysis(judge_versions(versions, config=validation.brief)))
    assert late["cost"]["calls"] == calls
    assert (late["evaluations"], late["aggregated"]) == (early["evaluations"], early["aggregated"])


def test_nothing_is_judged_while_a_later_step_could_change_the_sample(claude):
    validation = run_queued_jobs(
        queue_workflow(
            [build_rewrite_step(targets=["content"]), build_replace_step("Rain barrels", "")], PAGE
        )
    )
    assert not any('"text": "Rain barrels"' in body["messages"][0]["content"] for body in claude.requests)
    assert RunAnalysis(validation).steps[1].effect.emptied == ["|T0|"]


@pytest.mark.parametrize("fault", ["truncated", "lost_tag", "refusal"])
def test_an_incomplete_reply_is_never_stored_and_earlier_versions_are_kept(claude, fault):
    steps = [build_replace_step("e-mail", "letter"), build_rewrite_step(f"[[fault={fault}]]", name="Polish")]
    validation = run_queued_jobs(queue_workflow(steps, PAGE, judge="local"))
    assert (validation.status, list_labels(validation)) == ("failed", ["v1.0", "v1.1"])
    assert "Polish: The" in explain_status(validation)
    assert RunAnalysis(validation).overall.score is None
    assert RunAnalysis(validation).cost.usd == pytest.approx(claude.usd)


def test_resuming_runs_only_the_step_that_failed(claude):
    claude.next_faults = [None, "too_long"]
    validation = run_queued_jobs(queue_workflow([GENERATE_STEP, build_rewrite_step()], judge="local"))
    assert validation.status == "failed"
    resume_job(validation)
    assert (run_queued_jobs(validation).status, len(claude.requests)) == ("completed", 3)


def test_a_long_page_is_streamed(claude):
    page = {f"|L+{n}|": f"Paragraph {n}. " + "Water runs off the roof. " * 60 for n in range(30)}
    assert run_queued_jobs(queue_workflow([build_rewrite_step()], page, judge="local")).status == "completed"
    assert claude.requests[0]["stream"]


def test_a_prompt_reads_its_placeholders_and_nothing_else(claude):
    prompt = "{keyword} {keyword.__class__} {0} {{ settings.SECRET_KEY }} {% debug %} %(topic)s"
    run_queued_jobs(queue_workflow([build_rewrite_step(prompt)], PAGE, judge="local"))
    assert claude.requests[0]["system"].endswith(prompt.replace("{keyword}", "rain barrel"))


def test_each_ready_made_prompt_exists_in_both_languages():
    assert READY_MADE_PROMPTS["en"].keys() == READY_MADE_PROMPTS["fr"].keys() == READY_MADE_NAMES.keys()


def test_editing_a_workflow_that_has_run_makes_a_revision_and_leaves_the_run_alone(db):
    first, same = (queue_workflow([build_replace_step("a", "b")], PAGE) for _ in range(2))
    edited = queue_workflow([build_replace_step("a", "c")], {"|T0|": "Another page"})
    assert [run.workflow.reference for run in (first, same, edited)] == ["flow@1", "flow@1", "flow@2"]
    assert run_queued_jobs(first).versions.first().content == PAGE


def test_a_version_keeps_what_its_step_may_do_with_what_its_ready_made_prompt_may(claude):
    steps = [
        build_rewrite_step("technical_depth", may=["translate"]),
        build_rewrite_step("Polish."),
        build_replace_step("a", "b"),
    ]
    validation = run_queued_jobs(queue_workflow(steps, PAGE, judge="local"))
    assert [version.may for version in validation.versions.all()[1:4]] == [["add", "translate"], [], []]
    assert [step.replacement_pairs for step in parse_steps(steps)] == [[], [], [("a", "b")]]


@pytest.mark.parametrize(
    ("first", "second"),
    [({}, {"may": []}), ({"may": ["add", "shorten"]}, {"may": ["shorten", "add", "add"]})],
)
def test_spelling_may_in_another_way_makes_no_revision(db, first, second):
    runs = [queue_workflow([build_replace_step("a", "b") | may], PAGE) for may in (first, second)]
    assert runs[0].workflow == runs[1].workflow


def test_a_launch_never_rewrites_a_golden_project(db):
    Project.objects.create(slug="barrel", golden=True, content=PAGE)
    validation = queue_workflow([build_replace_step("a", "b")], {"|T0|": "Another page"})
    assert (Project.objects.get().content, validation.versions.get().content) == (
        PAGE,
        {"|T0|": "Another page"},
    )


def test_an_http_step_sends_the_project_and_takes_back_the_content(db, service):
    step, received = service
    validation = run_queued_jobs(queue_workflow([step("ok")], PAGE))
    [(_, headers, body)] = received
    assert (headers["Authorization"], headers["Idempotency-Key"]) == (
        "Bearer team-secret",
        f"{validation.uuid}-1",
    )
    assert (body["project"]["slug"], body["content"]) == ("barrel", PAGE)
    assert RunAnalysis(validation).steps[0].effect.added == ["|L+2|"]


@pytest.mark.parametrize(("role", "key"), [("context", "context"), ("auxiliary", "notes")])
def test_a_side_steps_output_is_posted_to_later_steps_beside_the_content(db, service, role, key):
    step, received = service
    run_queued_jobs(queue_workflow([step("numbers") | {"role": role}, step("ok")], PAGE))
    body = received[1][2]
    assert (body["project"][key], body["content"]) == ("total: 12.5", PAGE)


def test_a_context_steps_output_reaches_a_rewrite(claude, service):
    step, _received = service
    run_queued_jobs(
        queue_workflow([step("numbers") | {"role": "context"}, build_rewrite_step()], PAGE, judge="local")
    )
    assert "total: 12.5" in json.dumps(claude.requests[0])


def test_versions_derive_from_the_last_content_and_a_draft_from_the_source(db, service):
    step, _received = service
    steps = [
        step("numbers") | {"role": "context"},
        step("ok"),
        step("costed") | {"role": "draft"},
        step("numbers") | {"role": "auxiliary"},
    ]
    validation = run_queued_jobs(queue_workflow(steps, PAGE))
    assert list(validation.versions.values_list("role", "derives_from")) == [
        ("", None),
        ("context", None),
        ("rewrite", 0),
        ("draft", 0),
        ("auxiliary", None),
        ("", 3),
    ]


def test_a_version_keeps_its_steps_goal_or_that_of_its_ready_made_prompt(claude):
    validation = run_queued_jobs(
        queue_workflow(
            [build_rewrite_step(goal="Be brief."), build_rewrite_step(), build_rewrite_step("Be warm.")],
            PAGE,
            judge="local",
        )
    )
    goals = [version.goal for version in validation.versions.all() if version.is_step]
    assert goals == ["Be brief.", READY_MADE_GOALS[validation.brief["language"]]["seo"], ""]


def test_each_ready_made_prompt_has_a_goal_in_both_languages():
    assert READY_MADE_GOALS["en"].keys() == READY_MADE_GOALS["fr"].keys() == READY_MADE_NAMES.keys()


def test_a_services_reported_usage_is_kept_and_otherwise_unknown(db, service):
    validation = run_queued_jobs(
        queue_workflow([service[0](name) for name in ("costed", "vague", "ok")], PAGE)
    )
    costed, vague, silent = validation.versions.all()[1:4]
    assert (costed.model, costed.duration, costed.usd, costed.input_tokens) == ("m", 7, 0.02, 30)
    assert vague.usd is None
    assert silent.usd is None
    assert silent.duration > 0


def test_a_slow_service_does_not_block_cancel(transactional_db, service):
    step, received = service
    validation = queue_workflow([step("slow")], PAGE)

    def cancel_once_called():
        wait_until(lambda: received)
        cancel_job(validation)
        connection.close()

    threading.Thread(target=cancel_once_called).start()
    assert run_queued_jobs(validation).status == "cancelled"
    assert list_labels(validation) == ["v1.0"]


@pytest.mark.parametrize(("exempt", "tunnels"), [("", 1), ("127.0.0.1", 0)])
def test_a_post_goes_through_the_proxy_unless_its_host_is_exempt(monkeypatch, exempt, tunnels):
    methods = []

    @web.middleware
    async def reject_request(request, handler):
        methods.append(request.method)
        return web.Response(status=403)

    with serve_app(web.Application(middlewares=[reject_request])) as proxy:
        monkeypatch.setenv("https_proxy", proxy)
        monkeypatch.setenv("no_proxy", exempt)
        with pytest.raises(outbound.OutboundError):
            outbound.post_json(f"https://127.0.0.1:{find_free_port()}/hook", b"{}", {}, timeout_seconds=10)
    assert methods == ["CONNECT"] * tunnels


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("moved", "307"),
        ("broken", "500"),
        ("prose", "JSON"),
        ("huge", "larger"),
        ("slow", "0.3 s"),
        ("nul", "NUL"),
    ],
)
def test_a_failed_http_step_reports_its_error(db, service, settings, monkeypatch, name, said):
    step, received = service
    settings.HTTP_STEP_SECONDS = 0.3
    monkeypatch.setattr(outbound, "MAX_REPLY_BYTES", 1000)
    validation = run_queued_jobs(queue_workflow([step(name)], PAGE))
    assert (validation.status, list_labels(validation), len(received)) == ("failed", ["v1.0"], 1)
    assert said in explain_status(validation)


@pytest.mark.parametrize("name", ["numbers", "empty"])
def test_an_output_with_no_text_has_no_score(db, service, name):
    validation = run_queued_jobs(queue_workflow([service[0](name)], PAGE))
    assert (validation.status, validation.score) == ("completed", None)


def test_a_service_that_empties_the_content_has_a_sure_alert(db, service):
    validation = run_queued_jobs(queue_workflow([service[0]("empty")], PAGE))
    assert any(alert.sure for alert in RunAnalysis(validation).rows[0].alerts)


def test_a_url_is_checked_at_launch_and_again_when_it_is_called(db, service, settings):
    step, received = service
    validation = queue_workflow([step("ok")], PAGE)
    settings.HTTP_STEP_PREFIXES = []
    with pytest.raises(InputError, match=r"steps\[0\].url.*VALIDATOR_HTTP_PREFIXES"):
        queue_workflow([step("ok")], PAGE)
    assert (run_queued_jobs(validation).status, received) == ("failed", [])


@pytest.mark.parametrize(
    ("url", "listed"),
    [
        ("https://team.test/steps", True),
        ("https://TEAM.test:443/steps/seo?x=1", True),
        ("https://team.test/steps-admin", False),
        ("https://team.test/steps/../admin", False),
        ("https://team.test/steps/%2e%2e/admin", False),
        ("https://team.test/steps/..%2fadmin", False),
        ("https://team.test.other.test/steps", False),
        ("https://team.test@other.test/steps", False),
        ("https://team.test:8443/steps", False),
        ("http://team.test/steps", False),
        ("https://[broken", False),
    ],
)
def test_only_urls_under_a_listed_prefix_pass(url, listed):
    assert outbound.is_allowed_url(url, ["https://team.test/steps/"]) is listed


def test_a_steps_duration_leaves_out_the_wait_for_a_rate_limit(claude):
    validation = queue_workflow([build_rewrite_step()], PAGE, judge="local", preset="edits")
    rejections = [(False, {})]  # the double then sends retry-after: 1
    claude.admit = lambda: rejections.pop() if rejections else (True, {})
    start = time.monotonic()

    version = run_queued_jobs(validation).versions.get(position=1)

    assert 0 < version.duration < time.monotonic() - start - 1
