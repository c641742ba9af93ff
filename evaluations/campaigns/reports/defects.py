"""Messages on the defects that a mean score does not show: gaps, omissions, harm and severe losses."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.regressions import (
    count_severe_losses,
    exceeds_tolerance,
    has_excess_omissions,
    has_excess_severe_losses,
)


def list_hidden_defects(analysis: CampaignAnalysis, name: str) -> Iterator[str]:
    """Yield the warnings for workflow `name`, each against the best workflow that does not have the defect."""
    ranking, total = analysis.ranking, len(analysis.ranking.common_projects)
    best_covered = max(analysis.leaderboard_rows, key=lambda row: row.coverage).workflow
    if analysis.has_excess_failures(name, best_covered):
        yield describe_gaps(analysis, name, best_covered) + " " + _("Its score says nothing of those.")
    other_workflows = [other for other in analysis.ordered_workflows if other != name]
    for other in other_workflows:
        if has_excess_omissions(ranking, name, other):
            sentence = _(
                "“%(name)s” leaves out more of its source than “%(other)s” on %(n)d of the %(total)d common projects."
            )
            yield sentence % {
                "name": name,
                "other": other,
                "n": len(ranking.find_omissions(name, other)),
                "total": total,
            }
            break
        if exceeds_tolerance(
            analysis.count_harmed_projects(name, other), analysis.count_harmed_projects(other, name), total
        ):
            yield describe_harm(analysis, name, other)
            break
    if more_stable := next(
        (other for other in other_workflows if has_excess_severe_losses(ranking, name, other)), None
    ):
        yield describe_severe_losses(analysis, name, more_stable)


def describe_gaps(analysis: CampaignAnalysis, name: str, baseline: str) -> str:
    sentence = _("“%(name)s” has no result on %(n)d of the %(total)d projects that “%(baseline)s” has.")
    counts = {
        "n": analysis.count_missing_results(name, baseline),
        "total": len(analysis.scoreboard.covered_projects[baseline]),
    }
    return sentence % (counts | {"name": name, "baseline": baseline})


def describe_harm(analysis: CampaignAnalysis, name: str, baseline: str) -> str:
    sentence = _(
        "“%(name)s” loses or damages more of its source than “%(baseline)s” on %(n)d of the %(total)d common projects."
    )
    counts = {
        "n": analysis.count_harmed_projects(name, baseline),
        "total": len(analysis.ranking.common_projects),
    }
    return sentence % (counts | {"name": name, "baseline": baseline})


def describe_severe_losses(analysis: CampaignAnalysis, name: str, baseline: str) -> str:
    sentence = _(
        "“%(name)s” is worse than “%(baseline)s” by over half of the score on %(n)d of the %(total)d common projects."
    )
    counts = {
        "n": count_severe_losses(analysis.ranking, name, baseline),
        "total": len(analysis.ranking.common_projects),
    }
    return sentence % (counts | {"name": name, "baseline": baseline})
