import io
from datetime import timedelta
from importlib import import_module
from pathlib import Path

import pytest
from django.apps import apps
from django.template.loader import render_to_string
from django.utils import timezone
from pypdf import PdfReader

from evaluations import migrations
from evaluations.models.campaign import Campaign
from evaluations.models.review import SignOff
from evaluations.reviews.sign_offs import create_sign_off
from tests.conftest import create_session_client
from tests.runs import judge_versions, queue_recorded
from validations.models import Hold, Job
from validations.runs import retention

VERSIONS = {"v1.0": {"T0": "A barrel"}, "v2.0": {"T0": "A rain barrel"}}
ADMIN_ADD_URL = "/admin/evaluations/signoff/add/"


@pytest.fixture
def validation(db):
    return judge_versions(VERSIONS)


@pytest.fixture(params=["portal", "admin"])
def sign(request, admin, validation):
    url, client = (
        ADMIN_ADD_URL if request.param == "admin" else f"/jobs/{validation.uuid}/sign-off/",
        create_session_client(admin),
    )
    return lambda **fields: client.post(url, {"job": validation.pk, **fields})


def test_the_latest_decision_shows_on_the_report_and_keeps_it(sign, validation, viewer):
    sign(decision="approved")
    for _click in range(2):
        sign(decision="flagged", comment="<b>Prices</b> are wrong.")
    page = create_session_client(viewer).get(validation.get_absolute_url()).content.decode()
    assert "Flagged" in page
    assert "&lt;b&gt;Prices" in page
    assert "Approve or flag" not in page
    assert (SignOff.objects.count(), validation.holds.count()) == (2, 1)
    assert retention.purge_expired_runs(timezone.now() + timedelta(days=30)) == 0


def test_a_flag_needs_a_comment(sign):
    assert "Say why you flag it." in sign(decision="flagged").content.decode()
    assert not SignOff.objects.exists()


def test_only_an_admin_signs_and_only_what_has_finished(portal, admin, validation):
    fields, running = {"decision": "approved"}, queue_recorded(VERSIONS)
    assert portal.post(f"/jobs/{validation.uuid}/sign-off/", fields).status_code == 403
    assert create_session_client(admin).post(f"/jobs/{running.uuid}/sign-off/", fields).status_code == 404
    assert create_session_client(admin).post(ADMIN_ADD_URL, fields | {"job": running.pk}).status_code == 200
    assert not SignOff.objects.exists()


def test_an_approval_says_when_the_run_continued_after_it(sign, validation, portal):
    sign(decision="approved")
    assert "resumed since" not in portal.get(validation.get_absolute_url()).content.decode()
    Job.objects.update(finished_at=timezone.now())
    assert "resumed since" in portal.get(validation.get_absolute_url()).content.decode()


def test_the_admins_list_of_validations_leads_to_both_forms(admin, validation):
    client, selection = create_session_client(admin), {"_selected_action": validation.pk}
    form, queue = (
        client.post("/admin/validations/validation/", selection | {"action": action}, follow=True)
        for action in ("approve_or_flag", "review_blind")
    )
    assert f'<option value="{validation.pk}" selected>' in form.content.decode()
    assert queue.context["blind"].run == str(validation.uuid)
    client.post(ADMIN_ADD_URL, {"job": validation.pk, "decision": "approved"})
    for path in ("", f"{SignOff.objects.get().pk}/change/"):
        assert str(validation) in client.get(f"/admin/evaluations/signoff/{path}").content.decode()


def test_a_campaign_is_signed_in_the_portal_and_in_the_admin(admin):
    client, campaign = (
        create_session_client(admin),
        Campaign.objects.create(name="Spring", status="completed"),
    )
    response = client.post(f"/jobs/{campaign.uuid}/sign-off/", {"decision": "approved"})
    assert response.url.startswith(campaign.get_absolute_url())
    assert "Spring" in client.get(ADMIN_ADD_URL).content.decode()
    client.post(ADMIN_ADD_URL, {"job": campaign.pk, "decision": "flagged", "comment": "Too few projects."})
    assert "Too few projects." in render_to_string("reviews/sign_off.html", {"job": campaign, "user": admin})
    assert (SignOff.objects.count(), Hold.objects.count()) == (2, 0)


def find_flagged_outputs(validation, portal, api):
    """Return the pages and exports that report `validation` as flagged."""
    url = validation.get_absolute_url()
    pdf = PdfReader(io.BytesIO(portal.get(f"{url}export.pdf").content)).pages[0].extract_text()
    assert "Prices" not in pdf  # the comment is for the team
    flag_by_output = {
        "home": b"Flagged" in portal.get("/").content,
        "list": b"Flagged" in portal.get("/validations/").content,
        "pdf": "An admin flagged this result." in pdf,
        "csv": b"Prices" in portal.get(f"{url}export.csv").getvalue(),
        "json": portal.get(f"{url}export.json").json()["flag"],
        "results": api.get(f"/api/validation/results/{validation.uuid}").json()["flag"],
        "status": api.get(f"/api/validation/status/{validation.uuid}").json()["flag"],
    }
    return {place for place, told in flag_by_output.items() if told}


def test_a_flag_is_included_in_each_output_until_it_is_approved(sign, validation, portal, api):
    sign(decision="flagged", comment="Prices are wrong.")
    assert find_flagged_outputs(validation, portal, api) == {
        "home",
        "list",
        "pdf",
        "csv",
        "json",
        "results",
        "status",
    }
    sign(decision="approved")
    assert not find_flagged_outputs(validation, portal, api)


def delete_latest_sign_off(admin):
    create_session_client(admin).post(
        f"/admin/evaluations/signoff/{SignOff.objects.first().pk}/delete/", {"post": "yes"}
    )


def test_a_run_can_be_deleted_once_its_last_sign_off_is(admin, validation):
    create_sign_off(validation, admin, decision="approved")
    create_sign_off(validation, admin, decision="flagged", comment="Wrong source")
    delete_latest_sign_off(admin)
    assert validation.holds.exists()
    delete_latest_sign_off(admin)
    retention.delete_validation(validation)
    assert not Job.objects.exists()


def test_the_upgrade_releases_only_the_holds_that_nothing_needs(admin, validation):
    create_sign_off(validation, admin, decision="approved")
    Hold.objects.create(validation=judge_versions(VERSIONS), reason=Hold.Why.REVIEW)
    [path] = Path(migrations.__file__).parent.glob("*_release_unused_review_holds.py")
    import_module(f"evaluations.migrations.{path.stem}").release_unused_holds(apps, None)
    assert Hold.objects.get().validation_id == validation.pk


def test_the_admin_list_shows_a_flag(admin, validation):
    create_sign_off(validation, admin, decision="flagged", comment="Wrong source")
    assert "Wrong source" in create_session_client(admin).get("/admin/validations/validation/").text
