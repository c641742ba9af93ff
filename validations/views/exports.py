"""The export view of a run, a study or a variant. A campaign's is separate, since it takes report options."""

from uuid import UUID

from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404

from validations.jobs.handler import get_handler
from validations.models import Job, Validation
from validations.rendering.exporters import build_export_response
from validations.runs import retention


def export_report(request: HttpRequest, uuid: UUID, extension: str, model: type[Job]) -> HttpResponseBase:
    job = get_object_or_404(model, uuid=uuid)
    if isinstance(job, Validation):
        retention.record_activity(job)
    if not (report := get_handler(job).build_report(job)):
        raise Http404
    return build_export_response(report, extension, request.GET)
