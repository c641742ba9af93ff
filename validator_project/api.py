"""The HTTP API: its authentication, its errors and its OpenAPI page."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.decorators import login_not_required, login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from ninja import NinjaAPI
from ninja.errors import HttpError, ValidationError
from ninja.openapi.docs import DocsBase
from ninja.parser import Parser
from ninja.renderers import JSONRenderer
from ninja.security import HttpBearer

from evaluations.api.campaigns import router as campaigns
from evaluations.api.studies import router as studies
from evaluations.api.variants import router as variants
from validations.access import is_member
from validations.api import list_router
from validations.api import router as validations
from validations.domain.errors import InputError
from validations.intake.files import read_json
from validations.intake.model_validation import format_validation_error
from validator_project.middleware import SAFE_METHODS
from validator_project.models import Token


class Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := Token.objects.authenticate_token(token):
            if request.method not in SAFE_METHODS and not is_member(user):
                raise HttpError(403, "A viewer can only read.")
            request.user = user
        return user


class ValidatingJsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return read_json(request.body, "body")


class UnicodeJsonRenderer(JSONRenderer):
    json_dumps_params = {"ensure_ascii": False}


class OfflineDocs(DocsBase):
    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        return render(request, "site/api.html", {"schema_url": self.get_openapi_url(api, kwargs)})


def token_or_login_required(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    @require_safe
    @wraps(view)
    def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponse:
        return (view if Bearer()(request) else login_required(view))(request, **kwargs)

    return guarded


api = NinjaAPI(
    title="Pipeline Validator",
    version="1",
    urls_namespace="api",
    auth=Bearer(),
    parser=ValidatingJsonParser(),
    renderer=UnicodeJsonRenderer(),
    docs=OfflineDocs(),
    docs_decorator=token_or_login_required,
)
api.add_router("/validation", validations)
api.add_router("", list_router)
api.add_router("/studies", studies)
api.add_router("/studies", variants)
api.add_router("", campaigns)


@api.exception_handler(InputError)
def refused(request: HttpRequest, error: InputError) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=400)


@api.exception_handler(HttpError)
def failed(request: HttpRequest, error: HttpError) -> HttpResponse:
    """Report the underlying InputError, since django-ninja hides why a body could not be parsed."""
    reported_error = error.__cause__ if isinstance(error.__cause__, InputError) else error
    return api.create_response(request, {"detail": str(reported_error)}, status=error.status_code)


@api.exception_handler(PermissionDenied)
def forbidden(request: HttpRequest, error: PermissionDenied) -> HttpResponse:
    return api.create_response(request, {"detail": "Only its owner or an admin may do this."}, status=403)


@api.exception_handler(ValidationError)
def malformed(request: HttpRequest, error: ValidationError) -> HttpResponse:
    details: Any = error.errors
    lines = [
        f"{'.'.join(map(str, detail['loc'][2:] or detail['loc'][-1:]))}: {format_validation_error(detail)}"
        for detail in details
    ]
    return refused(request, InputError("\n".join(lines)))


@api.exception_handler(OperationalError)
def unavailable(request: HttpRequest, error: OperationalError) -> HttpResponse:
    return api.create_response(request, {"detail": "The database cannot be used. Try again."}, status=503)


@csrf_exempt
def handle_unknown_route(request: HttpRequest, rest: str) -> HttpResponse:
    return api.create_response(request, {"detail": "Not Found"}, status=404)


urls: Any = api.urls
urls[0].append(path("<path:rest>", handle_unknown_route))
for route in urls[0]:
    login_not_required(route.callback)  # API routes authenticate by token, not by session
