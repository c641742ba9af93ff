"""Validations, their versions and their evaluations in the admin."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _

from validations.admin.readonly import ReadOnlyMixin
from validations.admin.search import RevisionSearchMixin
from validations.jobs import control
from validations.models import Evaluation, Hold, Job, Sample, Validation, Version
from validations.rendering.numbers import format_number
from validations.runs import retention

FLAG_FILTER = ("flag", admin.EmptyFieldListFilter)
MAX_FLAG_CHARACTERS = 60


class FlagColumnMixin:
    @admin.display(description=_("flag"), ordering="flag")
    def flag_summary(self, job: Job) -> str:
        return Truncator(job.flag).chars(MAX_FLAG_CHARACTERS)


class TokenCountsMixin:
    """A count that was not recorded is stored as 0, and shown as a dash."""

    readonly_fields: Any = ["input_token_count", "output_token_count"]
    exclude: Any = ["input_tokens", "output_tokens"]

    @admin.display(description=_("input tokens"))
    def input_token_count(self, version: Version) -> str:
        return str(version.input_tokens or "-")

    @admin.display(description=_("output tokens"))
    def output_token_count(self, version: Version) -> str:
        return str(version.output_tokens or "-")


class VersionInline(TokenCountsMixin, ReadOnlyMixin, admin.TabularInline[Version, Validation]):
    model = Version
    fields = [
        "label",
        "name",
        "type",
        "model",
        "language",
        "duration",
        "input_token_count",
        "output_token_count",
        "usd",
    ]
    show_change_link = True


class SampleInline(ReadOnlyMixin, admin.TabularInline[Sample, Validation]):
    model = Sample
    fields = ["tag", "kind"]


class HoldInline(ReadOnlyMixin, admin.TabularInline[Hold, Validation]):
    model = Hold
    fk_name = "validation"
    fields = ["reason", "holder"]


@admin.register(Validation)
class ValidationAdmin(RevisionSearchMixin, FlagColumnMixin, ReadOnlyMixin, admin.ModelAdmin[Validation]):
    list_display = [
        "__str__",
        "status",
        "flag_summary",
        "final_score",
        "judge",
        "owner",
        "pinned",
        "created_at",
    ]
    list_filter = ["status", FLAG_FILTER, "pinned", "preset"]
    list_per_page = 50
    list_select_related = ["workflow", "project", "owner"]
    search_fields = ["workflow__name", "project__slug", "=uuid"]
    fields = [
        *(
            "uuid",
            "workflow",
            "project",
            "owner",
            "status",
            "reason",
            "detail",
            "flag",
            "score",
            "judge",
            "preset",
        ),
        *(
            "repeats",
            "batch",
            "budget",
            "brief",
            "personality",
            "steps",
            "rubrics",
            "reference",
            "pinned",
            "created_at",
            "finished_at",
        ),
    ]
    inlines = [VersionInline, SampleInline, HoldInline]
    actions = ["pin", "cancel", "resume"]

    @admin.display(description=_("score"), ordering="score")
    def final_score(self, validation: Validation) -> str:
        return format_number(validation.score)

    def has_manage_permission(self, request: HttpRequest) -> bool:
        return request.user.has_perm("validations.change_validation")

    @admin.action(description=_("Pin"), permissions=["manage"])
    def pin(self, request: HttpRequest, validations: QuerySet[Validation]) -> None:
        self._apply_action(
            request, validations, lambda validation: retention.set_pinned(validation, pinned=True)
        )

    @admin.action(description=_("Cancel the run"), permissions=["manage"])
    def cancel(self, request: HttpRequest, validations: QuerySet[Validation]) -> None:
        self._apply_action(request, validations, control.cancel_job)

    @admin.action(description=_("Resume"), permissions=["manage"])
    def resume(self, request: HttpRequest, validations: QuerySet[Validation]) -> None:
        self._apply_action(request, validations, control.resume_job)

    def _apply_action(self, request: HttpRequest, validations: QuerySet[Validation], action: Any) -> None:
        for validation in validations:
            action(validation)
        messages.success(request, _("Done."))


@admin.register(Version)
class VersionAdmin(TokenCountsMixin, ReadOnlyMixin, admin.ModelAdmin[Version]):
    list_display = ["label", "name", "validation", "model", "duration", "usd"]
    list_per_page = 50
    list_select_related = ["validation__workflow", "validation__project"]
    search_fields = ["=validation__uuid"]
    ordering = ["-pk"]


@admin.register(Evaluation)
class EvaluationAdmin(ReadOnlyMixin, admin.ModelAdmin[Evaluation]):
    list_display = ["element", "criterion", "version", "score", "error", "reused", "usd"]
    list_filter = [("score", admin.EmptyFieldListFilter), "reused"]
    list_per_page = 50
    list_select_related = ["version"]
    search_fields = ["=job__uuid"]
    show_full_result_count = False
