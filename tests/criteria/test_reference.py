import json

import pytest
from django.urls import reverse

from evaluations.studies.plan import plan_stored_study
from tests.criteria import analyze_rows
from tests.runs import run_queued_jobs
from tests.studies.test_command import run_validate
from tests.validations.test_commands import run_command
from validations.analysis.results import RunAnalysis
from validations.catalog.workflows import save_workflow
from validations.domain.edits.verdicts import Verdict
from validations.domain.errors import InputError
from validations.intake.specs import ProjectSpec
from validations.judging import reference
from validations.models import Project, Status, Validation
from validations.reports.client_document import build_client_document
from validations.reports.headline import build_headline
from validations.reports.rows import build_score_rows
from validations.reports.serializers import serialize_report
from validations.runs.launch import launch_run
from validations.runs.plan import RunOptions, plan_run
from validations.steps.workflow import WorkflowSpec

pytestmark = pytest.mark.django_db

LINES = [{"code": "A", "price": 100}, {"code": "B", "price": 20}]
REFERENCE = {"seller": "Acme", "date": "2026-03-14", "total": 120, "discount": None, "lines": LINES}
DOCUMENT = "Invoice from Acme, dated 14 March 2026. Line A costs 100 and line B 20. The total is 120. Pay in 30 days."


def analyze_extraction(*outputs, reference=REFERENCE, **options):
    Project.objects.update_or_create(slug="barrel", defaults={"reference": reference})
    return analyze_rows(*({"output": output, "language": "en"} for output in outputs), **options)


def test_each_step_is_attributed_the_fields_that_it_broke_or_repaired():
    report = analyze_extraction(
        DOCUMENT, REFERENCE | {"total": 210}, REFERENCE, REFERENCE | {"date": "2026-04-14"}
    )
    extract, check, normalise = report.rows[-3:]
    assert [step.verdict for step in (extract, check, normalise)] == ["improved", "improved", "degraded"]
    assert extract.reference.missed == ["total"]
    assert check.reference.mended == ["total"]
    assert [(alert.tag, alert.reason, alert.sure) for alert in normalise.alerts] == [
        ("date", "field_wrong", True)
    ]
    assert build_headline(report).startswith("“Step 4” hurt the most: it broke date.")
    assert not check.alerts  # a corrected figure is no contradiction
    assert "lost" not in [alert.kind for alert in extract.alerts]


@pytest.mark.parametrize(
    ("output", "reasons"),
    [
        (REFERENCE | {"seller": None}, ["field_missing"]),
        (REFERENCE | {"discount": 5}, ["field_extra"]),
        (REFERENCE | {"lines": LINES[:1]}, ["field_missing", "field_missing"]),
        (REFERENCE | {"seller": "2026-03-14", "date": "Acme"}, ["field_wrong", "field_wrong"]),
        (REFERENCE | {"lines": LINES[::-1]}, []),
        (REFERENCE | {"date": "14 March 2026", "total": "120.00"}, []),
        (REFERENCE | {"note": "checked"}, []),
        ({"invoice": REFERENCE}, []),
    ],
)
def test_only_a_broken_field_raises_an_alert(output, reasons):
    [step] = analyze_extraction(REFERENCE, output).rows
    assert [alert.reason for alert in step.alerts] == reasons
    assert (step.verdict is Verdict.DEGRADED) == bool(reasons)


def test_a_step_that_repairs_more_than_it_breaks_still_raises_its_alert():
    [step] = analyze_extraction(REFERENCE | {"total": 1, "seller": "Other"}, REFERENCE | {"date": None}).rows
    assert step.verdict is Verdict.IMPROVED
    assert [alert.tag for alert in step.alerts] == ["date"]


def test_a_stray_value_may_go_but_prose_that_the_reference_does_not_cover_may_not():
    prose = "The seller delivers to Lyon and Grenoble on Tuesdays, and takes back the empty pallets."
    [step] = analyze_extraction(REFERENCE | {"shelf": "Berlin, Med.", "terms": prose}, REFERENCE).rows
    assert [alert.tag for alert in step.alerts] == ["terms"]


def test_a_wrong_value_replaced_by_the_right_one_is_no_loss():
    misplaced = REFERENCE | {"seller": "Invoice number 2026 of the northern branch", "note": "Acme"}
    [step] = analyze_extraction(misplaced, REFERENCE).rows
    assert step.reference.mended == ["seller"]
    assert not step.alerts


def test_match_options_apply():
    [step] = analyze_extraction(
        REFERENCE, REFERENCE | {"total": 120.01}, match={"fields": {"total": {"tolerance": 0.05}}}
    ).rows
    assert not step.alerts


def test_a_reference_of_another_shape_gives_a_notice_and_no_zero(portal):
    report = analyze_extraction("A first text.", "A second text.")
    assert serialize_report(report)["reference"] is None
    assert "No version has any field" in portal.get(report.validation.get_absolute_url()).text


