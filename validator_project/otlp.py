"""`POST /v1/traces`: OpenTelemetry's protocol over HTTP, behind an API token."""

import base64

from django.contrib.auth.decorators import login_not_required
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from validations.access import is_member
from validations.intake.traces import otlp
from validations.traces.localized_messages import localize_message
from validations.traces.receiver import RATE_WINDOW, is_overloaded, record_rejection, store_spans
from validator_project.models import Token

SUPPORTED_ENCODINGS = ("", "identity", "gzip")


class RequestRejected(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@login_not_required
@csrf_exempt
@require_POST
def receive_traces(request: HttpRequest) -> HttpResponse:
    content_type = otlp.PROTOBUF if request.content_type == otlp.PROTOBUF else otlp.JSON
    try:
        _validate_request(request)
        return _store_spans(request, content_type)
    except RequestRejected as error:
        return _build_error_response(content_type, error.status, str(error))
    except OperationalError:
        return _build_error_response(content_type, 503, "The database cannot be used. Try again.")


def _store_spans(request: HttpRequest, content_type: str) -> HttpResponse:
    gzipped = request.headers.get("Content-Encoding", "").lower() == "gzip"
    try:
        spans, rejected_count = otlp.read_spans(
            request.read(otlp.MAX_BODY_BYTES + 1), content_type, gzipped=gzipped
        )
    except otlp.RequestError as error:
        record_rejection(localize_message(error.get_message))
        raise RequestRejected(
            413 if isinstance(error, otlp.RequestTooLargeError) else 400, str(error)
        ) from None
    store_spans(spans)
    # OTLP asks for a success even if no span was read, with the reason as a warning.
    warning = otlp.INVALID_ID_MESSAGE if rejected_count else "" if spans else otlp.NO_SPAN_MESSAGE
    if not spans:
        record_rejection(localize_message(lambda: str(warning)))
    body = otlp.encode_success(content_type, rejected_count=rejected_count, warning=str(warning))
    return HttpResponse(body, content_type)


def _validate_request(request: HttpRequest) -> None:
    if not (user := Token.objects.authenticate_token(_read_token(request))):
        raise RequestRejected(401, "Send an API token, as “Authorization: Bearer TOKEN”.")
    if not is_member(user):
        raise RequestRejected(403, "A viewer can only read.")
    encoding = request.headers.get("Content-Encoding", "").lower()
    if request.content_type not in (otlp.PROTOBUF, otlp.JSON) or encoding not in SUPPORTED_ENCODINGS:
        raise RequestRejected(415, f"Send {otlp.PROTOBUF} or {otlp.JSON}, gzipped or not.")
    if is_overloaded():
        raise RequestRejected(
            429, "Spans come faster than they are read. Send fewer, with OTEL_TRACES_SAMPLER."
        )


def _read_token(request: HttpRequest) -> str:
    """Return the API token from a Bearer header, or from the Basic password, which Langfuse's SDK uses."""
    scheme, _space, credentials = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return credentials.strip() if scheme.lower() == "bearer" else ""
    try:
        return base64.b64decode(credentials).decode().partition(":")[2]
    except ValueError:
        return ""


def _build_error_response(content_type: str, status: int, message: str) -> HttpResponse:
    headers = {"Retry-After": str(RATE_WINDOW.seconds // 2)} if status in (429, 503) else {}
    return HttpResponse(
        otlp.encode_failure(content_type, message), content_type, status=status, headers=headers
    )
