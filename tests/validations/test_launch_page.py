from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.conftest import create_session_client
from tests.pages import extract_quote
from tests.runs import judge_versions, queue_workflow, run_queued_jobs
from validations.examples import get_example_form_defaults, load_examples
from validations.models import Budget, Validation

LAUNCH_URL = "/validations/new/"
PAID_JUDGE = {"judge": "claude-sonnet-5-6"}
PAGE = {"v1.0": {f"|T+{n}|": f"Title {n}" for n in range(4)}}
REPLACE_STEP = {"type": "replace", "rules": [{"find": "tub", "with": "barrel"}]}


@pytest.fixture
def choice(db):
    load_examples()
    return get_example_form_defaults("en") | {"judge": "local", "preset": "standard", "uuid": uuid4()}


@pytest.mark.parametrize("shown", [{"judge": "local"}, PAID_JUDGE | {"preset": "economy"}])
def test_a_run_that_costs_more_than_the_page_showed_waits_for_a_second_click(portal, claude, choice, shown):
    stale_quote = extract_quote(portal.post(f"{LAUNCH_URL}?preview", choice | shown))
    page = portal.post(LAUNCH_URL, choice | PAID_JUDGE | {"quote": stale_quote})
    assert "Check the price" in page.text
    assert not Validation.objects.exists()
    portal.post(LAUNCH_URL, choice | PAID_JUDGE | {"quote": extract_quote(page)})
    assert Validation.objects.get().judge == PAID_JUDGE["judge"]


@pytest.mark.parametrize("quote", ["", "unknown", "nan", "-1", "cheap"])
def test_no_paid_run_launches_without_a_valid_quote(portal, claude, choice, quote):
    portal.post(LAUNCH_URL, choice | PAID_JUDGE | {"quote": quote})
    assert not Validation.objects.exists()


def test_a_page_that_lost_its_file_prices_what_is_left(portal, claude, choice):
    file = SimpleUploadedFile("mine.json", b'{"name": "mine", "steps": [{"type": "generate"}]}')
    page = portal.post(LAUNCH_URL, choice | {"workflow_file": file})
    assert "Choose it again" in page.text
    assert extract_quote(page) == "0.0"


def test_other_choices_after_back_make_another_run(portal, choice):
    first = portal.post(LAUNCH_URL, choice)
    second = portal.post(LAUNCH_URL, choice | {"preset": "economy"})
    assert first.url != second.url


def test_running_again_shows_its_price_first(portal, claude):
    earlier = run_queued_jobs(queue_workflow([{"type": "generate"}], preset="economy"))
    rerun_url = f"{earlier.get_absolute_url()}again/"
    page = portal.post(rerun_url)
    assert "Estimated cost" in page.text
    assert Validation.objects.count() == 1
    portal.post(rerun_url, {"quote": extract_quote(page)})
    assert Validation.objects.count() == 2


def test_a_workflows_run_button_keeps_its_judge_and_another_is_pointed_out(portal, claude):
    run = queue_workflow([REPLACE_STEP], {"|T0|": "A rain tub"}, judge="local")
    query = {"workflow": run.workflow_id, "project": run.project_id}
    page = portal.get(LAUNCH_URL, query)
    assert '<option value="local" selected>' in page.text
    assert "another judge" not in page.text
    assert "another judge" in portal.get(LAUNCH_URL, query | PAID_JUDGE).text


def test_the_preview_names_the_invalid_field(portal, choice):
    assert "Repeats: Ensure this value" in portal.post(f"{LAUNCH_URL}?preview", choice | {"repeats": 99}).text


def test_a_pause_at_a_runs_budget_shows_the_minimum_budget_to_resume(portal, claude, member, viewer):
    run = judge_versions(PAGE, budget=0.01, owner=member)
    page = portal.get(run.get_absolute_url()).text
    assert "$0.0100" in page
    assert 'min="0.04"' in page
    assert "Estimated cost of the rest" in page
    assert "Ask its owner" in create_session_client(viewer).get(run.get_absolute_url()).text
    portal.post(f"/jobs/{run.uuid}/resume/", {"budget": "0.03"})
    assert run_queued_jobs(run).done == 0
    portal.post(f"/jobs/{run.uuid}/resume/", {"budget": "0.04"})
    assert run_queued_jobs(run).done > 0


def test_only_an_admin_raises_the_monthly_budget_from_a_paused_run(portal, claude, member, admin):
    Budget.objects.create(pk=1, per_month=0.01)
    run = judge_versions(PAGE, owner=member)
    resume_url, raised_budget = f"/jobs/{run.uuid}/resume/", {"per_month": "50"}
    assert "Ask an admin" in portal.get(run.get_absolute_url()).text
    assert portal.post(resume_url, raised_budget).status_code == 403
    assert 'name="per_month"' in create_session_client(admin).get(run.get_absolute_url()).text
    create_session_client(admin).post(resume_url, raised_budget)
    assert run_queued_jobs(run).status == "completed"


def test_a_pin_shows_on_the_report_and_before_deleting(portal, member):
    url = judge_versions(PAGE, owner=member).get_absolute_url()
    portal.post(f"{url}pin/", {"pinned": "1"})
    assert ">Pinned<" in portal.get(url).text
    assert "It is pinned" in portal.get(f"{url}delete/").text


@pytest.mark.parametrize(("spare", "status"), [(0.005, "paused"), (0.1, "completed")])
def test_the_preview_warns_when_the_reserve_will_pause_a_run_that_fits(portal, claude, choice, spare, status):
    choice |= PAID_JUDGE | {"preset": "economy"}
    judge_versions(PAGE | {"v1.1": {"|T+0|": "Another title"}})  # gives the estimate a usage history
    choice["quote"] = extract_quote(portal.post(f"{LAUNCH_URL}?preview", choice))
    choice["budget"] = float(choice["quote"]) + spare
    warned = "likely to pause" in portal.post(f"{LAUNCH_URL}?preview", choice).text
    portal.post(LAUNCH_URL, choice)
    assert run_queued_jobs(Validation.objects.latest("pk")).status == status
    assert warned == (status == "paused")