def test_numbers_alone_fail_the_gate_when_a_step_breaks_one(tmp_path):
    Project.objects.create(slug="sums", reference={"net": 100, "tax": 20})
    outputs = {"Read": {"net": 100, "tax": 20}, "Round": {"net": 100, "tax": 25}}
    rows = [{"project": "sums", "step": step, "output": output} for step, output in outputs.items()]
    (path := tmp_path / "sums.jsonl").write_text("\n".join(map(json.dumps, rows)))
    code, stdout, _ = run_command("validate", path, "--fail-on-degraded", "--json")
    assert code == 3
    assert json.loads(stdout)["steps"][0]["reference"] == {
        "f1": 0.5,
        "delta": -0.5,
        "broke": ["tax"],
        "mended": [],
    }


def test_numbers_alone_are_rejected_without_a_reference():
    with pytest.raises(InputError, match="give the project a reference"):
        analyze_extraction({"net": 100}, {"net": 101}, reference=None)


def test_a_workflow_runs_on_numbers_alone():
    workflow = WorkflowSpec(name="keep", steps=[{"type": "replace", "rules": [{"find": "a", "with": "b"}]}])
    project = ProjectSpec(slug="sums", content={"net": 100}, reference={"net": 100})
    run = run_queued_jobs(launch_run(plan_run(workflow, project, None, RunOptions()), None))
    assert run.status == Status.COMPLETED
    assert "agreement with the reference is 1.00" in build_headline(RunAnalysis(run))


def test_pages_and_exports_show_what_the_worker_stored(portal, monkeypatch):
    run = analyze_extraction(REFERENCE, REFERENCE | {"total": 210}).validation
    Project.objects.update(reference={"total": 210})
    monkeypatch.delattr(reference, "match_output")
    assert "The reference has “120”" in portal.get(run.get_absolute_url()).text
    [mismatch] = portal.get(reverse("version", args=[run.uuid, 1])).context["reference"].faults
    assert mismatch.produced == "210"
    assert "total (wrong)" in [row[7] for row in build_score_rows(RunAnalysis(Validation.objects.get()))[1]]
    assert "Agreement with the reference" in str(build_client_document(run))


def test_the_launch_page_says_what_counts_as_agreement(portal):
    project = Project.objects.create(slug="acme", content={"seller": "Acme"}, reference={"seller": "Acme"})
    steps = [{"name": "Rename", "type": "replace", "rules": [{"find": "Acme", "with": "Zenith"}]}]
    workflow = save_workflow(WorkflowSpec(name="rename", steps=steps))
    assert 'name="ignore"' in portal.get(reverse("launch")).text
    form = {"workflow": workflow.pk, "project": project.pk, "judge": "local", "preset": "standard"}
    portal.post(reverse("launch"), form | {"ignore": "seller", "quote": 0})
    assert Validation.objects.get().match == {"ignore": ["seller"]}


def test_a_study_reads_stored_runs_again_under_other_matching_options():
    analyze_extraction(DOCUMENT, REFERENCE, judge="local")
    runs = Validation.objects.all()
    assert not plan_stored_study(runs, RunOptions(judge="local")).runs
    assert plan_stored_study(runs, RunOptions(judge="local", match={"ignore": ["date"]})).runs


def test_a_study_pools_agreement_and_counts_a_run_that_fills_no_field(tmp_path):
    expected = {"seller": "Acme", "total": 120}
    outputs = [(expected, expected | {"total": 210})] * 7 + [({"error": "No answer"}, {"error": "No answer"})]
    rows = []
    for number, (first, second) in enumerate(outputs):
        slug = Project.objects.create(slug=f"invoice-{number}", reference=expected).slug
        rows.append({"project": slug, "step": "Extract", "input": DOCUMENT, "output": first})
        rows.append({"project": slug, "step": "Check", "output": second})
    (tmp_path / "runs.jsonl").write_text("\n".join(map(json.dumps, rows)))
    extract, check = json.loads(run_validate(tmp_path / "runs.jsonl", "--judge", "local", "--json"))["steps"]
    assert extract["reference"]["f1"] == 7 / 8
    assert check["reference"]["delta"] == -7 / 16
    assert check["verdict"] == "degraded"
    assert "0.44 (−0.44)" in run_validate(tmp_path / "runs.jsonl", "--judge", "local")


def test_a_study_reads_a_stored_run_again_once_its_project_has_a_reference():
    analyze_extraction(DOCUMENT, REFERENCE, reference=None, judge="local")
    Project.objects.update(reference=REFERENCE)
    [planned_run] = plan_stored_study(Validation.objects.all(), RunOptions(judge="local")).runs
    assert planned_run.validation.reference == REFERENCE
