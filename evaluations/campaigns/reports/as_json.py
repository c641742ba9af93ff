"""Coverage and a campaign's report as the JSON that `--json`, the API and the download share."""

from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.comparisons import PairedDifference, explain_paired_difference
from evaluations.campaigns.gap_options import GapOptions
from evaluations.campaigns.leaderboard import Leaderboard, LeaderboardRow
from evaluations.campaigns.leads import Lead
from evaluations.campaigns.reports import findings, messages
from evaluations.campaigns.reports.failures import list_gate_failures
from evaluations.models import Campaign
from validations.billing.cost import compute_job_cost
from validations.billing.quotes import serialize_price_range
from validations.reports.serializers import JsonObject, round_optional, serialize_cost, serialize_status

VERDICTS = {1: "better", 0: "unclear", -1: "worse"}
EXTRA_DECIMALS = 3
USD_DECIMALS = 10


def serialize_coverage(gap_options: GapOptions) -> JsonObject:
    coverage, estimate = gap_options.coverage, gap_options.missing_runs_estimate
    limiting_column = coverage.most_limiting_column
    return {
        "criterion": gap_options.selection.measure.key,
        "summary": " ".join(messages.describe_coverage(coverage)),
        "totalProjects": len(coverage.projects),
        "commonProjects": len(coverage.common_projects),
        "gaps": len(coverage.gaps),
        "outdated": dict(coverage.outdated_counts),
        "workflows": [
            {
                "workflow": column.name,
                "coverage": column.coverage,
                "commonWithout": column.common_count_without,
            }
            for column in coverage.columns
        ],
        "shrinksMost": limiting_column and limiting_column.name,
        "missingRuns": {
            "runs": len(gap_options.missing.plans),
            "underWay": len(gap_options.missing.in_progress),
            "calls": estimate.calls,
            **serialize_price_range(estimate),
        },
        **serialize_price_range(gap_options.accept_gaps_estimate, "judgingUsd"),
        **serialize_price_range(gap_options.run_missing_total_estimate, "usdWithMissingRuns"),
        "matrix": {
            slug: {
                coverage.names[workflow.pk]: coverage.get_result(workflow, project).state
                for workflow in coverage.workflows
            }
            for project, slug in coverage.projects.items()
        },
    }


def serialize_summary(campaign: Campaign) -> JsonObject:
    return {
        "uuid": str(campaign.uuid),
        "name": campaign.name,
        "timestamp": campaign.created_at.isoformat(),
        "status": campaign.status,
        "criterion": campaign.criterion,
        "lowerIsBetter": campaign.lower_is_better,
        "judge": campaign.judge or None,
        "totalProjects": campaign.project_count,
        "commonProjects": campaign.common_count,
        "winner": campaign.winner or None,
        "flag": campaign.flag or None,
    }


def serialize_report(analysis: CampaignAnalysis) -> JsonObject:
    campaign, ranking, accepted_at = analysis.campaign, analysis.ranking, analysis.campaign.gaps_accepted_at
    baseline = analysis.baseline if analysis.is_ready and not analysis.full_coverage else None
    decimals = analysis.decimals + EXTRA_DECIMALS
    rows = [
        _serialize_row(analysis, row) | analysis.scoreboard.build_workflow_json(row.workflow, decimals)
        for row in analysis.leaderboard_rows
    ]
    return serialize_summary(campaign) | {
        **serialize_status(campaign),
        "mode": "full" if analysis.full_coverage else "common",
        "comparable": not analysis.full_coverage,
        "commonProjects": len(ranking.common_projects) if analysis.is_ready else None,
        "winner": analysis.winner,
        "headline": findings.build_headline(analysis),
        "outlook": findings.build_outlook(analysis),
        "lead": _serialize_lead(analysis.lead),
        "tiedWithin": round_optional(analysis.overall_leaderboard.margins.tie_width, decimals)
        if analysis.is_ranked
        else None,
        "margin": analysis.margin,
        "cheapest": analysis.overall_leaderboard.cheapest,
        "cheapestOnAverage": _is_cheapest_on_average(analysis, analysis.overall_leaderboard),
        "moreProjectsNeeded": None if analysis.full_coverage else ranking.additional_projects_needed,
        "scope": messages.describe_scope(analysis),
        "warnings": findings.list_warnings(analysis),
        "fullCoverageNote": str(messages.NOT_COMPARABLE),
        "unscored": analysis.scoreboard.unscored_count,
        "gateFailures": list_gate_failures(analysis, baseline) if baseline else None,
        "gapsAccepted": accepted_at
        and {"by": campaign.gaps_accepted_by or None, "at": accepted_at.isoformat()},
        "weights": None,
        "match": None,
        "ranking": rows if analysis.is_ranked else [],
        "workflows": [
            {key: row[key] for key in ("workflow", "coverage", "fullCoverageScore")}
            for row in (rows if analysis.is_ready else [])
        ],
        "headToHead": [
            _serialize_paired_difference(analysis, comparison)
            for comparison in analysis.get_paired_differences(analysis.against)
        ],
        "by": analysis.slice_label or None,
        "slices": [
            _serialize_slice(analysis, value, leaderboard) for value, leaderboard in analysis.slices.items()
        ],
        "earlier": str(campaign.earlier.uuid) if campaign.earlier else None,
        "later": [str(uuid) for uuid in campaign.later.order_by("pk").values_list("uuid", flat=True)],
        "fields": {},
        **analysis.scoreboard.build_report_json(analysis.ordered_workflows, ranking.common_projects),
        "cost": serialize_cost(compute_job_cost(campaign)),
    }


