"""The API of variants. It cannot save a revision, which a user does in the portal."""

from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Router, Status
from pydantic import ConfigDict, Field

from evaluations.models import Study, Variant
from evaluations.studies.variants.analysis import VariantAnalysis
from evaluations.studies.variants.changes import VariantChange
from evaluations.studies.variants.launch import VariantPlan
from evaluations.studies.variants.plan import plan_comparison, plan_suggestion_trial, plan_variant
from evaluations.studies.variants.report import VariantReport, serialize_variant, serialize_variant_summary
from evaluations.studies.variants.suggestion import find_suggestion
from validations.api import PageNumber, export_report, serialize_page
from validations.api.jobs import Accepted, accept_plan, add_control_routes
from validations.billing.quotes import serialize_estimate
from validations.domain.errors import InputError
from validations.intake.model_validation import validate_model
from validations.rendering.exporters import Extension
from validations.reports.serializers import JsonObject

router = Router(tags=["variants"])


class VariantRequest(VariantChange):
    """`step` with one of `skip`, `prompt`, `model`, `after`, `before` and `suggest`; or `rival`, another study.

    `suggest` with `"trial": false` only writes the prompt. `suggestion`, that variant's UUID, then tries it,
    or the edited `prompt` beside it.
    """

    model_config = ConfigDict(defer_build=False)

    rival: UUID | None = None
    suggestion: UUID | None = None
    budget: float | None = Field(None, ge=0)

    def build_plan(self, study: Study) -> VariantPlan:
        if not self.rival:
            change = validate_model(
                VariantChange, self.model_dump(include=set(VariantChange.model_fields)), "body"
            )
            if self.suggestion:
                return plan_suggestion_trial(
                    find_suggestion(study, self.suggestion), change, budget=self.budget
                )
            return plan_variant(study, change, budget=self.budget)
        if self.step or self.kinds or self.suggestion or not self.trial:
            raise InputError("Give “step” with a change to it, or “rival” alone.")
        if not (rival := Study.objects.filter(uuid=self.rival).first()):
            raise InputError(f"rival: there is no study {self.rival}.")
        return plan_comparison(study, rival, budget=self.budget)


def _get_variant(study_uuid: UUID, uuid: UUID) -> Variant:
    return get_object_or_404(Variant, baseline__uuid=study_uuid, uuid=uuid)


@router.post("/{uuid:study}/variants", response={202: Accepted}, exclude_none=True)
def try_variant(request: HttpRequest, study: UUID, body: VariantRequest) -> Status[Accepted]:
    """Queue a variant. Requests with the same body and `Idempotency-Key` header create only one."""
    return accept_plan(request, body.build_plan(get_object_or_404(Study, uuid=study)))


@router.post("/{uuid:study}/variants/estimate")
def estimate_variant(request: HttpRequest, study: UUID, body: VariantRequest) -> JsonObject:
    """Return the estimated calls and cost of trying a variant with the same body."""
    plan = body.build_plan(get_object_or_404(Study, uuid=study))
    return serialize_estimate(plan.estimate) | {"projects": len(plan.trials)}


@router.get("/{uuid:study}/variants")
def list_variants(request: HttpRequest, study: UUID, page: PageNumber = 1) -> JsonObject:
    """List the study's variants, newest first."""
    return serialize_page(
        get_object_or_404(Study, uuid=study).variants.order_by("-pk"), page, serialize_variant_summary
    )


@router.get("/{uuid:study}/variants/{uuid:uuid}")
def read_variant(request: HttpRequest, study: UUID, uuid: UUID) -> JsonObject:
    """Return the variant's progress, and its report once it has ended."""
    return serialize_variant(VariantAnalysis(_get_variant(study, uuid)))


add_control_routes(
    router,
    Variant,
    "/{uuid:study}/variants/{uuid:uuid}",
    module=__name__,
    name_suffix="_variant",
    parent_lookups={"study": "baseline__uuid"},
)


@router.get("/{uuid:study}/variants/{uuid:uuid}/export/{extension}")
def export_variant(
    request: HttpRequest, study: UUID, uuid: UUID, extension: Extension, excel: str | None = None
) -> HttpResponseBase:
    """Download the report, or return 409 if the variant has no result yet."""
    return export_report(request, VariantReport(_get_variant(study, uuid)), extension)
