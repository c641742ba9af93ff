"""`/api/studies`."""

import pytest

from evaluations.models import Study
from tests.conftest import create_api_client
from tests.runs import run_queued_jobs
from tests.studies.studies import (
    TREES,
    build_config,
    build_json_lines,
    build_tree_run,
    build_versions,
    queue_study,
)

RUNS = [{"versions": build_versions(tree), "config": build_config(tree)} for tree in TREES[:8]]


def post_studies(api, route, body=None, **headers):
    return api.post(f"/api/studies{route}", body or {}, content_type="application/json", headers=headers)


def test_a_study_is_created_once_and_has_no_step_until_it_ends(api):
    responses = [post_studies(api, "", {"runs": RUNS}, idempotency_key="k") for _try in range(2)]
    url = f"/api/studies/{responses[0].json()['uuid']}"

    assert responses[1].status_code == 202
    assert api.get(url).json()["steps"] == []
    assert api.get(f"{url}/export/csv").status_code == 409
    run_queued_jobs()
    assert api.get(url).json()["steps"][1]["verdict"] == "degraded"
    assert b"SEO" in api.get(f"{url}/export/csv").getvalue()
    assert [item["toFix"] for item in api.get("/api/studies?workflow=trees").json()["items"]] == [["SEO"]]


def test_the_estimate_counts_two_calls_an_edit(api, claude):
    assert post_studies(api, "/estimate", {"rows": build_json_lines()}).json()["calls"] == 8 * 3 * 2


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ({"runs": [RUNS[0], {"versions": {"v1.0": 3}}, {}]}, "runs[2]"),
        ({"runs": RUNS, "workflow": "trees"}, "or else one of"),
        ({"validations": ["6f1f0c5e-0000-4000-8000-000000000001"]}, "were purged"),
        ({"workflow": "trees", "stored": True}, "no workflow named"),
    ],
)
def test_bad_input_is_named(api, body, fault):
    response = post_studies(api, "", body)

    assert response.status_code == 400
    assert fault in response.json()["detail"]


def test_only_its_owner_cancels_resumes_and_deletes_a_study(api, member, viewer):
    study = queue_study([build_tree_run("ash"), build_tree_run("elm")], owner=member)

    assert post_studies(create_api_client(viewer), f"/{study.uuid}/cancel").status_code == 403
    assert post_studies(api, f"/{study.uuid}/cancel").json()["status"] == "cancelled"
    assert post_studies(api, f"/{study.uuid}/resume").json()["status"] == "queued"
    assert api.delete(f"/api/studies/{study.uuid}").status_code == 204
    assert not Study.objects.exists()
