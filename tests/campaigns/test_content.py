"""Source content that a workflow omits, and head-to-head judging of final versions."""

import pytest

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.reports import findings
from evaluations.campaigns.reports.as_json import serialize_report
from evaluations.campaigns.reports.failures import list_gate_failures
from tests.campaigns import get_mean_scores, read_hidden_fields, run_campaign, run_compare_command
from tests.campaigns.runs import SLUGS, create_recorded_run, create_runnable_workflows
from tests.runs import judge_versions, run_queued_jobs
from validations.domain.errors import InputError
from validations.models import Project, Status

pytestmark = pytest.mark.django_db

FIRST_SENTENCE = "A rain barrel stores the water that runs off the roof of house {n}."
OTHER_SENTENCES = (
    " A model of 200 litres costs about 45 euros and fills in one storm. Empty it before the first frost, "
    "because ice splits the seams. Keep the lid closed so that mosquitoes cannot breed inside."
)
QUALITY_ONLY = {"weights": dict.fromkeys(("concision", "seo", "repetition", "naturalness"), 0)}


def create_rewrite_runs(name, score, *, cut=False, may=(), usd=1):
    for index in range(6):
        source = FIRST_SENTENCE.format(n=index) + OTHER_SENTENCES
        final = f"{FIRST_SENTENCE.format(n=index) if cut else source} [[score={score}]]"
        steps = [{"name": "Rewrite", "may": list(may), "usd": usd}]
        config = {"name": name, "project": f"p{index}", "keyword": "barrel", "language": "en", "steps": steps}
        judge_versions(
            {"v1.0": {"MC0": source}, "v1.1": {"MC0": final}}, config=config, judge="local", preset="edits"
        )


def test_a_workflow_that_is_ahead_only_because_it_says_less_is_neither_winner_nor_cheapest(claude, portal):
    create_rewrite_runs("gutted", 9, cut=True, usd=0.1)
    create_rewrite_runs("whole", 7)
    report = run_campaign("gutted", "whole", margin=0.5, **QUALITY_ONLY)
    assert get_mean_scores(report) == {"gutted": 9, "whole": 7}
    assert report.winner is None
    assert report.campaign.winner == ""
    assert report.overall_leaderboard.cheapest is None
    assert "only where it leaves out part of its source" in findings.build_headline(report)
    truncated_line, complete_line = serialize_report(report)["ranking"]
    assert truncated_line["alertsByKind"]["lost"] >= 6
    assert complete_line["alerts"] == 0
    assert "Alerts against the source" in portal.get(report.campaign.get_absolute_url()).text


def test_a_declared_cut_raises_no_alert_and_still_earns_no_win(claude):
    create_rewrite_runs("summary", 9, cut=True, may=["shorten"])
    create_rewrite_runs("whole", 7)
    report = run_campaign("summary", "whole", **QUALITY_ONLY)
    assert report.leaderboard_rows[0].alerts.total == 0
    assert report.winner is None


@pytest.mark.parametrize(("may", "code"), [([], 3), (["shorten"], 0)])
def test_a_candidate_that_cuts_its_source_fails_ci_unless_it_says_that_it_may(claude, may, code):
    create_rewrite_runs("gutted", 9, cut=True, may=may)
    create_rewrite_runs("whole", 7)
    assert run_compare_command("--workflows", "gutted", "whole", "--fail-if-worse-than", "whole")[0] == code


def test_a_candidate_that_cuts_no_more_than_its_baseline_passes(claude):
    create_rewrite_runs("new", 7, cut=True)
    create_rewrite_runs("main", 7, cut=True)
    assert list_gate_failures(run_campaign("new", "main", **QUALITY_ONLY), "main") == []


def test_a_better_workflow_still_wins_against_one_that_cuts_as_much(claude):
    create_rewrite_runs("better", 9, cut=True)
    create_rewrite_runs("worse", 7, cut=True)
    assert run_campaign("better", "worse", **QUALITY_ONLY).winner == "better"


def create_title_runs(name, *scores):
    for index, score in enumerate(scores):
        create_recorded_run(
            name,
            {"T0": f"Rain barrels, part {index}, by {name} [[score={score}]]"},
            f"p{index}",
            judge="local",
        )


def test_head_to_head_reads_each_pair_in_both_orders_and_pays_once(claude):
    create_title_runs("a", *[8] * 6)
    create_title_runs("b", *[6] * 6)
    report = run_campaign("a", "b", criterion="pairs")
    assert get_mean_scores(report) == {"a": 1, "b": 0}
    assert report.winner == "a"
    assert report.lead.break_even_failure_rate == 0.5
    assert len(claude.requests) == 12
    assert run_compare_command("--workflows", "b", "a", "--criterion", "pairs", "--json")[1]["winner"] == "a"
    assert len(claude.requests) == 12


def test_deselecting_a_workflow_removes_its_pairs_from_the_scores(claude):
    for name, score in (("a", 8), ("b", 6), ("c", 4)):
        create_title_runs(name, score)
    campaign = run_campaign("a", "b", "c", criterion="pairs").campaign
    assert get_mean_scores(CampaignAnalysis(campaign)) == {"a": 1, "b": 0.5, "c": 0}
    assert get_mean_scores(CampaignAnalysis(campaign, visible_workflows=["b", "c"])) == {"b": 1, "c": 0}


def test_a_judge_that_always_prefers_the_first_text_decides_nothing(claude):
    claude.position_bias = 3
    create_title_runs("a", 7, 7)
    create_title_runs("b", 7, 7)
    assert get_mean_scores(run_campaign("a", "b", criterion="pairs")) == {"a": 0.5, "b": 0.5}


def test_a_pair_that_cannot_be_read_leaves_the_comparison(claude):
    create_title_runs("a", 8, 8)
    create_title_runs("b", 6, "6]] [[fault=too_long")
    report = run_campaign("a", "b", criterion="pairs")
    assert report.campaign.status == Status.PARTIAL
    assert len(report.ranking.common_projects) == 1
    assert report.scoreboard.unscored_count == 1
    assert [line.coverage for line in report.leaderboard_rows] == [2, 2]


def test_head_to_head_needs_two_workflows():
    create_title_runs("a", 8)
    with pytest.raises(InputError, match="2 to 6 workflows"):
        run_campaign("a", criterion="pairs")


def test_an_ab_test_head_to_head_is_priced_then_pays_only_for_its_pairs(claude, portal):
    workflows = [workflow.pk for workflow in create_runnable_workflows()]
    form = {
        "workflows": workflows,
        "projects": list(Project.objects.values_list("pk", flat=True)),
        "criterion": "pairs",
    }
    quote_fields = read_hidden_fields(portal.post("/campaigns/ab-test/?preview", form).text)
    assert float(quote_fields["quote_run"]) > 0
    url = portal.post("/campaigns/ab-test/", form | quote_fields | {"way": "run"}).url
    run_queued_jobs()
    assert len(claude.requests) == 2 * len(SLUGS)
    assert "only 2 projects are common" in portal.get(url).text
