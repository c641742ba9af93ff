import io
import json
import re
import zipfile
from uuid import uuid4

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.conftest import create_session_client, create_user
from tests.pages import extract_quote
from tests.runs import (
    CONFIG,
    build_standard_versions,
    judge_versions,
    queue_recorded,
    queue_workflow,
    run_queued_jobs,
)
from validations.examples import get_example_form_defaults, load_examples
from validations.models import Project, Validation, Workflow
from validations.reports.charts import get_score_band

SCRIPT = '"><script>alert(1)</script>'
LOCAL = {"judge": "local", "preset": "standard"}


@pytest.fixture
def choice(db):
    load_examples()
    return get_example_form_defaults("en") | LOCAL | {"uuid": uuid4()}


def test_a_double_click_on_run_launches_once(portal, choice):
    first, second = (portal.post("/validations/new/", choice) for _ in range(2))
    assert first.url == second.url == Validation.objects.get().get_absolute_url()


def test_the_preview_shows_steps_calls_and_cost_and_launches_nothing(portal, claude, choice):
    preview = portal.post("/validations/new/?preview", choice | {"judge": "claude-sonnet-5-6"})
    assert "SEO pass" in preview.text
    assert re.search(r"\$0\.\d\d", preview.text)
    assert not Validation.objects.exists()
    portal.post("/validations/new/", choice | {"judge": "claude-sonnet-5-6", "quote": extract_quote(preview)})
    run_queued_jobs()
    assert preview.context["estimate"].calls == len(claude.billed)


def test_a_report_leads_to_the_editor_and_the_fix_to_the_same_project(portal):
    step = {"type": "replace", "rules": [{"find": "tub", "with": "barrel"}]}
    run = run_queued_jobs(queue_workflow([step], {"|T0|": "A rain tub"}, judge="local"))
    assert f'href="/workflows/{run.workflow_id}/edit/"' in portal.get(run.get_absolute_url()).text
    fixed = Workflow.objects.create(name=run.workflow.name, revision=2, steps=run.steps)
    assert f"?workflow={fixed.pk}&amp;project={run.project_id}" in portal.get(fixed.get_absolute_url()).text


def test_projects_with_only_a_reference_come_last(portal):
    invoice = Project.objects.create(slug="a-invoice", reference={"total": 1})
    page = Project.objects.create(slug="z-page", content={"|T0|": "A rain tub"})
    assert list(portal.get("/projects/").context["page"]) == [page, invoice]
    assert list(portal.get("/validations/new/").context["form"].fields["project"].queryset) == [page, invoice]


def test_a_bad_workflow_file_is_marked_and_the_rest_is_kept(portal, choice):
    file = SimpleUploadedFile("mine.json", b'{"name": "x", "steps": [{"type": "rewrite"}]}')
    page = portal.post("/validations/new/", choice | {"workflow_file": file, "repeats": 3})
    assert page.context["form"].errors == {
        "workflow_file": ["mine.json, steps[0].prompt: this field is missing. Add it."]
    }
    assert 'name="repeats" value="3"' in page.text


def test_a_zipped_run_is_judged(portal):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("__MACOSX/run/versions/._v1.0.json", b"\0\5")
        for label, content in build_standard_versions().items():
            archive.writestr(f"run/versions/{label}.json", json.dumps(content))
    portal.post(
        "/validations/new/recorded/", LOCAL | {"run": SimpleUploadedFile("spring.zip", data.getvalue())}
    )
    assert (run_queued_jobs(Validation.objects.get()).total, Validation.objects.get().workflow.name) == (
        290,
        "spring",
    )


def test_user_text_is_escaped_on_every_view_of_a_report(portal):
    versions = {"v1.0": {SCRIPT: f"Old {SCRIPT}"}, "v1.1": {SCRIPT: f"New {SCRIPT}"}}
    step = dict.fromkeys(("name", "type", "model"), SCRIPT)
    config = {"name": SCRIPT, "project": SCRIPT, "steps": [step]}
    url = judge_versions(versions, config=config, personality={"nom": SCRIPT}).get_absolute_url()
    views = ("", "?tab=comparison", "?tab=justifications", "versions/1/?changes")
    for path in ("/", "/validations/", *(url + view for view in views)):
        page = portal.get(path).text
        assert "&lt;script&gt;" in page
        assert "<script>" not in page


def test_a_report_opens_before_during_and_with_a_malformed_query(portal, claude):
    url = queue_workflow([{"type": "generate"}]).get_absolute_url()
    assert "ws-connect" in portal.get(url).text
    run_queued_jobs()
    page = portal.get(f"{url}?sample=99&tab=../base&before=-1&after=x")
    assert (page.status_code, "ws-connect" in page.text) == (200, False)
    assert portal.get(f"{url}versions/9/").status_code == 404


def test_a_lost_figure_is_shown_with_its_step(portal):
    versions = {
        "v1.0": {"MC0": "A roof of 80 m² fills 1 000 litres."},
        "v1.1": {"MC0": "A roof fills 1000 litres."},
    }
    page = portal.get(judge_versions(versions).get_absolute_url()).text
    assert "“80 m²” is gone from MC0." in page
    assert "1 fact to check" in page


@pytest.mark.parametrize(
    ("score", "band"), [(4.9, "poor"), (4.96, "fair"), (7, "fair"), (7.04, "fair"), (7.1, "good")]
)
def test_a_badge_follows_the_score_as_shown(score, band):
    assert get_score_band(score) == band


def test_the_list_is_searched_filtered_and_paged(portal, member):
    title = {"v1.0": {"T0": "A title"}}
    member_run = judge_versions(title, config=CONFIG | {"name": "spring", "keyword": "tulips"}, owner=member)
    for _ in range(26):
        queue_recorded(title)

    def search_runs(query):
        return list(portal.get(f"/validations/?{query}").context["page"])

    for query in ("q=TULIP", "q=spr+tulips", "workflow=spring", "status=completed", "show=mine"):
        assert search_runs(query) == [member_run]
    assert [len(search_runs(query)) for query in ("", "page=2", "q=%25", "status=bogus")] == [25, 2, 0, 25]


def test_running_again_uses_the_inputs_as_they_were(portal):
    earlier = run_queued_jobs(
        queue_workflow([{"type": "replace", "rules": [{"find": "a", "with": "b"}]}], {"T0": "a title"})
    )
    earlier.project.content = {"T0": "Edited since"}
    earlier.project.save()
    for _ in range(2):
        portal.post(f"{earlier.get_absolute_url()}again/", {"csrfmiddlewaretoken": "one page"})
    rerun = run_queued_jobs(Validation.objects.exclude(pk=earlier.pk).get())
    assert [version.content["T0"] for version in rerun.versions.all()] == ["a title", "b title", "b title"]


def test_a_member_cancels_unpins_and_deletes_only_their_own_runs(portal, member, admin):
    validation, other = queue_recorded(owner=member), create_session_client(create_user("member", "another"))
    url = validation.get_absolute_url()
    other.post(f"{url}pin/", {"pinned": "1"})
    assert "it is unfinished" in portal.get(url).text
    for action in (f"/jobs/{validation.uuid}/cancel/", f"{url}pin/", f"{url}delete/"):
        assert other.post(action).status_code == 403
    portal.post(f"/jobs/{validation.uuid}/cancel/")
    assert "it is pinned" in portal.get(url).text
    create_session_client(admin).post(f"{url}delete/")
    assert not Validation.objects.exists()
