"""A report explains each verdict that its metrics seem to contradict."""

import pytest

from evaluations.campaigns.execution import refresh_stored_winners
from evaluations.campaigns.reports.as_json import serialize_report
from evaluations.models import Campaign
from tests.campaigns import run_campaign, store_scores

pytestmark = pytest.mark.django_db


def build_report(**workflows):
    store_scores(**workflows)
    return run_campaign(*workflows)


def test_large_gains_and_large_losses_are_reported_as_mixed(portal):
    report = build_report(a=[0.9] * 8 + [0.3] * 8, b=[0.6] * 16)
    [comparison] = serialize_report(report)["headToHead"]
    assert (
        comparison["verdict"],
        comparison["mixed"],
        comparison["largeWins"],
        comparison["largeLosses"],
    ) == ("unclear", True, 8, 8)
    assert "on 8 projects and far behind on 8" in serialize_report(report)["headline"]
    assert "Mixed" in portal.get(report.campaign.get_absolute_url()).text


def test_small_noise_is_not_mixed():
    [comparison] = serialize_report(build_report(a=[0.61, 0.59] * 8, b=[0.6] * 16))["headToHead"]
    assert (comparison["mixed"], comparison["note"]) == (False, None)


def test_a_winner_whose_interval_includes_zero_comes_with_its_reason(portal):
    report = build_report(a=[0.51] * 11 + [1], b=[0.5] * 12)
    [comparison] = serialize_report(report)["headToHead"]
    assert report.winner == "a"
    assert comparison["low"] < 0 < comparison["high"]
    assert comparison["note"] in portal.get(report.campaign.get_absolute_url()).text


def test_no_verdict_beside_an_interval_that_excludes_zero_comes_with_its_reason():
    [comparison] = serialize_report(build_report(a=[0.9] * 8 + [0.49] * 4, b=[0.5] * 12))["headToHead"]
    assert (comparison["verdict"], comparison["high"] < 0) == ("unclear", True)
    assert "excludes zero" in comparison["note"]


def test_the_headline_says_when_the_mean_and_the_wins_disagree():
    report = serialize_report(build_report(a=[0.49] * 19 + [0.72], b=[0.5] * 20))
    assert "“a” has the best mean, but “b” is ahead on 19" in report["headline"]


def test_an_upgrade_withdraws_a_stored_winner_that_the_current_rules_deny():
    build_report(a=[0.9] * 8 + [0.49] * 4, b=[0.5] * 12)
    Campaign.objects.update(winner="a")
    refresh_stored_winners()
    assert Campaign.objects.get().winner == ""
