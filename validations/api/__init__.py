"""API routes for validations, and for the lists of workflows and projects."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal
from uuid import UUID

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Router, Status
from ninja.errors import HttpError
from pydantic import ConfigDict, Field

from validations.analysis.results import RunAnalysis
from validations.api.jobs import Accepted, Progress, accept_plan, add_control_routes
from validations.billing.quotes import serialize_estimate
from validations.catalog.workflows import get_replacement_notice
from validations.domain.content.tags import Kind
from validations.intake.recorded import RecordedRun, build_recorded_run, parse_runs_from_rows
from validations.models import Project, Validation, Workflow
from validations.rendering.exporters import Extension, build_export_response
from validations.rendering.report import Report
from validations.reports import serializers
from validations.reports.report import RunReport
from validations.reports.serializers import JsonObject
from validations.runs import retention
from validations.runs.launch import RunLaunchPlan
from validations.runs.plan import RunOptions, list_project_warnings
from validations.runs.sources import RunSource
from validations.sheets.personalities import get_stale_sync_notice

router = Router(tags=["validations"])
list_router = Router(tags=["lists"])

PAGE_SIZE = 25
PROJECT_FIELDS = ("slug", "keyword", "topic", "language", "sector", "golden", "labels")

PageNumber = Annotated[int, Field(ge=1)]


class RunRequest(RunOptions):
    """Either `workflow` and `project`, as names or objects, or a recorded run.

    A recorded run is `versions` with `config`, or `rows`: those of a JSON Lines file, as a list or as its text.
    """

    model_config = ConfigDict(defer_build=False)

    workflow: Any = None
    project: Any = None
    personality: Any = None
    versions: dict[str, Any] | None = None
    config: Any = None
    rows: list[Any] | str | None = None

    def build_plan(self) -> RunLaunchPlan:
        readers: dict[str, Callable[[], list[RecordedRun]]] = {
            "versions": lambda: [build_recorded_run(self.versions or {}, self.config)],
            "rows": partial(parse_runs_from_rows, self.rows or []),
        }
        source = RunSource(
            usage_error="Give either “versions”, or “rows”, or both “workflow” and “project”.",
            workflow=self.workflow,
            projects=[] if self.project is None else [self.project],
            personality=self.personality,
            recorded=[reader for name, reader in readers.items() if getattr(self, name) is not None],
        )
        return source.plan_single_run(self)


def export_report(request: HttpRequest, report: Report, extension: str) -> HttpResponseBase:
    """Return `report` as a download, or raise HttpError 409 if its job has no result yet."""
    if not report.is_exportable:
        raise HttpError(409, f"The {report.job._meta.model_name} has no result yet.")
    return build_export_response(report, extension, request.GET)


@router.post("/run", response={202: Accepted}, exclude_none=True)
def run(request: HttpRequest, body: RunRequest) -> Status[Accepted]:
    """Queue a validation. Requests with the same body and `Idempotency-Key` header create only one."""
    plan = body.build_plan()
    notices = [
        get_replacement_notice(plan.run.workflow),
        get_stale_sync_notice() if isinstance(body.personality, str) else "",
    ]
    return accept_plan(request, plan, notices + list_project_warnings([plan.run]))


@router.post("/estimate")
def estimate_run(request: HttpRequest, body: RunRequest) -> JsonObject:
    """Return the estimated cells, calls and cost of sending the same body to `run`."""
    plan = body.build_plan()
    return {**serialize_estimate(plan.estimate), "warnings": plan.get_warnings()}


@router.get("/status/{uuid:uuid}", response=Progress)
def status(request: HttpRequest, uuid: UUID) -> JsonObject:
    return serializers.serialize_status(get_object_or_404(Validation, uuid=uuid))


@router.get("/results/{uuid:uuid}", url_name="results")
def results(request: HttpRequest, uuid: UUID) -> JsonObject:
    """Return the report. It is partial while the run is unfinished."""
    retention.record_activity(validation := get_object_or_404(Validation, uuid=uuid))
    return serializers.serialize_report(RunAnalysis(validation))


@router.get("/{uuid:uuid}/export/{extension}")
def export_run(
    request: HttpRequest, uuid: UUID, extension: Extension, excel: str | None = None
) -> HttpResponseBase:
    """Download the report. It is partial while the run is unfinished."""
    retention.record_activity(validation := get_object_or_404(Validation, uuid=uuid))
    return export_report(request, RunReport(validation), extension)


@router.get("/samples/{uuid:uuid}")
def samples(request: HttpRequest, uuid: UUID) -> JsonObject:
    return serializers.serialize_samples(RunAnalysis(get_object_or_404(Validation, uuid=uuid)))


@router.get("/sample/{uuid:uuid}/{kind}/{int:index}")
def sample(request: HttpRequest, uuid: UUID, kind: Kind | Literal["page"], index: int) -> JsonObject:
    """Return one sample with its evaluations. `index` counts from 0 within `kind`."""
    report = RunAnalysis(get_object_or_404(Validation, uuid=uuid))
    if index >= len(rows := [row for row in report.samples if row.kind == kind]):
        raise Http404
    return serializers.serialize_sample(report, rows[index]) | {
        "evaluations": serializers.serialize_evaluations(report, rows[index])
    }


add_control_routes(
    router,
    Validation,
    "/{uuid:uuid}",
    module=__name__,
    action_path="/{action}{job_path}",
    delete_job=retention.delete_validation,
)


@list_router.get("/validations")
def validations(
    request: HttpRequest, workflow: str = "", project: str = "", page: PageNumber = 1
) -> JsonObject:
    """List validations, newest first. `workflow` is a name (all revisions) or `name@2`. `project` is a slug."""
    queryset = Validation.objects.judged().for_lists()
    if workflow:
        revisions = Workflow.objects.filter(name=workflow)
        if not revisions and (revision := Workflow.objects.named(workflow)):
            revisions = Workflow.objects.filter(pk=revision.pk)
        queryset = queryset.filter(workflow__in=revisions)
    if project:
        queryset = queryset.filter(project__slug=project)
    return serialize_page(queryset, page, _serialize_validation)


@list_router.get("/workflows")
def workflows(request: HttpRequest, page: PageNumber = 1) -> JsonObject:
    """List every revision, by name. An external workflow's `steps` is null."""
    return serialize_page(Workflow.objects.all(), page, _serialize_workflow)


