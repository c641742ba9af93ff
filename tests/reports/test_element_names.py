import pytest
from django.urls import reverse

from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.reports import client_document as study_document
from evaluations.studies.variants.plan import plan_comparison
from tests.exports import render_job
from tests.runs import run_queued_jobs
from tests.studies.studies import run_recorded_study
from validations.analysis.results import RunAnalysis
from validations.intake.recorded import parse_runs_from_rows
from validations.reports.client_document import build_client_document
from validations.reports.elements import describe_element
from validations.reports.serializers import serialize_report
from validations.runs.launch import launch_run
from validations.runs.plan import RunOptions, plan_recorded_run

pytestmark = pytest.mark.django_db

PARAGRAPHS = [
    "The ferry leaves the north quay.",
    "Bicycles travel on the lower deck.",
    "A ticket costs 12 euros.",
]
TEXT = "\n\n".join(PARAGRAPHS)


def build_run(source, output, project="ferry"):
    row = {"project": project, "step": "Edit", "input": source, "output": output, "language": "en"}
    return parse_runs_from_rows([row], "ferries")[0]


def validate_edit(source, output):
    return run_queued_jobs(
        launch_run(plan_recorded_run(build_run(source, output), None, RunOptions(judge="local")), None)
    )


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ("|MC0|", "paragraph 1"),
        ("MC+2", "paragraph 3"),
        ("|T0|", "title"),
        ("|T+2|", "heading 2"),
        ("|L+2[3]|", "section 2, part 3"),
        ("|FAQ_A1|", "answer 1"),
        ("total", "total"),
    ],
)
def test_a_generated_tag_is_named_in_words(tag, expected):
    assert describe_element(tag, is_from_text=True) == expected


def test_a_run_of_plain_text_shows_no_tag(portal):
    run = validate_edit(TEXT, TEXT.replace("12", "21"))
    pages = [portal.get(url).text for url in (run.get_absolute_url(), reverse("edits", args=[run.uuid, 1]))]
    for rendered in (*pages, render_job(run), repr(build_client_document(run))):
        assert "paragraph 3" in rendered
        assert "MC+2" not in rendered


def test_a_study_of_plain_text_shows_no_tag(portal):
    study = run_recorded_study(
        [build_run(TEXT, TEXT.replace("12", "21"), project) for project in "ab"], judge="local"
    )
    document = repr(study_document.build_client_document(StudyAnalysis(study)))
    for rendered in (
        portal.get(study.get_absolute_url()).text,
        render_job(study),
        document,
    ):
        assert "paragraph 3" in rendered
        assert "MC+2" not in rendered


def test_side_by_side_of_plain_text_shows_no_tag(portal):
    runs = [validate_edit(TEXT, output) for output in (TEXT, TEXT.replace("12", "21"))]
    html = portal.get(reverse("side-by-side", args=[run.uuid for run in runs])).text
    assert "paragraph 3" in html
    assert "MC+2" not in html


def test_a_variant_of_plain_text_shows_no_tag(portal):
    baseline, candidate = (
        run_recorded_study([build_run(TEXT, output, project) for project in "ab"], judge="local")
        for output in (TEXT, TEXT.replace("12", "21"))
    )
    variant = run_queued_jobs(plan_comparison(baseline, candidate).create_job(None))
    urls = (variant.get_absolute_url(), reverse("trial", args=[variant.uuid, variant.trials.first().pk]))
    for output in (*(portal.get(url).text for url in urls), render_job(variant)):
        assert "paragraph 3" in output
        assert "MC+2" not in output


def test_json_keeps_the_tag():
    [step] = serialize_report(RunAnalysis(validate_edit(TEXT, TEXT.replace("12", "21"))))["steps"]
    assert step["alerts"][0]["tag"] == "|MC+2|"


def test_tagged_content_keeps_its_tags():
    run = validate_edit({"|MC0|": TEXT}, {"|MC0|": TEXT.replace("12", "21")})
    assert "|MC0|" in render_job(run)
