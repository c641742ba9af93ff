"""The home page, the method page and the session check."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import get_language
from django.views.decorators.cache import never_cache

from validations.judging.rubrics import DEFAULT_ENGLISH_RUBRICS
from validations.models import Validation

RECENT_VALIDATION_COUNT = 8


def show_home(request: HttpRequest) -> HttpResponse:
    return render(
        request,
        "site/home.html",
        {
            "validations": Validation.objects.judged()
            .filter(parent=None)
            .for_lists()[:RECENT_VALIDATION_COUNT]
        },
    )


def show_method(request: HttpRequest) -> HttpResponse:
    return render(
        request,
        "site/method.html",
        {"rubrics": [rubric.localize(get_language()) for rubric in DEFAULT_ENGLISH_RUBRICS]},
    )


@never_cache
def check_session(request: HttpRequest) -> HttpResponse:
    """Answer 204. Without a session, the login middleware redirects first: see static/requests.js."""
    return HttpResponse(status=204)
