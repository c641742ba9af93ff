"""Campaigns in the admin: the coverage matrix, and an add form that goes through the gate."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext as _

from evaluations.admin.reviews import approve_or_flag
from evaluations.forms.campaign import CampaignForm
from evaluations.models import Campaign
from evaluations.views.campaign_gate import handle_campaign_form, show_coverage
from validations.admin.readonly import ReadOnlyMixin
from validations.admin.runs import FLAG_FILTER, FlagColumnMixin

COLUMNS = ("name", "criterion", "status", "common_count", "project_count", "winner", "created_at")


@admin.register(Campaign)
class CampaignAdmin(FlagColumnMixin, ReadOnlyMixin, admin.ModelAdmin[Campaign]):
    list_display = [*COLUMNS, "flag_summary"]
    list_filter = ["status", FLAG_FILTER]
    search_fields = ["name", "winner"]
    fields = [
        *COLUMNS,
        "flag",
        "owner",
        "judge",
        "lower_is_better",
        "margin",
        "sliced_by",
        "gaps_accepted_by",
        "gaps_accepted_at",
    ]
    ordering = ["-pk"]
    actions = [approve_or_flag]

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return admin.ModelAdmin.has_add_permission(self, request)

    def view_on_site(self, obj: Campaign) -> str:
        return obj.get_absolute_url()

    def get_urls(self) -> list[URLPattern]:
        coverage = self.admin_site.admin_view(self.coverage_view)
        return [path("coverage/", coverage, name="evaluations_campaign_coverage"), *super().get_urls()]

    def coverage_view(self, request: HttpRequest) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        return show_coverage(
            request, "admin/evaluations/campaign/coverage.html", self._build_context(request, _("Coverage"))
        )

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> Any:
        if not self.has_add_permission(request):
            raise PermissionDenied
        context = self._build_context(request, _("New campaign"))
        return handle_campaign_form(request, CampaignForm, "admin/evaluations/campaign/add.html", context)

    def _build_context(self, request: HttpRequest, title: str) -> dict[str, Any]:
        return self.admin_site.each_context(request) | {"opts": self.opts, "title": title}
