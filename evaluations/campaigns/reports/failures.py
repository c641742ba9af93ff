"""The failure messages of a campaign's CI gate."""

from django.utils.translation import gettext as _

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.measures.matching import describe_disambiguation
from evaluations.campaigns.regressions import has_excess_severe_losses, has_regressed, is_worse
from evaluations.campaigns.reports.defects import describe_gaps, describe_harm, describe_severe_losses
from evaluations.campaigns.reports.findings import build_headline
from validations.rendering.numbers import format_signed


def list_gate_failures(analysis: CampaignAnalysis, baseline: str) -> list[str]:
    """Return the reasons why the gate on `baseline` fails. An undecidable comparison also fails."""
    failures = [
        describe_gaps(analysis, name, baseline)
        for name in analysis.ordered_workflows
        if analysis.has_excess_failures(name, baseline)
    ]
    if not analysis.ranking.is_decidable:
        return [build_headline(analysis), *failures]
    sentence = _("“%(name)s” is worse than “%(baseline)s”: %(delta)s. Projects lost: %(losses)d of %(n)d.")
    for comparison in analysis.get_paired_differences(baseline):
        if ambiguity := _describe_ambiguous_regression(analysis, comparison.workflow, baseline):
            failures.append(ambiguity)
        elif has_excess_severe_losses(analysis.ranking, comparison.workflow, baseline):
            failures.append(describe_severe_losses(analysis, comparison.workflow, baseline))
        elif is_worse(analysis.ranking, comparison.workflow, baseline):
            difference = comparison.difference
            values = {
                "delta": format_signed(difference.delta, analysis.decimals),
                "losses": difference.losses,
                "n": difference.count,
            }
            failures.append(sentence % (values | {"name": comparison.workflow, "baseline": baseline}))
        if analysis.has_excess_harm(comparison.workflow, baseline):
            failures.append(describe_harm(analysis, comparison.workflow, baseline))
    return failures


def _describe_ambiguous_regression(analysis: CampaignAnalysis, name: str, baseline: str) -> str:
    if not (
        options := analysis.ranking.find_sensitive_options(
            lambda ranking: has_regressed(ranking, name, baseline)
        )
    ):
        return ""
    sentence = _(
        "Whether “%(name)s” is worse than “%(baseline)s” rests on a guess at how dates or numbers are written."
    )
    return f"{sentence % {'name': name, 'baseline': baseline}} {describe_disambiguation(options)}"
