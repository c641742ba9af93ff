"""Cost, latency, margins and slices, from an import to each export format."""

import csv
import io
import json

import pytest

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.importing import import_scores, parse_score_rows, read_scores
from evaluations.campaigns.ranking import SLICES_LEVEL
from evaluations.campaigns.reports import findings
from evaluations.campaigns.reports.as_json import serialize_report
from evaluations.campaigns.reports.report import CampaignReport
from evaluations.models import Campaign
from evaluations.reviews.sign_offs import create_sign_off
from tests.campaigns import (
    HIGH_SCORES,
    LOW_SCORES,
    post_json,
    run_campaign,
    run_compare_command,
    store_scores,
    write_scores,
)
from tests.campaigns.runs import RUN_MISSING, SLUGS, create_runnable_workflows
from tests.conftest import create_session_client
from tests.runs import judge_versions, run_queued_jobs
from validations.models import Project, Version, Workflow
from validations.rendering.document import Heading
from validations.rendering.labels import build_distinct_labels
from validations.rendering.report import Audience

pytestmark = pytest.mark.django_db

PROJECT_COUNT = 24


def generate_rows():
    """Yield score rows: `large` and `small` tie overall and each wins one document type; `poor` is the cheapest."""
    for index in range(PROJECT_COUNT):
        kind, base_score, noise = ("invoice", "letter")[index % 2], 0.6 + index / 100, (index % 3 - 1) / 500
        offset = 0.021 if kind == "invoice" else -0.02
        for name, score, usd, seconds in (
            ("large", base_score + offset + noise, 0.2, 10 + index),
            ("small", base_score, 0.002, 2),
            ("wasteful", base_score - 0.1, 0.3, 5),
            ("poor", base_score - 0.2 + noise, 0.00004, 1),
        ):
            yield {
                "project": f"p{index}",
                "workflow": name,
                "score": score,
                "cost": usd,
                "latency": seconds,
                "doc_type": kind,
            }


WORKFLOW_NAMES = ("large", "small", "wasteful", "poor")


def import_rows(table):
    import_scores(parse_score_rows(list(table), "scores"), "scores", criterion="f1")


@pytest.fixture
def campaign():
    import_rows(generate_rows())
    return run_campaign(*WORKFLOW_NAMES).campaign


def index_ranking_by_name(report):
    return {line["workflow"]: line for line in report["ranking"]}


def test_the_command_gives_cost_time_the_cheapest_and_slices(tmp_path):
    with (tmp_path / "s.csv").open("w") as file:
        writer = csv.DictWriter(file, next(generate_rows()))
        writer.writeheader()
        writer.writerows(generate_rows())
    report = run_compare_command("--scores", file.name, "--margin", 0.05, "--by", "doc_type", "--json")[1]
    lines = index_ranking_by_name(report)
    assert report["winner"] is None
    assert report["cheapest"] == "small"
    assert lines["poor"]["usd"] == 0.00004
    assert lines["large"]["medianSeconds"] == 21.5
    assert lines["large"]["p95Seconds"] == pytest.approx(31.85)
    assert [name for name, line in lines.items() if not line["unbeaten"]] == ["wasteful"]
    assert {project_slice["value"]: project_slice["winner"] for project_slice in report["slices"]} == {
        "invoice": "large",
        "letter": "small",
    }
    assert [project_slice["leaderChanges"] for project_slice in report["slices"]] == [False, True]
    stdout = run_compare_command("--workflows", *WORKFLOW_NAMES, "--margin", 0.05, "--by", "DOC_TYPE")[1]
    assert "The leader changes: “small” wins in “letter”." in stdout
    assert "is “small”, at $0.0020 a project" in stdout


def test_an_unknown_label_is_rejected_with_those_that_exist(campaign):
    code, _, error = run_compare_command("--workflows", *WORKFLOW_NAMES, "--by", "doctype")
    assert code == 2
    assert "doc_type" in error
    assert Campaign.objects.count() == 1


def test_a_tie_gives_its_width_and_no_impractical_number_of_projects(campaign):
    report = CampaignAnalysis(campaign)
    assert "These 2 are within 0.199 of each other" in " ".join(findings.build_outlook(report))
    assert report.ranking.additional_projects_needed is None


def test_costs_are_compared_on_the_same_projects_and_an_unknown_one_is_null(api):
    import_rows(
        {"project": f"p{index}", "workflow": name, "score": 0.5, "usd": usd}
        for index in range(8)
        for name, usd in (("a", 9 if index == 0 else 1), ("b", None if index == 0 else 2), ("silent", None))
    )
    report = api.get(f"/api/campaigns/{run_campaign('a', 'b', 'silent').campaign.uuid}?margin=0.1").json()
    assert {name: line["usd"] for name, line in index_ranking_by_name(report).items()} == {
        "a": 1,
        "b": 2,
        "silent": None,
    }
    assert report["cheapest"] == "a"
    assert "cost is unknown: “silent”" in " ".join(report["outlook"])
    assert "all known: 7 of 8" in " ".join(report["scope"])


