"""The schemas and routes that the API of every kind of job shares."""

from collections.abc import Callable, Iterable, Mapping
from inspect import Parameter, Signature, signature
from typing import Any
from uuid import NAMESPACE_URL, UUID, uuid5

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Router, Schema, Status
from ninja.errors import HttpError

from validations.access import get_manageable_job, get_request_user
from validations.domain.digest import compute_digest
from validations.intake.model_validation import validate_model
from validations.jobs import control
from validations.jobs.plan import LaunchPlan
from validations.models import Job
from validations.reports.serializers import JsonObject, serialize_status
from validations.runs.plan import RunOptions
from validations.runs.retention import ValidationHeldError


class ResumeRequest(Schema):
    budget: float | None = None


class Accepted(Schema):
    uuid: UUID
    notice: str | None = None


class Progress(Schema):
    status: str
    phase: str
    done: int
    total: int
    percent: int
    message: str
    flag: str | None


def read_idempotency_key(request: HttpRequest) -> UUID | None:
    """Derive a UUID from the user, path, `Idempotency-Key` header and body, or return None without that header."""
    key = request.headers.get("Idempotency-Key")
    return (
        uuid5(NAMESPACE_URL, compute_digest(request.user.pk, request.path, key, request.body))
        if key
        else None
    )


def accept_plan(request: HttpRequest, plan: LaunchPlan[Any], notices: Iterable[str] = ()) -> Status[Accepted]:
    """Create the job of `plan` once for each `Idempotency-Key`, and return 202 with the non-empty `notices`."""
    job = plan.create_job(get_request_user(request), read_idempotency_key(request))
    return Status(202, Accepted(uuid=job.uuid, notice=" ".join(filter(None, notices)) or None))


def add_control_routes[JobType: Job](
    router: Router,
    model: type[JobType],
    job_path: str,
    *,
    module: str,
    name_suffix: str = "",
    action_path: str = "{job_path}/{action}",
    parent_lookups: Mapping[str, str] = {},
    delete_job: Callable[[JobType], None] = control.delete_job,
) -> None:
    """Add the cancel, resume and delete routes of `model` to `router`.

    `job_path` has a `uuid` parameter. `parent_lookups` maps each other parameter to its field lookup.
    An operation's ID is `module`, its action and `name_suffix`.
    """

    lookups = {**parent_lookups, "uuid": "uuid"}

    def get_managed_job(request: HttpRequest, path: dict[str, UUID]) -> JobType:
        filters = {lookups[name]: value for name, value in path.items()}
        return get_manageable_job(request, model, get_object_or_404(model, **filters).uuid)

    def cancel_managed_job(request: HttpRequest, **path: UUID) -> JsonObject:
        """Cancel the job, and the runs that it launched."""
        control.cancel_job(job := get_managed_job(request, path))
        return serialize_status(get_object_or_404(model, pk=job.pk))

    def resume_managed_job(
        request: HttpRequest, body: ResumeRequest | None = None, **path: UUID
    ) -> JsonObject:
        """Run the remaining work, including failed runs and unscored cells, under a new `budget` if given."""
        budget = validate_model(RunOptions, {"budget": body and body.budget}, "body").budget
        control.resume_job(job := get_managed_job(request, path), budget=budget)
        return serialize_status(get_object_or_404(model, pk=job.pk))

    def delete_managed_job(request: HttpRequest, **path: UUID) -> Status[None]:
        """Delete the job. Its runs stay until the purge. A held or reviewed validation returns 409."""
        try:
            delete_job(get_managed_job(request, path))
        except ValidationHeldError as error:
            raise HttpError(409, str(error)) from None
        return Status(204, None)

    views: dict[str, Any] = {
        "cancel": cancel_managed_job,
        "resume": resume_managed_job,
        "delete": delete_managed_job,
    }
    for action, view in views.items():
        view.__module__, view.__name__ = module, action + name_suffix
        view.__signature__ = _build_signature(view, lookups)
        if view is delete_managed_job:
            router.delete(job_path, response={204: None})(view)
        else:
            router.post(action_path.format(job_path=job_path, action=action), response=Progress)(view)


def _build_signature(view: Callable[..., Any], path_names: Iterable[str]) -> Signature:
    """Return the signature of `view` with `**path` replaced by `path_names`, from which django-ninja parses."""
    request, *other_parameters, _path = signature(view).parameters.values()
    path_parameters = [Parameter(name, request.kind, annotation=UUID) for name in path_names]
    return Signature([request, *path_parameters, *other_parameters])
