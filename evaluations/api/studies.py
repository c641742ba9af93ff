"""The API of studies."""

from functools import partial
from itertools import starmap
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Router, Status
from pydantic import ConfigDict

from evaluations.models import Study
from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.launch import StudyPlan
from evaluations.studies.plan import StudyOptions
from evaluations.studies.reports.alerts import list_alerts
from evaluations.studies.reports.report import StudyReport
from evaluations.studies.reports.serializers import (
    serialize_study,
    serialize_study_alert,
    serialize_study_summary,
)
from evaluations.studies.selection import RunSelection
from evaluations.studies.sources import plan_study_from_source
from validations.api import PageNumber, export_report, serialize_page
from validations.api.jobs import Accepted, accept_plan, add_control_routes
from validations.billing.quotes import serialize_estimate
from validations.catalog.workflows import get_replacement_notice
from validations.domain.edits.alerts import AlertKind
from validations.domain.errors import InputError
from validations.intake.recorded import RecordedRun, build_recorded_run, parse_runs_from_rows
from validations.intake.recorded.run_loaders import RunLoader, collect_runs
from validations.models import StoredAlert
from validations.rendering.exporters import Extension
from validations.reports.serializers import JsonObject
from validations.runs.sources import RunSource

router = Router(tags=["studies"])


class StudyRequest(StudyOptions, RunSelection):
    """One of these:

    - `workflow` and `projects`, as names or objects;
    - `runs`, each a recorded run's `versions` and `config`;
    - `rows`, those of a JSON Lines file, as a list or as its text;
    - `validations`, the UUIDs of stored runs;
    - `workflow` and `"stored": true`, for its latest stored run on each project, or on each of `projects`;
    - `workflow` with `latest`, `since` or `until`, for that many stored runs, or those between two days.
    """

    model_config = ConfigDict(defer_build=False)

    workflow: Any = None
    projects: list[Any] | None = None
    personality: Any = None
    runs: list[dict[str, Any]] | None = None
    rows: list[Any] | str | None = None
    validations: list[UUID] | None = None
    stored: bool = False

    def build_plan(self) -> StudyPlan:
        readers = {
            "runs": partial(collect_runs, starmap(_build_run_loader, enumerate(self.runs or ()))),
            "rows": partial(parse_runs_from_rows, self.rows or []),
        }
        source = RunSource(
            usage_error=(
                "Give “workflow” with “projects” or “stored”, or else one of “runs”, “rows” and “validations”."
            ),
            workflow=self.workflow or None,
            projects=self.projects or (),
            personality=self.personality,
            recorded=[reader for name, reader in readers.items() if getattr(self, name)],
            uuids=self.validations or (),
            is_stored=self.stored or not self.is_default,
        )
        return plan_study_from_source(source, self, self)


def _build_run_loader(index: int, run: dict[str, Any]) -> RunLoader:
    def load_run() -> RecordedRun:
        if not isinstance(run.get("versions"), dict):
            raise InputError(f"runs[{index}]: give its “versions”, as an object.")
        try:
            return build_recorded_run(run["versions"], run.get("config"))
        except InputError as error:
            raise InputError(f"runs[{index}]: {error}") from None

    return load_run


def _get_study(uuid: UUID) -> Study:
    return get_object_or_404(Study.objects.select_related("workflow"), uuid=uuid)


@router.post("", response={202: Accepted}, exclude_none=True)
def create_study(request: HttpRequest, body: StudyRequest) -> Status[Accepted]:
    """Queue a study. Requests with the same body and `Idempotency-Key` header create only one."""
    plan = body.build_plan()
    return accept_plan(request, plan, [get_replacement_notice(plan.workflow)])


@router.post("/estimate")
def estimate_study(request: HttpRequest, body: StudyRequest) -> JsonObject:
    """Return the estimated edits, calls and cost of creating a study with the same body."""
    plan = body.build_plan()
    return serialize_estimate(plan.estimate) | {"projects": len(plan.projects)}


@router.get("")
def list_studies(request: HttpRequest, workflow: str = "", page: PageNumber = 1) -> JsonObject:
    """List studies, newest first. `workflow` is a name, and matches all its revisions."""
    studies = Study.objects.for_lists()
    if workflow:
        studies = studies.filter(workflow__name=workflow)
    return serialize_page(
        studies, page, lambda study: serialize_study_summary(study) | {"toFix": study.to_fix}
    )


@router.get("/{uuid:uuid}")
def read_study(request: HttpRequest, uuid: UUID) -> JsonObject:
    """Return the study's progress, and its report once it has ended."""
    return serialize_study(StudyAnalysis(_get_study(uuid)))


@router.get("/{uuid:uuid}/alerts")
def list_study_alerts(
    request: HttpRequest,
    uuid: UUID,
    step: str = "",
    kind: AlertKind | None = None,
    status: StoredAlert.Status | None = None,
    project: str = "",
    survives: bool = False,
) -> JsonObject:
    """List the alerts that match every filter. Alerts marked wrong appear only with `status=dismissed`."""
    report = StudyAnalysis(_get_study(uuid))
    alerts = list_alerts(
        report, step=step, kind=kind or "", status=status or "", project=project, survives=survives
    )
    return {"items": list(map(serialize_study_alert, alerts)), "count": len(alerts)}


@router.get("/{uuid:uuid}/export/{extension}")
def export_study(
    request: HttpRequest, uuid: UUID, extension: Extension, excel: str | None = None
) -> HttpResponseBase:
    """Download the report, or return 409 if the study has not ended."""
    return export_report(request, StudyReport(_get_study(uuid)), extension)


add_control_routes(router, Study, "/{uuid:uuid}", module=__name__, name_suffix="_study")
