import csv
import html
import io
import re
import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.example import load_examples
from evaluations.campaigns.importing import WorkflowOutputs, import_outputs, import_references
from evaluations.campaigns.reports import findings
from evaluations.campaigns.reports.as_json import serialize_report
from evaluations.campaigns.reports.report import CampaignReport
from evaluations.models import Campaign
from tests.campaigns import HIGH_SCORES, LOW_SCORES, queue_campaign, run_campaign, store_scores
from tests.conftest import create_session_client
from tests.runs import run_queued_jobs
from validations.models import Project, Validation, Workflow
from validations.rendering.report import Audience
from validations.runs import retention

pytestmark = pytest.mark.django_db

NEXT_YEAR = timezone.now() + timedelta(days=365)


@pytest.fixture
def example():
    load_examples()
    return run_queued_jobs(Campaign.objects.get())


def get_page_text(client, url):
    return html.unescape(client.get(url).getvalue().decode())


def test_in_the_example_the_plain_mean_picks_the_wrong_workflow(example):
    report = CampaignAnalysis(example)
    assert sorted(line.coverage for line in report.leaderboard_rows) == [12, 21, 22, 24]
    assert (len(report.ranking.common_projects), report.winner) == (11, "example-two-pass")
    assert report.misleading_leader.workflow == "example-quick-rules"


def test_metrics_do_not_change_whatever_is_imported_edited_or_purged(example, api):
    before, frozen_entries = serialize_report(CampaignAnalysis(example)), example.entries.first().validation
    import_references({"example-invoice-01": {"total": -1}}, "golden.json")
    import_outputs([WorkflowOutputs("example-two-pass", {"example-invoice-02": {}}, "outputs.json")])
    Project.objects.filter(slug="example-invoice-03").update(slug="renamed")
    Project.objects.update(golden=False)
    Workflow.objects.filter(name="example-two-pass").update(name="renamed")
    assert retention.find_expired_runs(NEXT_YEAR).count() == retention.purge_expired_runs(NEXT_YEAR) == 1
    assert serialize_report(CampaignAnalysis(example.load_subclass_instance())) == before
    with pytest.raises(retention.ValidationHeldError, match="a campaign reads it"):
        retention.delete_validation(frozen_entries)


def test_imported_scores_are_frozen_too():
    store_scores(a=HIGH_SCORES, b=LOW_SCORES)
    campaign = queue_campaign("a", "b")
    store_scores(a=LOW_SCORES, b=HIGH_SCORES)
    assert run_queued_jobs(campaign).winner == "a"


@pytest.mark.django_db(transaction=True)
def test_a_purge_at_the_moment_of_creation_leaves_a_complete_campaign():
    slugs = [f"p{index}" for index in range(30)]
    import_references(dict.fromkeys(slugs, "x"), "golden.json")
    import_outputs([WorkflowOutputs("a", dict.fromkeys(slugs, "x"), "a.json")])
    Project.objects.update(golden=False)
    purge_thread = threading.Thread(
        target=lambda: (retention.purge_expired_runs(NEXT_YEAR), connection.close())
    )
    purge_thread.start()
    campaign = queue_campaign("a", projects=slugs)
    purge_thread.join()
    assert run_queued_jobs(campaign).common_count == campaign.holding.count() == Validation.objects.count()


def test_one_click_scores_the_same_versions_against_a_corrected_reference(example, portal):
    import_references({"example-invoice-01": {"total": -1}}, "golden.json")
    import_outputs([WorkflowOutputs("example-two-pass", {"example-invoice-02": {}}, "outputs.json")])
    portal.post(f"{example.get_absolute_url()}again/")
    old, new = (CampaignAnalysis(run_queued_jobs(campaign)) for campaign in Campaign.objects.order_by("pk"))
    assert old.leaderboard_rows[0].score == 1
    assert new.leaderboard_rows[0].score == pytest.approx(10 / 11)


def test_deleting_a_campaign_releases_what_it_read(example, portal, admin):
    assert portal.post(f"{example.get_absolute_url()}delete/").status_code == 403
    create_session_client(admin).post(f"{example.get_absolute_url()}delete/")
    Project.objects.update(golden=False)
    assert retention.purge_expired_runs(NEXT_YEAR) == 79


