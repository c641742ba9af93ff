"""Authorization. Viewers read, members also run and edit, and admins also manage other users' jobs."""

from collections.abc import Callable
from typing import Any, cast
from uuid import UUID

from django.contrib.auth.decorators import permission_required
from django.contrib.auth.models import AnonymousUser, User
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from validations.models import Job

RUN_PERMISSION, ADMIN_PERMISSION = "validations.add_validation", "validations.delete_validation"

member_required = permission_required(RUN_PERMISSION, raise_exception=True)
admin_required = permission_required(ADMIN_PERMISSION, raise_exception=True)


def get_request_user(request: HttpRequest) -> User:
    """Return `request.user` as a User. The middleware and the API reject anonymous requests before any view."""
    return cast(User, request.user)


def is_member(user: User | AnonymousUser) -> bool:
    return bool(user.has_perm(RUN_PERMISSION))


def is_admin(user: User | AnonymousUser) -> bool:
    return bool(user.has_perm(ADMIN_PERMISSION))


def is_owner_or_admin(user: User | AnonymousUser, owner_id: int | None) -> bool:
    """Return True if `user` is an admin, or is the member whose ID is `owner_id`."""
    return is_admin(user) or (is_member(user) and owner_id == user.pk)


def can_manage_job(user: User | AnonymousUser, job: Job) -> bool:
    """Return True if `user` can cancel, resume or delete `job`."""
    return is_owner_or_admin(user, job.owner_id)


def get_manageable_job[JobType: Job](request: HttpRequest, model: type[JobType], uuid: UUID) -> JobType:
    """Return the job with `uuid`. Raise Http404, or PermissionDenied if the request's user cannot manage it."""
    job = get_object_or_404(model, uuid=uuid)
    if not can_manage_job(request.user, job):
        raise PermissionDenied
    return job


def open_to_viewers[View: Callable[..., Any]](view: View) -> View:
    """Mark `view` as accepting write requests from viewers, which are otherwise rejected."""
    view.open_to_viewers = True  # type: ignore[attr-defined]
    return view
