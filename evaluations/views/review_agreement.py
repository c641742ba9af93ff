"""The pages of agreement, and of imported ratings."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from evaluations.models.review import Agreement, RatingImport
from evaluations.reviews.agreement import list_agreements, list_worst_disagreements
from evaluations.reviews.alert_marks import compute_alert_reliabilities
from evaluations.reviews.forms import RatingsForm
from evaluations.reviews.imports import ImportPlan, start_import
from evaluations.reviews.messages import describe_plan, describe_price, format_judge_name
from validations.access import get_manageable_job, get_request_user, member_required
from validations.billing.cost import compute_job_cost
from validations.models import Budget
from validations.views.jobs import confirm_and_delete
from validations.views.pagination import paginate


def show_agreements(request: HttpRequest) -> HttpResponse:
    agreements_by_judge: dict[str, list[Agreement]] = {}
    for agreement in list_agreements():
        agreements_by_judge.setdefault(format_judge_name(agreement), []).append(agreement)
    page = paginate(request, RatingImport.objects.order_by("-pk"))
    return render(
        request,
        "reviews/agreements.html",
        {"judges": agreements_by_judge, "page": page, "reliabilities": compute_alert_reliabilities()},
    )


def show_agreement(request: HttpRequest, pk: int) -> HttpResponse:
    agreement = get_object_or_404(Agreement, pk=pk)
    context = {"agreement": agreement, "worst": list_worst_disagreements(agreement)}
    return render(request, "reviews/agreement.html", context)


@member_required
def upload_ratings(request: HttpRequest) -> HttpResponse:
    form = RatingsForm(request.POST, request.FILES) if request.method == "POST" else RatingsForm()
    context = {"form": form} | (
        _build_preview_context(form.plan) if form.is_bound and not form.errors else {}
    )
    if "preview" in request.GET:
        return render(request, "reviews/import_preview.html", context)
    if not form.is_valid():
        if form.preview:
            messages.warning(request, _("Check what was read and its price, then choose the file again."))
        return render(request, "reviews/import.html", context)
    if job := start_import(form.plan, get_request_user(request)):
        return redirect(job)
    messages.info(request, _("These ratings were already imported."))
    return redirect("agreements")


def show_ratings(request: HttpRequest, uuid: UUID) -> HttpResponse:
    job = get_object_or_404(RatingImport, uuid=uuid)
    context = {
        "job": job,
        "counts": job.reviews.aggregate(ratings=Count("pk"), scored=Count("judge_score")),
        "errors": job.reviews.exclude(error="").values_list("error").annotate(count=Count("pk"))[:5],
        "cost": compute_job_cost(job),
        "agreements": Agreement.objects.filter(pk__in=job.get_agreement_ids()).order_by("pk"),
    }
    return render(request, "reviews/ratings.html", context)


@member_required
def delete_ratings(request: HttpRequest, uuid: UUID) -> HttpResponse:
    job = get_manageable_job(request, RatingImport, uuid)
    message = _("The ratings were deleted.")
    return confirm_and_delete(request, job, "reviews/delete_ratings.html", message, "agreements")


def _build_preview_context(plan: ImportPlan) -> dict[str, object]:
    return {
        "plan": plan,
        "summary": describe_plan(plan),
        "price": describe_price(plan),
        "budget": Budget.get_current().get_run_limit(RatingImport(budget=plan.budget)),
    }
