import html
import re
from uuid import uuid4

import pytest

from evaluations.campaigns.importing import WorkflowOutputs, import_outputs, import_references
from evaluations.models import Campaign
from tests.campaigns import HIGH_SCORES, LOW_SCORES, post_json, run_campaign, store_scores
from tests.conftest import create_api_client, create_session_client
from tests.runs import run_queued_jobs
from validations.models import Workflow

WORKFLOW_NAMES = ["a", "b", "patchy"]
FORM_URLS = ["/campaigns/new/", "/admin/evaluations/campaign/add/"]


@pytest.fixture(autouse=True)
def _uneven(db):
    store_scores(a=HIGH_SCORES, b=[*LOW_SCORES[:7], None], patchy=[0.99, 0.98])


def build_form_data(**fields):
    return {"workflows": list(Workflow.objects.values_list("pk", flat=True)), **fields}


def get_coverage_token(client, path):
    return re.search(r'name="seen" value="(\w+)"', client.post(f"{path}?preview", build_form_data()).text)[1]


def test_the_api_answers_409_with_the_matrix(api):
    response = post_json(api, "campaigns", {"workflows": WORKFLOW_NAMES})
    matrix = response.json()
    assert (response.status_code, matrix["commonProjects"], matrix["shrinksMost"]) == (409, 2, "patchy")
    assert matrix["workflows"][2] == {"workflow": "patchy", "coverage": 2, "commonWithout": 7}
    assert matrix["matrix"]["p7"] == {"a": "done", "b": "failed", "patchy": "never"}
    assert api.get("/api/coverage?criterion=accuracy").json()["matrix"] == matrix["matrix"]
    assert not Campaign.objects.exists()


def test_accepted_gaps_are_recorded_and_ranked_at_equal_scope(api):
    uuid = post_json(api, "campaigns", {"workflows": WORKFLOW_NAMES, "acceptGaps": True}).json()["uuid"]
    assert api.get(f"/api/campaigns/{uuid}").json()["ranking"] == []
    run_queued_jobs()
    report = api.get(f"/api/campaigns/{uuid}").json()
    assert (report["totalProjects"], report["commonProjects"], report["winner"]) == (8, 2, None)
    assert report["gapsAccepted"]["by"] == "member"
    filtered_report = api.get(f"/api/campaigns/{uuid}?workflow=a&workflow=b").json()
    assert (filtered_report["commonProjects"], filtered_report["winner"]) == (7, "a")
    assert api.get("/api/campaigns").json()["campaigns"][0]["commonProjects"] == 2


def test_the_operator_can_forbid_gaps_but_restricting_still_works(api, settings):
    settings.BLOCK_GAPS = True
    assert post_json(api, "campaigns", {"workflows": WORKFLOW_NAMES, "accept_gaps": True}).status_code == 409
    assert post_json(api, "campaigns", {"workflows": WORKFLOW_NAMES, "restrict": True}).status_code == 202
    assert Campaign.objects.values_list("project_count", "set_aside", "gaps_accepted_at").get() == (
        2,
        6,
        None,
    )


def test_gaps_that_cannot_be_run_are_not_accepted_implicitly(api):
    assert post_json(api, "campaigns", {"workflows": WORKFLOW_NAMES, "run_missing": True}).status_code == 409


@pytest.mark.parametrize(
    ("body", "told"),
    [
        ({"workflows": []}, "Choose the workflows"),
        ({"workflows": ["typo"]}, "no workflow named “typo”"),
        ({"workflows": ["a"], "projects": ["typo"]}, "no project named “typo”"),
        ({"workflows": ["a"], "criterion": "typo"}, "No scores were imported as “typo”"),
        ({"workflows": ["a"], "criterion": "reference", "projects": ["p0"]}, "“p0” has no reference"),
        ({"workflows": ["a"], "criterion": "accuracy", "weights": {"seo": 2}}, "weights with a judge"),
        ({"workflows": ["a"], "weights": {"soe": 0}}, "no criterion with the key “soe”"),
        ({"workflows": ["a"], "criterion": "judge"}, "no result on this criterion"),
    ],
)
def test_an_invalid_request_returns_the_reason(api, body, told):
    response = post_json(api, "campaigns", body)
    assert (response.status_code, told in response.json()["detail"]) == (400, True)


@pytest.mark.parametrize("path", FORM_URLS)
def test_saving_with_gaps_warns_first(admin, path):
    client = create_session_client(admin)
    warning_page = client.post(path, build_form_data(name="Kept")).text
    assert all(
        text in warning_page for text in ("was not created", "would give 7 common projects", 'value="Kept"')
    )
    assert not Campaign.objects.exists()
    form_data = build_form_data(way="accept", seen=get_coverage_token(client, path), uuid=uuid4())
    assert client.post(path, form_data).url == client.post(path, form_data).url
    assert Campaign.objects.get().gaps_accepted_by == "admin"


def test_gaps_that_changed_since_they_were_shown_warn_again(portal):
    coverage_token = get_coverage_token(portal, FORM_URLS[0])
    store_scores(a=[*HIGH_SCORES, 0.5])
    assert "has changed" in portal.post(FORM_URLS[0], build_form_data(way="accept", seen=coverage_token)).text
    assert not Campaign.objects.exists()


def test_dropping_a_workflow_shows_the_new_matrix(portal):
    page = portal.post(FORM_URLS[0], build_form_data(drop=Workflow.objects.named("patchy").pk)).text
    assert "common to all the workflows: 7 of 8" in html.unescape(page)
    assert not Campaign.objects.exists()


def get_checked_labels(page):
    return re.findall(r" checked> ([^<]+)</label>", page.text)


def test_coverage_selects_the_workflows_that_it_shows(portal):
    assert get_checked_labels(portal.get("/campaigns/coverage/?criterion=accuracy")) == WORKFLOW_NAMES


def test_coverage_of_unrelated_workflows_opens_on_the_latest_campaign(portal):
    for name, project in (("tills", "receipt"), ("hiring", "letter")):
        import_references({project: {"total": 1}}, "golden")
        import_outputs([WorkflowOutputs(name, {project: {"total": 1}}, "outputs")])
    assert get_checked_labels(portal.get("/campaigns/coverage/")) == ["hiring", "tills"]
    run_campaign("a", "b")
    assert get_checked_labels(portal.get("/campaigns/coverage/")) == ["a", "b"]


def test_an_earlier_revision_is_offered_with_its_number(portal):
    Workflow.objects.create(name="a", revision=2)
    assert get_checked_labels(portal.post(FORM_URLS[0], build_form_data())) == ["a@2", "a@1", "b", "patchy"]


def test_a_viewer_reads_coverage_but_creates_nothing(viewer):
    browser, api = create_session_client(viewer), create_api_client(viewer)
    assert "shrinks the common set" in browser.get("/campaigns/coverage/?criterion=accuracy").text
    assert [browser.get(path).status_code for path in (FORM_URLS[0], "/campaigns/import/")] == [403, 403]
    assert post_json(api, "campaigns", {"workflows": ["a"]}).status_code == 403