def test_our_own_runs_give_the_cost_of_their_steps_without_the_judging(claude):
    create_runnable_workflows(b=[{"type": "rewrite", "prompt": "Polish."}])
    report = run_campaign("a", "b", projects=SLUGS, choice=RUN_MISSING)
    step_cost = sum(Version.objects.filter(type="rewrite").values_list("usd", flat=True))
    assert step_cost > 0
    assert report.overall_leaderboard.mean_costs == {"a": 0, "b": pytest.approx(step_cost / 2)}
    assert report.overall_leaderboard.expenses.duration_project_count == 2


def test_a_recorded_run_gives_its_cost_only_if_every_step_states_one():
    versions = {"v1.0": {"T0": "One"}, "v1.1": {"T0": "Two"}, "v1.2": {"T0": "Three"}}
    for name, costs in {
        "whole": (0.25, 0.5),
        "free": (0, 0),
        "half": (0.25, None),
        "silent": (None, None),
    }.items():
        steps = [{"name": "Step", "usd": usd, "duration": 2} for usd in costs]
        judge_versions(versions, config={"name": name, "project": "p0", "language": "en", "steps": steps})
    report = run_campaign("whole", "free", "half", "silent")
    assert report.overall_leaderboard.mean_costs == {"whole": 0.75, "free": 0}
    assert report.leaderboard_rows[0].expense.seconds == 4


def test_the_page_and_its_exports_follow_the_same_choices(campaign, portal):
    url, choices = campaign.get_absolute_url(), "?margin=0.05&by=doc_type&against=poor"
    page = portal.get(url + choices).text
    assert "Score against cost" in page
    assert "wins in “letter”" in page
    assert f"export.pdf{choices.replace('&', '&amp;')}" in page
    assert portal.get(f"{url}export.pdf{choices}").content.startswith(b"%PDF")
    blocks = (
        CampaignReport(CampaignAnalysis(campaign, against="poor", by="doc_type"))
        .build_document(Audience.CLIENT)
        .blocks
    )
    assert Heading("Head to head with “poor”") in blocks
    assert Heading("letter") in blocks
    table = csv.DictReader(
        io.StringIO(portal.get(f"{url}export.csv{choices}").getvalue().decode("utf-8-sig"))
    )
    means = {row["Slice"]: row for row in table if row["Workflow"] == "small" and not row["Project"]}
    assert means[""]["Cost in dollars"] == "0.002"
    assert means["letter"]["Standing"] == "Winner, Cheapest within the margin"


def test_the_admins_form_sets_the_margin_and_the_label(admin):
    import_rows(generate_rows())
    workflows = list(Workflow.objects.values_list("pk", flat=True))
    create_session_client(admin).post(
        "/admin/evaluations/campaign/add/", {"workflows": workflows, "margin": 0.05, "by": "doc_type"}
    )
    report = CampaignAnalysis(run_queued_jobs(Campaign.objects.get()))
    assert report.overall_leaderboard.cheapest == "small"
    assert list(report.slices) == ["invoice", "letter"]


def test_labels_are_frozen_and_projects_without_one_form_a_last_slice():
    store_scores(a=HIGH_SCORES, b=LOW_SCORES)
    Project.objects.filter(slug__in=["p0", "p1"]).update(sector="garden")
    campaign = run_campaign("a", "b", by="sector").campaign
    Project.objects.update(sector="other")
    assert {
        value: len(project_slice.projects)
        for value, project_slice in CampaignAnalysis(campaign).slices.items()
    } == {
        "garden": 2,
        None: 6,
    }


@pytest.mark.parametrize(
    "query", ["workflow=nobody", "against=nobody", "by=nothing", "margin=-1", "margin=nan"]
)
def test_the_portal_and_the_api_reject_the_same_choices(campaign, portal, api, query):
    url = campaign.get_absolute_url()
    assert {portal.get(f"{url}{page}?{query}").status_code for page in ("", "export.csv")} == {400}
    assert api.get(f"/api/campaigns/{campaign.uuid}?{query}").status_code in (400, 422)


def test_a_candidate_that_fails_where_the_baseline_succeeds_fails_ci(tmp_path, api):
    gate = ("--fail-if-worse-than", "main")
    table = write_scores(tmp_path / "s.csv", main=LOW_SCORES * 2, new=HIGH_SCORES)
    code, stdout, error = run_compare_command("--scores", table, "--accept-gaps", *gate)
    assert code == 3
    assert "“new” has no result on 8 of the 16 projects that “main” has." in error
    assert "Its score says nothing of those." in stdout
    assert api.get(f"/api/campaigns/{Campaign.objects.get().uuid}").json()["gateFailures"]
    assert run_compare_command("--scores", table, "--restrict", *gate)[0] == 0
    single_failure_table = write_scores(tmp_path / "t.csv", main=LOW_SCORES, new=HIGH_SCORES[:7])
    assert run_compare_command("--scores", single_failure_table, "--accept-gaps", *gate)[0] == 0


