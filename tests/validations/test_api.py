import json

import pytest

from tests.conftest import create_api_client, create_user
from tests.runs import CONFIG, build_standard_versions, judge_versions, queue_recorded, run_queued_jobs
from validations.examples import load_examples
from validations.models import Hold, Project, Validation, Workflow

STEP = {"type": "replace", "rules": [{"find": "a", "with": "b"}]}
WORKFLOW = {"name": "flow", "steps": [STEP]}
PROJECT = {"slug": "007", "content": {"|T0|": "Un été"}}


def post_run(api, body, **headers):
    return api.post("/api/validation/run", body, content_type="application/json", headers=headers)


def test_a_recorded_run_goes_from_accepted_to_its_results(api):
    accepted = post_run(
        api, {"versions": build_standard_versions(), "config": CONFIG | {"apiKey": "hunter2"}}
    )
    assert accepted.status_code == 202
    uuid = accepted.json()["uuid"]
    assert api.get(f"/api/validation/status/{uuid}").json()["status"] == "queued"
    assert api.get(f"/api/validation/results/{uuid}").json()["aggregated"]["overall"]["avgScore"] is None
    run_queued_jobs()
    progress = {
        "status": "completed",
        "phase": "done",
        "done": 290,
        "total": 290,
        "percent": 100,
        "message": "",
        "flag": None,
    }
    assert api.get(f"/api/validation/status/{uuid}").json() == progress
    results = api.get(f"/api/validation/results/{uuid}")
    assert (results.json()["scored"], "hunter2" in results.text) == (260, False)
    samples = api.get(f"/api/validation/samples/{uuid}").json()
    assert {kind: len(rows) for kind, rows in samples.items()} == {"titles": 5, "paragraphs": 4, "faqs": 4}
    sample = api.get(f"/api/validation/sample/{uuid}/content/1").json()
    assert (sample["tag"], sample["evaluations"]) == ("|MC+1|", results.json()["evaluations"]["|MC+1|"])
    assert api.get(f"/api/validation/sample/{uuid}/content/4").status_code == 404


def test_workflows_and_projects_are_given_by_name_or_as_objects(api):
    load_examples()
    body = {
        "workflow": "example-seo-then-edit@1",
        "project": "example-sourdough",
        "personality": "plain coach",
    }
    assert post_run(api, body).status_code == 202
    uuid = post_run(api, {"workflow": WORKFLOW, "project": PROJECT, "personality": {"nom": "Coach"}}).json()[
        "uuid"
    ]
    run_queued_jobs()
    results = api.get(f"/api/validation/results/{uuid}")
    assert (results.json()["config"]["project"], results.json()["personality"]) == ("007", {"nom": "Coach"})
    assert "Un été" in results.text


def test_an_idempotency_key_makes_one_run(api):
    body = {"workflow": WORKFLOW, "project": PROJECT}
    assert len({post_run(api, body, **{"Idempotency-Key": key}).json()["uuid"] for key in "aab"}) == 2


def test_an_estimate_stores_nothing(api, claude):
    expected = api.post(
        "/api/validation/estimate", {"versions": build_standard_versions()}, "application/json"
    ).json()
    assert (expected["calls"], expected["reused"], Validation.objects.count()) == (170, 120, 0)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"workflow": "nowhere"}, "no workflow named “nowhere”"),
        ({"workflow": "flow@²"}, "no workflow named"),
        ({"workflow": None}, "Give either"),
        ({"workflow": 3}, "workflow: this must be an object"),
        ({"workflow": WORKFLOW | {"steps": []}}, "workflow, steps: this is empty"),
        (
            {"workflow": WORKFLOW | {"steps": [STEP, {"type": "polish"}]}},
            "steps[1]: the type “polish” is unknown",
        ),
        ({"workflow": WORKFLOW | {"steps": [{"type": "rewrite", "promt": "x"}]}}, "Did you mean “prompt”?"),
        ({"workflow": WORKFLOW | {"steps": [STEP | {"rules": [{"find": "a"}]}]}}, "steps[0].rules[0].with"),
        ({"workflow": WORKFLOW | {"steps": [STEP, {"type": "generate"}]}}, "Move it to the top"),
        ({"workflow": WORKFLOW | {"steps": [{"type": "rewrite", "prompt": "x"}]}}, "ANTHROPIC_API_KEY"),
        ({"project": {"slug": "empty"}}, "empty: it has no content"),
        ({"project": PROJECT | {"language": "elvish"}}, "project, language: “elvish” is not"),
        ({"project": PROJECT | {"content": {"T0": "a", "|t0|": "b"}}}, "are the same tag"),
        ({"project": PROJECT | {"content": {"T0": "a\0"}}}, "NUL"),
        ({"project": PROJECT | {"content": {"T0": "\ud800"}}}, "T0"),
        ({"personality": "nobody"}, "no personality named"),
        ({"preset": "deluxe"}, "preset: use one of"),
        ({"repeats": 0}, "repeats: this must be at least 1"),
        ({"jugde": "local"}, "jugde: this field is unknown"),
    ],
)
def test_bad_input_is_named_and_nothing_is_stored(api, changes, said):
    response = post_run(api, json.dumps({"workflow": WORKFLOW, "project": PROJECT} | changes))
    assert response.status_code == 400
    assert said in response.json()["detail"]
    assert not any(model.objects.exists() for model in (Validation, Workflow, Project))


@pytest.mark.parametrize("body", ["{", "[]", "null", "", '{"versions": {}}', '{"versions": {"v1.0": 3}}'])
def test_a_malformed_body_is_rejected(api, body):
    assert post_run(api, body).status_code == 400


def test_cancel_and_resume(api, member):
    uuid = queue_recorded(owner=member).uuid
    assert api.post(f"/api/validation/cancel/{uuid}").json()["status"] == "cancelled"
    assert (
        api.post(f"/api/validation/resume/{uuid}", {"budget": 3}, "application/json").json()["status"]
        == "queued"
    )
    assert Validation.objects.get().budget == 3


def test_deleting_is_for_the_owner_and_waits_for_holds(api, member):
    validation = judge_versions(owner=member)
    url = f"/api/validation/{validation.uuid}"
    assert create_api_client(create_user("member", "another")).delete(url).status_code == 403
    Hold.objects.create(validation=validation, reason=Hold.Why.CAMPAIGN)
    response = api.delete(url)
    assert (response.status_code, "a campaign reads it" in response.text) == (409, True)
    Hold.objects.all().delete()
    assert [api.delete(url).status_code for _ in range(2)] == [204, 404]


def test_the_openapi_document_is_for_tokens_and_sessions(api, portal):
    assert "/api/validation/run" in api.get("/api/openapi.json").json()["paths"]
    assert "//" not in portal.get("/api/docs").text
