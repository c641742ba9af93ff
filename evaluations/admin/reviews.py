"""Blind review and sign-offs in the admin."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from evaluations.models.review import Review, SignOff
from evaluations.reviews.forms import SignOffForm
from evaluations.reviews.sign_offs import (
    create_sign_off,
    delete_sign_offs,
    get_signable_jobs,
    load_concrete_jobs,
)
from evaluations.views.review_queue import ReviewSite, show_queue, show_review
from validations.access import get_request_user, is_admin, is_member
from validations.admin.readonly import ReadOnlyMixin
from validations.admin.runs import ValidationAdmin
from validations.domain.errors import InputError
from validations.models import Job, Validation

MAX_JOB_CHOICES = 100


@admin.register(Review)
class ReviewAdmin(ReadOnlyMixin, admin.ModelAdmin[Review]):
    """Adding a review opens the blind queue. The list shows no text, so that reviews stay blind."""

    list_display = ["__str__", "agreement", "reviewer", "imported_by", "score", "judge_score", "created_at"]
    list_filter = ["agreement", ("reviewer", admin.RelatedOnlyFieldListFilter)]
    list_per_page = 50
    list_select_related = ["reviewer", "imported_by"]
    show_full_result_count = False
    fields = [
        *("text", "agreement", "validation", "imported_by", "reviewer", "created_at"),
        *("score", "comment", "judge_score", "justification", "error"),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Review]:
        return super().get_queryset(request).prefetch_related("agreement")

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return is_member(request.user)

    def get_urls(self) -> list[URLPattern]:
        submitted_route = path(
            "<int:pk>/given/", self.admin_site.admin_view(self.submitted_review_view), name="review_given"
        )
        return [submitted_route, *super().get_urls()]

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return show_queue(request, self._build_site(request))

    def submitted_review_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        return show_review(request, pk, self._build_site(request))

    @admin.display(description=_("text"))
    def text(self, review: Review) -> str:
        return review.subject.text

    def _build_site(self, request: HttpRequest) -> ReviewSite:
        context = self.admin_site.each_context(request) | {"opts": self.opts, "title": _("Blind review")}
        urls = ("admin:evaluations_review_add", "admin:review_given")
        return ReviewSite("admin/evaluations/review/queue.html", *urls, context)


class JobField(forms.ModelChoiceField[Job]):
    """Accepts any job that can be signed off, and lists the latest ones as choices."""

    def set_choices(self, selected_id: str) -> None:
        jobs = [*get_signable_jobs().order_by("-pk")[:MAX_JOB_CHOICES]]
        if selected_id.isdecimal():
            jobs += get_signable_jobs().filter(pk=int(selected_id[:18]))
        sorted_jobs = sorted(load_concrete_jobs(jobs).items(), reverse=True)
        self.widget.choices = [("", self.empty_label), *((pk, _describe_job(job)) for pk, job in sorted_jobs)]


class SignOffAdminForm(SignOffForm, forms.ModelForm[SignOff]):
    job = JobField(get_signable_jobs(), label=_("Validation or campaign"))

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if isinstance(field := self.fields.get("job"), JobField):
            field.set_choices(str(self["job"].value()))


@admin.register(SignOff)
class SignOffAdmin(admin.ModelAdmin[SignOff]):
    list_display = ["decision", "job_link", "comment", "author", "created_at"]
    list_filter = ["decision"]
    list_per_page = 50
    list_select_related = ["author", "job"]
    search_fields = ["=job__uuid", "comment"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return is_admin(request.user)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def delete_model(self, request: HttpRequest, obj: SignOff) -> None:
        self.delete_queryset(request, SignOff.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[SignOff]) -> None:
        delete_sign_offs(queryset)

    def get_fields(self, request: HttpRequest, obj: SignOff | None = None) -> Any:
        return self.list_display if obj else ["job", "decision", "comment"]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change, **kwargs | ({} if obj else {"form": SignOffAdminForm}))

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        jobs = load_concrete_jobs(record.job for record in changelist.result_list)
        for record in changelist.result_list:
            record.job = jobs[record.job_id]
        return changelist

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().add_view(request, *args, **kwargs)
        except InputError as error:
            messages.error(request, str(error))
            return redirect("admin:evaluations_signoff_changelist")

    def save_model(self, request: HttpRequest, obj: SignOff, form: Any, change: bool) -> None:
        obj.pk = create_sign_off(
            obj.job, get_request_user(request), decision=obj.decision, comment=obj.comment
        ).pk

    @admin.display(description=_("validation or campaign"))
    def job_link(self, record: SignOff) -> str:
        job: Any = record.job.load_subclass_instance() if type(record.job) is Job else record.job
        return format_html('<a href="{}">{}</a>', job.get_absolute_url(), _describe_job(job))


def _describe_job(job: Job) -> str:
    return f"{job._meta.verbose_name} · {job} · {job.uuid.hex[:8]}"


@admin.action(description=_("Approve or flag"), permissions=["view"])
def approve_or_flag(model_admin: Any, request: HttpRequest, jobs: QuerySet[Any]) -> HttpResponse | None:
    """Open the sign-off form for the selected job, of any kind."""
    return _redirect_for_single_job(request, jobs, "admin:evaluations_signoff_add", "job={0.pk}")


@admin.action(description=_("Review blind"), permissions=["view"])
def review_blind(model_admin: Any, request: HttpRequest, jobs: QuerySet[Any]) -> HttpResponse | None:
    return _redirect_for_single_job(request, jobs, "admin:evaluations_review_add", "validation={0.uuid}")


def _redirect_for_single_job(
    request: HttpRequest, jobs: QuerySet[Any], url_name: str, query: str
) -> HttpResponse | None:
    selected = list(jobs[:2])
    if len(selected) == 1 and not selected[0].is_unfinished:
        return redirect(f"{reverse(url_name)}?{query.format(selected[0])}")
    messages.error(request, _("Select a single one, which has finished."))
    return None


admin.site.unregister(Validation)


@admin.register(Validation)
class ReviewedValidationAdmin(ValidationAdmin):
    actions = [*ValidationAdmin.actions, review_blind, approve_or_flag]  # type: ignore[list-item]
