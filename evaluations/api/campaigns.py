"""The API of coverage and campaigns."""

from typing import Any, Literal
from uuid import UUID

from django.core.paginator import Paginator
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Query, Router, Schema, Status
from pydantic import AliasChoices, ConfigDict, Field

from evaluations.api.imports import router as imports
from evaluations.campaigns import gate, missing
from evaluations.campaigns.analysis import CampaignAnalysis
from evaluations.campaigns.gap_options import GapChoice, GapOptions
from evaluations.campaigns.measures import JUDGED, get_measure
from evaluations.campaigns.options import CampaignOptions, Margin
from evaluations.campaigns.reports.as_json import serialize_coverage, serialize_report, serialize_summary
from evaluations.campaigns.reports.report import CampaignReport
from evaluations.campaigns.selection import (
    Selection,
    build_coverage_selection,
    build_selection,
    find_projects,
    find_workflows,
)
from evaluations.models import Campaign
from validations.access import get_manageable_job, get_request_user
from validations.api import PAGE_SIZE, export_report
from validations.api.jobs import Accepted, Progress, accept_plan, add_control_routes, read_idempotency_key
from validations.billing.quotes import serialize_estimate
from validations.intake.files import check_json
from validations.rendering.downloads import build_streaming_download
from validations.rendering.exporters import Extension
from validations.reports.serializers import JsonObject, serialize_status

router = Router(tags=["campaigns"])
router.add_router("/import", imports)


class CampaignRequest(CampaignOptions):
    model_config = ConfigDict(defer_build=False)

    workflows: list[str]
    projects: list[str] = []
    accept_gaps: bool = Field(False, validation_alias=AliasChoices("accept_gaps", "acceptGaps"))
    restrict: bool = False
    run_missing: bool = Field(False, validation_alias=AliasChoices("run_missing", "runMissing"))

    def build_plan(self) -> gate.CampaignPlan:
        selection = build_selection(self, find_workflows(self.workflows), find_projects(self.projects))
        return gate.CampaignPlan(selection, GapChoice(self.accept_gaps, self.restrict, self.run_missing))


class CoverageQuery(Schema):
    workflow: list[str] = []
    project: list[str] = []
    criterion: str = ""
    personality: str = ""

    def to_selection(self) -> Selection:
        check_json(self.model_dump(), "query")
        workflows, projects = find_workflows(self.workflow), find_projects(self.project)
        selection = build_coverage_selection(
            self.criterion, workflows, projects, personality=self.personality
        )
        return selection or Selection(get_measure(self.criterion or JUDGED.key), CampaignOptions(), [], {})


class ReportQuery(Schema):
    workflow: list[str] = Field([], description="Compare only these.")
    mode: Literal["common", "full"] = "common"
    against: str = Field("", description="The baseline of `headToHead` and `gateFailures`.")
    margin: Margin | None = Field(None, description="Names the cheapest workflow within it of the best.")
    by: str | None = Field(None, description="A label of the projects, to break the ranking down by.")

    def build_analysis(self, uuid: UUID) -> CampaignAnalysis:
        campaign = get_object_or_404(Campaign, uuid=uuid)
        report_options = self.model_dump(include={"against", "margin", "by"})
        return CampaignAnalysis(
            campaign, visible_workflows=self.workflow, full_coverage=self.mode == "full", **report_options
        )


@router.get("/coverage")
def coverage(request: HttpRequest, query: Query[CoverageQuery]) -> JsonObject:
    """Return the matrix, the common projects and the price of the missing runs. `workflow` and `project` repeat."""
    return serialize_coverage(GapOptions(query.to_selection()))


@router.get("/coverage/missing/{extension}")
def missing_cells(
    request: HttpRequest, extension: Literal["jsonl", "csv"], query: Query[CoverageQuery]
) -> HttpResponseBase:
    """Download the gaps of imported workflows, for your own pipeline to run."""
    cells = missing.export_missing_cells(query.to_selection().compute_coverage(), extension)
    return build_streaming_download(cells, name="missing cells", extension=extension)


@router.get("/campaigns")
def campaigns(request: HttpRequest, page: int = 1) -> JsonObject:
    campaign_page = Paginator(Campaign.objects.for_lists(), PAGE_SIZE).get_page(page)
    pagination = {
        "count": campaign_page.paginator.count,
        "page": campaign_page.number,
        "pages": campaign_page.paginator.num_pages,
    }
    return pagination | {"campaigns": list(map(serialize_summary, campaign_page))}


@router.post("/campaigns", response={202: Accepted, 409: JsonObject})
def create(request: HttpRequest, body: CampaignRequest) -> Status[Any]:
    """Queue a campaign.

    With gaps, return 409 and the matrix, unless `accept_gaps`, `restrict` or `run_missing` resolves them.
    """
    plan = body.build_plan()
    try:
        return accept_plan(request, plan)
    except gate.CoverageGapError as error:
        return Status(409, {"detail": str(error)} | serialize_coverage(plan.gap_options))


@router.post("/campaigns/estimate")
def estimate_campaign(request: HttpRequest, body: CampaignRequest) -> JsonObject:
    """Return the estimated calls and cost of creating a campaign with the same body."""
    plan = body.build_plan()
    return {**serialize_estimate(plan.estimate), "warnings": plan.get_warnings()}


@router.get("/campaigns/{uuid:uuid}")
def results(request: HttpRequest, uuid: UUID, query: Query[ReportQuery]) -> JsonObject:
    """Return the status, and the ranking once the scoring has ended."""
    return serialize_report(query.build_analysis(uuid))


@router.get("/campaigns/{uuid:uuid}/export/{extension}")
def export(
    request: HttpRequest,
    uuid: UUID,
    extension: Extension,
    query: Query[ReportQuery],
    excel: Literal["en", "fr"] | None = None,
) -> HttpResponseBase:
    return export_report(request, CampaignReport(query.build_analysis(uuid)), extension)


@router.post("/campaigns/{uuid:uuid}/again", response={202: Accepted})
def score_again(request: HttpRequest, uuid: UUID) -> Status[Campaign]:
    """Queue a new campaign on the same versions, against the current references."""
    original_campaign = get_object_or_404(Campaign, uuid=uuid)
    return Status(
        202,
        gate.rescore_campaign(
            original_campaign, get_request_user(request), uuid=read_idempotency_key(request)
        ),
    )


@router.post("/campaigns/{uuid:uuid}/accept-gaps", response=Progress)
def accept_gaps(request: HttpRequest, uuid: UUID) -> JsonObject:
    """Resume a campaign that paused because some of its runs failed, without those runs."""
    gate.accept_stopped_runs(get_manageable_job(request, Campaign, uuid), get_request_user(request))
    return serialize_status(get_object_or_404(Campaign, uuid=uuid))


add_control_routes(router, Campaign, "/campaigns/{uuid:uuid}", module=__name__)
