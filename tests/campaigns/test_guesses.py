"""No verdict depends on a guessed date order or decimal separator."""

import pytest

from evaluations.campaigns.importing import WorkflowOutputs, import_outputs, import_references
from evaluations.campaigns.reports import findings
from evaluations.campaigns.reports.as_json import serialize_report
from evaluations.campaigns.reports.failures import list_gate_failures
from evaluations.models import Campaign
from tests.campaigns import get_mean_scores, run_campaign
from tests.runs import run_queued_jobs

pytestmark = pytest.mark.django_db

DAYS = range(2, 13)
ISO_DATES = [f"2026-01-{day:02}" for day in DAYS]
DAY_FIRST = [f"{day:02}/01/2026" for day in DAYS]
MONTH_FIRST = [f"01/{day:02}/2026" for day in DAYS]
WRONG_DATES = ["2020-01-01"] * len(DAYS)


def run_reference_campaign(references, outputs, *, costs=None, **options):
    """Import and compare `outputs` against `references`: lists of documents, or of the values of one field."""

    def build_rows(values, key, **extra_fields):
        build_documents = [value if isinstance(value, dict) else {"x": value} for value in values]
        return [
            {"project": f"p{index}", key: entry, **extra_fields}
            for index, entry in enumerate(build_documents)
        ]

    import_references(build_rows(references, "reference", kind="letter"), "golden")
    import_outputs(
        [
            WorkflowOutputs(name, build_rows(entry, "output", usd=(costs or {}).get(name)), name)
            for name, entry in outputs.items()
        ]
    )
    return run_campaign(*outputs, **options)


@pytest.mark.parametrize(
    ("references", "guessed", "option", "choice"),
    [
        (ISO_DATES, DAY_FIRST, "dates", "day-first"),
        ([1000 * day + 500 for day in DAYS], [f"{day},500" for day in DAYS], "decimal", "."),
    ],
)
def test_a_winner_that_rests_on_a_guess_is_withheld_until_the_option_is_set(
    references, guessed, option, choice
):
    outputs = {"guessed": guessed, "wrong": WRONG_DATES}
    report = run_reference_campaign(references, outputs)
    assert get_mean_scores(report) == {"guessed": 1, "wrong": 0}
    assert report.winner is None
    assert report.campaign.winner == ""
    assert f'Set the match option "{option}"' in findings.build_headline(report)
    assert findings.build_headline(report).count("Set the match option") == 1
    assert [comparison.verdict for comparison in report.get_paired_differences("wrong")] == [0]
    assert run_reference_campaign(references, outputs, match={option: choice}).winner == "guessed"


def test_the_portal_can_set_the_option(portal):
    report = run_reference_campaign(ISO_DATES, {"guessed": DAY_FIRST, "wrong": WRONG_DATES})
    portal.post("/campaigns/new/", {"workflows": list(report.names), "dates": "day-first"})
    assert run_queued_jobs(Campaign.objects.latest("pk")).winner == "guessed"


def test_a_tie_that_the_other_interpretation_would_break_names_the_option():
    report = serialize_report(run_reference_campaign(ISO_DATES, {"plain": ISO_DATES, "guessed": DAY_FIRST}))
    assert "rests on a guess" in report["headline"]
    assert report["outlook"] == []
    assert report["moreProjectsNeeded"] is None


def test_two_sides_that_may_follow_opposite_conventions_give_no_winner():
    outputs = {"same": DAY_FIRST, "opposite": MONTH_FIRST}
    assert run_reference_campaign(DAY_FIRST, outputs).winner is None
    assert run_reference_campaign(DAY_FIRST, outputs, match={"dates": "day-first"}).winner == "same"


def test_a_winner_under_every_interpretation_stands():
    def build_documents(dates, name):
        return [{"date": date, "name": name} for date in dates]

    outputs = {"good": build_documents(DAY_FIRST, "Ada"), "poor": build_documents(DAY_FIRST, "Bob")}
    assert run_reference_campaign(build_documents(ISO_DATES, "Ada"), outputs).winner == "good"


@pytest.mark.parametrize(("references", "guessed"), [(ISO_DATES, MONTH_FIRST), (DAY_FIRST, MONTH_FIRST)])
def test_a_guess_that_pairs_whole_items_gives_no_winner(references, guessed):
    def build_documents(dates, town):
        return [
            {"rows": [{"date": date, "name": "Ada", "job": "baker", "town": town, "land": town}]}
            for date in dates
        ]

    outputs = {"guessed": build_documents(guessed, "Lyon"), "plain": build_documents(references, "Nice")}
    keyed_options = {"fields": {"rows": {"key": "date"}}}
    assert run_reference_campaign(
        build_documents(references, "Lyon"), outputs, match=keyed_options
    ).ranking.winner_sensitive_options == ["dates"]
    assert run_reference_campaign(
        build_documents(references, "Lyon"), outputs, match=keyed_options | {"dates": "day-first"}
    ).winner


def test_one_outlier_date_does_not_withhold_a_plain_winner():
    unambiguous_days = range(13, 32)
    references = [*ISO_DATES, *(f"2026-01-{day}" for day in unambiguous_days), "2026-02-20"]
    swapped = [*MONTH_FIRST, *(f"{day}/01/2026" for day in unambiguous_days), "02/20/2026"]
    assert run_reference_campaign(references, {"right": references, "swapped": swapped}).winner == "right"


def test_two_guesses_that_matter_only_together_are_both_named():
    def build_documents(dates, total):
        return [{"date": date, "total": total, "name": "Ada"} for date in dates]

    outputs = {"guessed": build_documents(DAY_FIRST, "1,500"), "wrong": build_documents(WRONG_DATES, 7)}
    report = run_reference_campaign(build_documents(ISO_DATES, 1500), outputs)
    assert report.ranking.winner_sensitive_options == ["dates", "decimal"]
    assert report.winner is None


def test_a_guess_of_an_deselected_workflow_withholds_nothing(api):
    report = run_reference_campaign(
        ISO_DATES, {"plain": ISO_DATES, "guessed": DAY_FIRST, "wrong": WRONG_DATES}
    )
    response = api.get(f"/api/campaigns/{report.campaign.uuid}?workflow=plain&workflow=wrong").json()
    assert response["winner"] == "plain"


def test_the_cheapest_is_withheld_alone_when_the_winner_stands():
    def build_documents(dates, name):
        return [{"date": date, "name": name, "town": "Lyon"} for date in dates]

    outputs = {"best": build_documents(ISO_DATES, "Ada"), "cheap": build_documents(DAY_FIRST, "Bob")}
    report = run_reference_campaign(
        build_documents(ISO_DATES, "Ada"), outputs, costs={"best": 1, "cheap": 0.1}, margin=0.5
    )
    assert report.winner == "best"
    assert report.overall_leaderboard.cheapest is None
    assert "The cheapest workflow is not named" in " ".join(findings.build_outlook(report))


def test_a_slice_withholds_its_verdict_too(portal):
    report = run_reference_campaign(ISO_DATES, {"guessed": DAY_FIRST, "wrong": WRONG_DATES}, by="kind")
    assert serialize_report(report)["slices"][0]["winner"] is None
    assert "In “letter”, a verdict is withheld" in portal.get(report.campaign.get_absolute_url()).text


def test_a_ci_does_not_pass_on_a_guess():
    [failure] = list_gate_failures(
        run_reference_campaign(ISO_DATES, {"main": ISO_DATES, "new": DAY_FIRST}), "main"
    )
    assert 'Set the match option "dates"' in failure
