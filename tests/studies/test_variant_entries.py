"""Variants through the portal, the API and the command."""

import io
import json
import re

import pytest
from django.core.management import CommandError, call_command

from evaluations.models import Variant
from tests.conftest import create_session_client
from tests.runs import run_queued_jobs
from tests.studies.studies import TREES, build_tree_run, run_recorded_study
from tests.studies.variants import (
    RULE_STEPS,
    build_rewrite_step,
    queue_workflow_study,
    run_claude_study,
    try_variant,
)
from validations.catalog.workflows import find_editable_revision, save_workflow
from validations.steps.workflow import WorkflowSpec

pytestmark = pytest.mark.django_db

STYLE_STEP = build_rewrite_step("Style", "the", "your")


@pytest.fixture
def study():
    return run_queued_jobs(queue_workflow_study(RULE_STEPS, trees=TREES[:2]))


def extract_hidden_fields(page):
    return dict(re.findall(r'type="hidden"\s+name="(\w+)"\s+value="([^"]*)"', page.text))


def list_step_names():
    return [step["name"] for step in find_editable_revision("orchard").steps]


def test_a_paid_variant_starts_only_on_the_price_that_was_shown_and_only_once(claude, portal):
    study = run_claude_study([STYLE_STEP], trees=TREES[:2])
    url = f"{study.get_absolute_url()}steps/1/try/?change=prompt"
    form_data = extract_hidden_fields(portal.get(url)) | {"prompt": "Be <b>brief</b>."}

    unpriced = portal.post(url, form_data)
    assert "Nothing was launched" in unpriced.text
    assert not Variant.objects.exists()
    for _click in range(2):
        portal.post(url, form_data | extract_hidden_fields(unpriced))

    page = portal.get(run_queued_jobs(Variant.objects.get()).get_absolute_url()).text
    assert "The new prompt" in page
    assert "<b>" not in page


def test_one_click_saves_one_revision(portal, study):
    url = try_variant(study, step="SEO", skip=True).get_absolute_url()
    assert list_step_names() == ["Trim", "SEO", "Terms"]

    form = extract_hidden_fields(portal.get(url))
    for _click in range(2):
        portal.post(f"{url}save/", form)

    assert list_step_names() == ["Trim", "Terms"]
    assert find_editable_revision("orchard").revision == 2
    assert "Saved as revision 2" in portal.get(study.get_absolute_url()).text


def test_saving_never_replaces_a_revision_that_the_person_has_not_seen(portal, study):
    url = try_variant(study, step="SEO", skip=True).get_absolute_url()
    form = extract_hidden_fields(portal.get(url))
    save_workflow(WorkflowSpec(name="orchard", steps=RULE_STEPS[:1]))

    page = portal.post(f"{url}save/", form, follow=True)

    assert list_step_names() == ["Trim"]
    assert "leaves out what has changed since" in page.text
    portal.post(f"{url}save/", extract_hidden_fields(page))
    assert list_step_names() == ["Trim", "Terms"]


def test_a_viewer_reads_a_variant_and_is_offered_nothing(viewer, study):
    variant, client = try_variant(study, step="SEO", skip=True), create_session_client(viewer)

    assert "Save as" not in client.get(variant.get_absolute_url()).text
    assert "/try/" not in client.get(study.get_absolute_url()).text
    assert (
        "garden tips" in client.get(f"{variant.get_absolute_url()}projects/{variant.trials.first().pk}/").text
    )


def test_two_studies_are_compared_in_the_portal_and_nothing_can_be_saved(portal):
    first, second = (run_recorded_study([build_tree_run(tree) for tree in TREES[:2]]) for _ in range(2))

    portal.post(f"{first.get_absolute_url()}compare/", {"rival": second.pk})

    page = portal.get(run_queued_jobs(Variant.objects.get()).get_absolute_url()).text
    assert "identical on every project" in page
    assert "Save as" not in page


def test_the_api_prices_tries_and_reads_a_variant(api, study):
    url, body = f"/api/studies/{study.uuid}/variants", {"step": "SEO", "skip": True}

    assert api.post(f"{url}/estimate", body, "application/json").json()["projects"] == 2
    assert not Variant.objects.exists()
    uuid = api.post(url, body, "application/json").json()["uuid"]
    assert api.get(f"{url}/{uuid}").json()["verdict"] is None
    run_queued_jobs()

    assert api.get(f"{url}/{uuid}").json()["helped"] == 2
    assert api.get(url).json()["items"][0]["title"] == "Without “SEO”"
    assert api.post(url, {"step": "SEO", "skipp": True}, "application/json").status_code in (400, 422)


def test_the_command_prints_the_report_and_saves_nothing(study):
    arguments = ["try", str(study.uuid), "--skip", "--json", "--step"]
    call_command(*arguments, "SEO", stdout=(stdout := io.StringIO()), stderr=(stderr := io.StringIO()))

    report = json.loads(stdout.getvalue())
    assert report["status"] == "completed"
    assert report["projects"] == 2
    assert stderr.getvalue().startswith(report["uuid"])
    assert list_step_names() == ["Trim", "SEO", "Terms"]
    with pytest.raises(CommandError) as error:
        call_command(*arguments, "Nothing")
    assert error.value.returncode == 2
