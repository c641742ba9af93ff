"""Views of the blind review queue, and of a review beside the judge's score. The portal and the admin share both."""

from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.exceptions import BadRequest, ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import get_language
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from evaluations.models.review import Review
from evaluations.reviews import queue
from evaluations.reviews.forms import ReviewForm, ReviewTargetForm
from validations.access import get_request_user, is_member
from validations.domain.errors import InputError
from validations.judging.rubrics import BUILT_IN_RUBRICS, Rubric
from validations.models import Criterion, Validation

FILTER_PARAMETERS = ("validation", "criterion")


@dataclass(frozen=True)
class ReviewSite:
    """The template, URL names and extra context with which the portal or the admin renders the queue."""

    template: str = "reviews/queue.html"
    queue_url: str = "reviews"
    review_url: str = "review"
    context: dict[str, Any] = field(default_factory=dict)


PORTAL_SITE = ReviewSite()


@never_cache
def show_queue(request: HttpRequest, site: ReviewSite = PORTAL_SITE) -> HttpResponse:
    if not is_member(request.user):
        return redirect("agreements")
    if request.method == "POST":
        return _save_review(request, site)
    return _render_review_form(
        request, site, _build_queue(request).get_next_item(request.GET.get("after", "")), ReviewForm()
    )


def show_review(request: HttpRequest, pk: int, site: ReviewSite = PORTAL_SITE) -> HttpResponse:
    review = get_object_or_404(
        Review.objects.select_related("agreement"), pk=pk, reviewer=get_request_user(request)
    )
    if request.method == "POST":
        queue.withdraw_review(review)
        messages.success(request, _("Your review was undone. Give the score that you meant."))
        # A prefix of `review.request` sorts just before it, so the queue shows the same text next.
        return redirect(_build_url(request, site.queue_url, after=review.request[:-1]))
    context = {"review": review, "subject": review.subject, "rubric": review.agreement.rubric}
    return _render_page(request, site, context | {"next_url": _build_url(request, site.queue_url)})


def _save_review(request: HttpRequest, site: ReviewSite) -> HttpResponse:
    target_form, form = ReviewTargetForm(request.POST), ReviewForm(request.POST)
    if not target_form.is_valid():
        raise BadRequest
    try:
        evaluation = queue.find_evaluation(**target_form.cleaned_data)
        if not form.is_valid():
            return _render_review_form(request, site, queue.build_blind_item(evaluation), form)
        review, is_new = queue.save_review(evaluation, get_request_user(request), **form.cleaned_data)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(site.queue_url)
    if not is_new and review.score != form.cleaned_data["score"]:
        messages.warning(request, _("You had already reviewed this text. Your first score stands."))
    return redirect(_build_url(request, site.review_url, review.pk))


def _render_review_form(
    request: HttpRequest, site: ReviewSite, blind_item: queue.BlindItem | None, form: ReviewForm
) -> HttpResponse:
    context: dict[str, Any] = {"form": form, "blind": blind_item, "scores": range(11)}
    if blind_item:
        skip_url = _build_url(request, site.queue_url, after=blind_item.request)
        context |= {"subject": blind_item.subject, "rubric": blind_item.rubric, "skip_url": skip_url}
    if latest_review := _build_queue(request).get_latest_review():
        context["latest_url"] = _build_url(request, site.review_url, latest_review.pk)
    return _render_page(request, site, context)


def _render_page(request: HttpRequest, site: ReviewSite, context: dict[str, Any]) -> HttpResponse:
    review_queue = _build_queue(request)
    queue_context = {
        "queue": review_queue,
        "queue_url": reverse(site.queue_url),
        "remaining": review_queue.count_remaining(),
        "criteria": _list_criterion_choices(review_queue.validation),
    }
    return render(request, site.template, site.context | queue_context | context)


def _build_queue(request: HttpRequest) -> queue.ReviewQueue:
    uuid = request.GET.get("validation")
    try:
        validation = get_object_or_404(Validation, uuid=uuid) if uuid else None
    except ValidationError:
        raise Http404 from None
    return queue.ReviewQueue(get_request_user(request), validation, request.GET.get("criterion", ""))


def _list_criterion_choices(validation: Validation | None) -> list[tuple[str, str]]:
    rubrics = map(Rubric.from_json, validation.rubrics) if validation else BUILT_IN_RUBRICS["en"].values()
    names = [(rubric.key, rubric.localize(get_language()).name) for rubric in rubrics]
    return names if validation else [*names, *Criterion.objects.values_list("key", "name")]


def _build_url(request: HttpRequest, url_name: str, *args: int, **extra_query: str) -> str:
    """Return the URL named `url_name`, with the queue's current filters and `extra_query` as its query string."""
    query = urlencode(
        {key: request.GET[key] for key in FILTER_PARAMETERS if request.GET.get(key)} | extra_query
    )
    return reverse(url_name, args=args) + (query and f"?{query}")