@pytest.mark.parametrize(
    ("a", "b", "claim"),
    [
        (
            [0.9, 0.91] * 6,
            [0.81] * 12,
            "ahead on most, but they are too few to show that it is better on average",
        ),
        ([0.9, 0.91] * 30, [0.81] * 60, "it is better on average, and ahead on most"),
        ([0.9] * 100, [0.9, 0.9, 0.2, 0.9, 0.3] * 20, "better on average, though not ahead on most"),
    ],
)
def test_the_headline_claims_only_what_the_projects_support(a, b, claim):
    store_scores(a=a, b=b)
    report = run_campaign("a", "b")
    assert report.winner == "a"
    assert claim in findings.build_headline(report)


def test_a_flag_is_included_in_each_output_of_the_campaign(campaign, admin, api, portal):
    create_sign_off(campaign, admin, decision="flagged", comment="Wrong references.")
    url = campaign.get_absolute_url()
    assert post_json(api, "campaigns", {"workflows": ["large"]}).status_code == 202
    assert [summary["flag"] for summary in api.get("/api/campaigns").json()["campaigns"]] == [
        None,
        "Wrong references.",
    ]
    assert json.loads(portal.get(f"{url}export.json").content)["flag"] == "Wrong references."
    assert b"Wrong references." in portal.get(f"{url}export.csv").getvalue()
    assert "Flagged" in portal.get("/campaigns/").text
    assert (
        "flagged"
        in CampaignReport(CampaignAnalysis(campaign.load_subclass_instance()))
        .build_document(Audience.CLIENT)
        .notice
    )


@pytest.mark.parametrize("pattern", ["{}-" + "x" * 60, "x" * 60 + "-{}", "x" * 60 + "-{}-" + "y" * 60])
def test_long_names_keep_the_part_that_differs(pattern):
    labels = build_distinct_labels([pattern.format(word) for word in ("small", "large")], 28)
    assert [word in label for word, label in zip(("small", "large"), labels.values(), strict=True)] == [
        True,
        True,
    ]
    assert max(map(len, labels.values())) <= 28


def test_a_winner_of_a_small_slice_is_not_said_to_be_better_on_average(campaign):
    report = serialize_report(CampaignAnalysis(campaign, by="doc_type"))
    lead = report["slices"][1]["lead"]
    assert lead["onAverage"] is False
    assert (1 - lead["ruledOutFailureRate"]) ** 12 == pytest.approx(SLICES_LEVEL / 2, abs=1e-4)
    assert "too few to show that the winner is better on average" in " ".join(report["outlook"])


def test_a_project_whose_language_nobody_gave_is_in_no_languages_slice():
    Project.objects.create(slug="written", keyword="composteur")
    languages = {"german": "de", "blank": "", "written": ""}
    import_rows(
        {"project": slug, "workflow": name, "score": 1, "language": language}
        for slug, language in languages.items()
        for name in "ab"
    )
    assert list(run_campaign("a", "b", by="language").slices) == ["de", "fr", None]


def test_the_exported_gaps_fill_the_matrix_when_projects_are_numbers(tmp_path):
    cells = [("007", "a"), ("1000", "a"), ("1000", "b")]
    import_rows({"project": project, "workflow": name, "score": 1} for project, name in cells)
    gaps = tmp_path / "gaps.csv"
    assert run_compare_command("--workflows", "a", "b", "--export-missing", gaps)[0] == 3
    import_scores(read_scores(gaps.read_bytes().rstrip() + b"1", "gaps.csv"), "gaps.csv", criterion="f1")
    assert run_compare_command("--workflows", "a", "b", "--json")[1]["commonProjects"] == 2


def test_the_cheapest_comes_with_the_failures_that_would_put_it_outside_a_narrow_margin(campaign):
    def get_outlook_text(margin):
        return " ".join(
            findings.build_outlook(
                CampaignAnalysis(campaign, visible_workflows=["large", "small"], margin=margin)
            )
        )

    assert "on 6.9% of projects would put it outside the margin" in get_outlook_text(0.05)  # 0.0495 / 0.715
    assert "outside the margin" not in get_outlook_text(0.2)


def test_an_empty_margin_clears_the_one_given_at_creation(portal):
    import_rows(generate_rows())
    url = run_campaign(*WORKFLOW_NAMES, margin=0.05).campaign.get_absolute_url()
    assert portal.get(f"{url}export.json").json()["margin"] == 0.05
    assert portal.get(f"{url}export.json?margin=").json()["margin"] is None
    assert "Cheapest within the margin" not in portal.get(f"{url}?margin=").text
