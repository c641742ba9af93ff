"""Starting and reading a study in the portal."""

import csv
import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from evaluations.models import Study
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.reports.client_document import build_client_document
from tests.conftest import create_session_client
from tests.pages import extract_quote
from tests.runs import judge_versions, run_queued_jobs
from tests.studies.studies import (
    STEPS,
    TREES,
    build_config,
    build_json_lines,
    build_page,
    build_tree_run,
    build_versions,
    run_recorded_study,
)
from validations.judging.judges import get_default_judge_name
from validations.models import Project, Validation, Workflow

OPTIONS = {"judge": "local", "preset": "edits", "uuid": "6f1f0c5e-0000-4000-8000-000000000001"}


def test_the_page_opens_on_a_recommendation_for_each_step(portal):
    page = portal.get(run_recorded_study().get_absolute_url()).text

    assert "Fix “SEO”. Keep “Trim”. “Terms” makes no noticeable difference." in page
    assert "Dropping it would save $0.0200 and 4.0 s a run." in page
    assert "<ins>" in page


def test_a_later_step_that_undoes_an_earlier_one_is_said_to(portal):
    undo = {"Clean": lambda text: text.replace(" (garden tips, the best garden tips for garden tips)", "")}
    study = run_recorded_study([build_tree_run(tree, {"SEO": STEPS["SEO"]} | undo) for tree in TREES[:6]])

    assert (
        "It undoes “SEO”, taking back 12 of that step’s 12 edits."
        in portal.get(study.get_absolute_url()).text
    )


def test_under_six_projects_there_are_edits_but_no_verdict(portal):
    page = portal.get(
        run_recorded_study([build_tree_run(tree) for tree in TREES[:5]]).get_absolute_url()
    ).text

    assert "A verdict needs 6 projects, and this study has 5." in page
    assert "Fix it" not in page
    assert "Its worst edits" in page


@pytest.mark.parametrize("language", ["en", "fr"])
def test_the_example_is_computed_on_request_with_a_step_of_each_kind(portal, language):
    for _click in range(2):
        portal.post(reverse("example-study"), headers={"accept-language": language})
    study = run_queued_jobs(Study.objects.get())

    assert study.get_runs().first().brief["language"] == language
    assert [step.recommendation for step in StudyAnalysis(study).steps] == ["keep", "fix", "drop"]


def test_a_workflow_on_many_projects_spends_only_on_the_price_that_it_showed(portal, claude):
    steps = [{"name": "Terms", "type": "replace", "rules": [{"find": "soil", "with": "ground"}]}]
    workflow = Workflow.objects.create(name="terms", steps=steps)
    projects = [
        Project.objects.create(slug=tree, language="en", content=build_page(tree)).pk for tree in TREES[:2]
    ]
    form = OPTIONS | {"workflow": workflow.pk, "projects": projects, "judge": get_default_judge_name()}

    unquoted_response = portal.post(reverse("new-study"), form)
    assert not Study.objects.exists()
    assert unquoted_response.context["estimate"].calls == 8

    for _click in range(2):
        portal.post(reverse("new-study"), form | {"quote": extract_quote(unquoted_response)})
    assert run_queued_jobs(Study.objects.get()).status == "completed"
    assert len(claude.requests) == 8


def test_recorded_runs_with_one_plain_text_a_step_get_verdicts(portal):
    upload = SimpleUploadedFile("runs.jsonl", build_json_lines(trees=TREES).encode())
    portal.post(reverse("new-recorded-study"), OPTIONS | {"runs": upload})

    steps = StudyAnalysis(run_queued_jobs(Study.objects.get())).steps
    assert [step.verdict for step in steps] == ["improved", "degraded", "unclear"]


def test_a_recorded_workflow_shows_its_steps_and_offers_a_study_of_its_runs(portal):
    for tree in TREES[:2]:
        workflow = judge_versions(build_versions(tree), config=build_config(tree), preset="edits").workflow
    assert "<h3>SEO</h3>" in portal.get(workflow.get_absolute_url()).text

    portal.post(reverse("new-stored-study"), OPTIONS | {"workflow": workflow.pk})

    assert Validation.objects.count() == 2
    assert Study.objects.get().get_absolute_url() in portal.get(workflow.get_absolute_url()).text


def test_the_exports_agree_and_the_pdf_has_no_cost(portal):
    study = run_recorded_study()

    def fetch_export(extension):
        return portal.get(reverse("study-export", args=[study.uuid, extension])).getvalue()

    rows = list(csv.DictReader(io.StringIO(fetch_export("csv").decode("utf-8-sig"))))
    worse = sum(int(row["Worse"]) for row in rows if row["Step"] == "SEO")
    assert json.loads(fetch_export("json"))["steps"][1]["edits"]["worse"] == worse == 16
    assert fetch_export("pdf").startswith(b"%PDF")
    assert "$" not in repr(build_client_document(StudyAnalysis(study)))


def test_names_are_escaped(portal):
    steps = {"<script>x</script>": STEPS["SEO"]}
    study = run_recorded_study([build_tree_run(tree, steps) for tree in TREES])

    for url in (study.get_absolute_url(), reverse("studies"), reverse("home")):
        assert "<script>x" not in portal.get(url).text


def test_a_viewer_reads_and_only_the_owner_deletes(portal, member, viewer):
    member_study, other = (
        run_recorded_study([build_tree_run("ash"), build_tree_run("elm")], owner=owner)
        for owner in (member, None)
    )

    assert create_session_client(viewer).get(member_study.get_absolute_url()).status_code == 200
    assert create_session_client(viewer).get(reverse("new-study")).status_code == 403
    assert portal.post(reverse("study-delete", args=[other.uuid])).status_code == 403
    portal.post(reverse("study-delete", args=[member_study.uuid]))
    assert Study.objects.get() == other


def test_the_picker_of_stored_runs_lists_the_projects_of_the_chosen_workflow(portal):
    first = judge_versions(build_versions(TREES[0]), config=build_config(TREES[0]), preset="edits")
    other = judge_versions(
        build_versions(TREES[1]), config=build_config(TREES[1]) | {"name": "other"}, preset="edits"
    )
    page = portal.get(reverse("new-stored-study"), {"workflow": first.workflow_id}).text
    assert f"{first.project.slug}</label>" in page
    assert f"{other.project.slug}</label>" not in page