def _serialize_row(analysis: CampaignAnalysis, row: LeaderboardRow) -> JsonObject:
    standing, decimals = row.standing, analysis.decimals + EXTRA_DECIMALS
    return {
        "workflow": row.workflow,
        "rank": standing and standing.rank,
        "score": standing and round_optional(standing.score, decimals),
        "tiedWithBest": standing and standing.tied_with_best,
        "coverage": row.coverage,
        "fullCoverageScore": round_optional(row.full_score, decimals),
        "usd": round_optional(row.expense.usd, USD_DECIMALS),
        "seconds": round_optional(row.expense.seconds, 3),
        "medianSeconds": round_optional(row.expense.median_seconds, 3),
        "p95Seconds": round_optional(row.expense.p95_seconds, 3),
        "unbeaten": row.is_pareto_optimal,
        "alerts": row.alerts.total if row.alerts else None,
        "alertsByKind": dict(row.alerts.kinds) if row.alerts else None,
    }


def _serialize_lead(lead: Lead | None) -> JsonObject | None:
    if not lead:
        return None
    return {
        "onMostProjects": lead.on_most_projects,
        "onAverage": lead.on_average,
        "failureScore": lead.failure_score,
        "erasedByFailureRate": round_optional(lead.break_even_failure_rate, 4),
        "ruledOutFailureRate": round_optional(lead.max_unobserved_failure_rate, 4),
    }


def _is_cheapest_on_average(analysis: CampaignAnalysis, leaderboard: Leaderboard) -> bool | None:
    lead = analysis.compute_cheapest_lead(leaderboard)
    return lead.on_average if lead else None


def _serialize_slice(analysis: CampaignAnalysis, value: str | None, leaderboard: Leaderboard) -> JsonObject:
    return {
        "value": value,
        "totalProjects": len(leaderboard.projects),
        "commonProjects": len(leaderboard.ranking.common_projects),
        "winner": leaderboard.ranking.winner,
        "lead": _serialize_lead(analysis.compute_lead(leaderboard)),
        "cheapest": leaderboard.cheapest,
        "cheapestOnAverage": _is_cheapest_on_average(analysis, leaderboard),
        "leaderChanges": analysis.has_different_leader(leaderboard),
        "ranking": [_serialize_row(analysis, row) for row in leaderboard.rows if row.standing],
    }


def _serialize_paired_difference(analysis: CampaignAnalysis, comparison: PairedDifference) -> JsonObject:
    difference, decimals = comparison.difference, analysis.decimals + EXTRA_DECIMALS
    return {
        "workflow": comparison.workflow,
        "against": comparison.against,
        "verdict": VERDICTS[comparison.verdict],
        "onlyBySayingLess": comparison.leads_only_by_omission,
        "lacks": analysis.count_missing_results(comparison.workflow, comparison.against),
        "delta": round_optional(difference.delta, decimals),
        "low": round_optional(difference.low, decimals),
        "high": round_optional(difference.high, decimals),
        "wins": difference.wins,
        "ties": difference.ties,
        "losses": difference.losses,
        "mixed": comparison.is_mixed,
        "largeWins": comparison.large_wins,
        "largeLosses": comparison.large_losses,
        "note": explain_paired_difference(comparison) or None,
    }
