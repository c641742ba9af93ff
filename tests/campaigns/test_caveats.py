"""An import's warnings appear only in the campaigns that use its results."""

import pytest

from evaluations.campaigns.gate import rescore_campaign
from evaluations.campaigns.importing import import_scores, read_scores
from evaluations.campaigns.reports.findings import list_warnings
from evaluations.models import Import
from tests.campaigns import post_json, run_campaign
from validations.models import Project

pytestmark = pytest.mark.django_db

WIDE_CSV = "model,sums,dates,parameters\na,48,42,7\nb,49,58,70"


def get_warning_text(*names, **options):
    return " ".join(list_warnings(run_campaign(*names, **options)))


def import_csv(text):
    return import_scores(read_scores(text.encode(), "s.csv"), "s.csv", criterion="accuracy")


def post_outputs(api, workflow, rows):
    assert post_json(api, "import/outputs", {"workflow": workflow, "outputs": rows}).status_code == 200


@pytest.fixture
def references(api):
    post_json(api, "import/references", {"references": {"p": {"total": 1}, "q": None}})
    post_outputs(api, "a", {"p": {"total": 1}, "q": {"total": 2}})


def test_a_campaign_says_how_a_table_was_read_until_its_scores_are_replaced():
    import_csv(WIDE_CSV)
    assert "one column for each project: dates, parameters, sums" in get_warning_text("a", "b")
    import_csv("project,workflow,score\nsums,a,1\nsums,b,2")
    assert get_warning_text("a", "b", projects=["sums"]) == ""


def test_a_file_with_warnings_that_adds_nothing_leaves_no_record():
    import_csv(WIDE_CSV)
    import_csv(WIDE_CSV)
    assert Import.objects.count() == 1


@pytest.mark.usefixtures("references")
def test_a_warning_about_outputs_goes_with_their_workflow_until_they_are_replaced(api):
    post_outputs(api, "b", [{"project": "p", "total": 1, "latency": 3}])
    assert "“b” was imported with a warning. outputs: no row has “output”" in get_warning_text("a", "b")
    assert "no row has" not in get_warning_text("a")
    post_outputs(api, "b", {"p": {"total": 1}})
    assert "no row has" not in get_warning_text("a", "b")


@pytest.mark.usefixtures("references")
def test_a_null_reference_is_named_until_it_is_corrected():
    report = run_campaign("a")
    assert "These are null: q" in " ".join(list_warnings(report))
    assert "null" not in get_warning_text("a", projects=["p"])
    assert "These are null: q" in " ".join(rescore_campaign(report.campaign, None).import_warnings)
    Project.objects.filter(slug="q").update(reference={"total": 2})
    assert rescore_campaign(report.campaign, None).import_warnings == []


@pytest.mark.usefixtures("references")
def test_only_the_references_that_are_still_null_are_named(api):
    post_json(api, "import/references", {"references": {"p": None, "q": None}})
    post_json(api, "import/references", {"references": {"p": {"total": 1}, "q": None}})
    assert get_warning_text("a").count("These are null") == 1
    assert "These are null: q." in get_warning_text("a")


@pytest.mark.usefixtures("references")
def test_an_output_that_outlives_a_later_failure_is_counted(api):
    post_outputs(api, "a", {"p": None})
    assert "Some outputs of “a” (1 in all) count although a later import gave a failure" in get_warning_text(
        "a"
    )
    post_outputs(api, "a", {"p": {"total": 1}})
    assert "later import" not in get_warning_text("a")