@list_router.get("/projects")
def projects(request: HttpRequest, page: PageNumber = 1) -> JsonObject:
    """List projects by slug, without their content or reference."""
    return serialize_page(Project.objects.listed().values(*PROJECT_FIELDS), page, dict)


def serialize_page[Item](
    rows: QuerySet[Any, Item], page: int, serialize_item: Callable[[Item], JsonObject]
) -> JsonObject:
    """Return page number `page` of `rows`, serialized by `serialize_item`. A page past the last has no items."""
    paginator = Paginator(rows, PAGE_SIZE)
    page_rows = paginator.page(page).object_list if page <= paginator.num_pages else []
    return {
        "items": [serialize_item(row) for row in page_rows],
        "count": paginator.count,
        "page": page,
        "pages": paginator.num_pages,
    }


def _serialize_validation(validation: Validation) -> JsonObject:
    return {
        "uuid": validation.uuid,
        "workflow": validation.workflow.name,
        "revision": validation.workflow.revision,
        "project": validation.project.slug,
        "status": validation.status,
        "judge": validation.judge,
        "score": serializers.round_optional(validation.score),
        "flag": validation.flag or None,
        "timestamp": validation.created_at,
    }


def _serialize_workflow(workflow: Workflow) -> JsonObject:
    return {
        "name": workflow.name,
        "revision": workflow.revision,
        "label": workflow.label or None,
        "steps": workflow.steps,
    }