def test_the_fields_lead_to_expected_against_produced_and_to_the_validation(example, portal):
    url = f"{example.get_absolute_url()}fields/"
    mismatch_page = get_page_text(
        portal, url + re.search(r'href="(\?field=town[^"]+)"', get_page_text(portal, url))[1]
    )
    assert "Paris" in mismatch_page
    entry = get_page_text(portal, re.search(r'href="([^"]+/entries/\d+/)"', mismatch_page)[1])
    assert portal.get(re.search(r'href="(/validations/[^"]{30,})"', entry)[1]).status_code == 200


def test_full_coverage_names_no_winner_and_says_so_in_every_export(example, portal):
    url = example.get_absolute_url()
    assert "” wins" in get_page_text(portal, url)
    assert "” wins" not in get_page_text(portal, f"{url}?mode=full")
    report = portal.get(f"{url}export.json?mode=full").json()
    assert (report["comparable"], report["winner"], report["ranking"]) == (False, None, [])
    assert all(
        "not comparable" in row
        for row in get_page_text(portal, f"{url}export.csv?mode=full").splitlines()[1:]
    )
    assert (
        "not comparable"
        in CampaignReport(CampaignAnalysis(example, full_coverage=True))
        .build_document(Audience.CLIENT)
        .notice
    )


def test_the_csv_gives_each_mean_and_the_scores_behind_it(portal):
    store_scores(**{"=a": [0, 0.5, 1], "b": [0.25, 0.5]})
    url = run_campaign("=a", "b").campaign.get_absolute_url()
    rows = list(csv.reader(io.StringIO(get_page_text(portal, f"{url}export.csv?excel=fr")), delimiter=";"))
    assert rows[2][:5] == ["'=a", "", "0,25", "2", "3"]
    assert [row[2] for row in rows if row[0] == "'=a" and row[5] == "Common project"] == ["0", "0,5"]


@pytest.mark.parametrize(
    ("workflows", "told"),
    [
        ({"<b>a": HIGH_SCORES}, "only one workflow"),
        ({"<b>a": [1, None], "b": [None, 1]}, "There is no ranking"),
        ({"<b>a": [None], "b": [None]}, "There is no ranking"),
        ({"<b>a": [0], "b": [0]}, "only 1 project is common"),
        ({"<b>a": [0] * 6, "b": [0] * 6}, "of each other"),
        ({"<b>a": [1e14, 3e14] * 3, "b": [-1e-200, 0] * 3}, "common projects"),
    ],
)
def test_a_small_comparison_explains_itself_everywhere(portal, workflows, told):
    store_scores(**workflows)
    url = run_campaign(*workflows).campaign.get_absolute_url()
    page = portal.get(url).text
    assert told in page
    assert "<b>" not in page
    assert portal.get(f"{url}export.pdf").content.startswith(b"%PDF")
    suffixes = ("?mode=full", "export.csv", "export.json", "?page=9")
    assert {portal.get(url + suffix).status_code for suffix in suffixes} == {200}


def test_the_number_of_queries_does_not_grow_with_the_size(portal):
    def count_queries(criterion, projects, workflows):
        scores_by_workflow = {
            f"{criterion}{index}": [index, None, *range(projects)] for index in range(workflows)
        }
        ids = "".join(
            f"&workflows={workflow.pk}"
            for workflow in store_scores(criterion, **scores_by_workflow).workflows
        )
        pages = [
            run_campaign(*scores_by_workflow).campaign.get_absolute_url(),
            f"/campaigns/coverage/?{ids}",
            f"/campaigns/new/?{ids}",
        ]
        with CaptureQueriesContext(connection) as captured:
            assert {portal.get(url).status_code for url in [*pages, "/campaigns/"]} == {200}
        return len(captured)

    assert count_queries("small", 6, 2) == count_queries("large", 60, 9)


def test_match_options_that_name_no_field_of_a_reference_are_warned_of():
    content = {"p": {"total": 1, "lines": [{"sku": "x"}]}}
    import_references(content, "golden")
    import_outputs([WorkflowOutputs("a", content, "a")])
    fields = {"Totl": {"weight": 5}, "total": {"weight": 2}, "lines": {"key": "id"}}
    (warning,) = findings.list_warnings(
        run_campaign("a", match={"ignore": ["nope.*", "lines[*].sku"], "fields": fields})
    )
    assert "“nope.*”, “Totl”, “lines.id”." in warning
