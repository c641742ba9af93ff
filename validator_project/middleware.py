"""Middleware: read-only access for viewers, error responses and HTMX redirects."""

import logging
from collections.abc import Callable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, HttpResponseRedirect
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect

from validations.access import is_member
from validations.intake.files import MAX_BYTES, MEGABYTE

logger = logging.getLogger(__name__)

SAFE_METHODS = ("GET", "HEAD", "OPTIONS")


class ReadOnlyViewerMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., Any], *arguments: Any) -> None:
        exempt = getattr(view, "open_to_viewers", False) or not getattr(view, "login_required", True)
        if request.method not in SAFE_METHODS and not exempt and not is_member(request.user):
            raise PermissionDenied


class ErrorResponseMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if "%00" in request.get_full_path():  # PostgreSQL rejects NUL, even in a query parameter
            return HttpResponseBadRequest(
                "An address cannot hold a NUL character.", content_type="text/plain"
            )
        length = request.META.get("CONTENT_LENGTH", "")
        if str(length).isdecimal() and int(length) > 2 * MAX_BYTES:
            message = _("the file is larger than %(limit)d MB. Split it into smaller files.")
            return HttpResponse(
                message % {"limit": MAX_BYTES // MEGABYTE}, "text/plain; charset=utf-8", status=413
            )
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, OperationalError):
            return None
        logger.error("The database cannot be used: %s", error)
        return HttpResponse(render_to_string("500.html", {"database": True}), status=503)


class HtmxRedirectMiddleware(MiddlewareMixin):
    """Turns a redirect into a client-side one, since HTMX would swap the target page into a fragment.

    See static/requests.js for the handling of the 401.
    """

    def process_response(self, request: Any, response: HttpResponse) -> HttpResponse:
        if not request.htmx or not isinstance(response, HttpResponseRedirect):
            return response
        if not request.user.is_authenticated:
            return HttpResponse(status=401)
        return HttpResponseClientRedirect(response.url)
