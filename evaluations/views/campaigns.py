"""Views that list campaigns, and rescore one, accept its gaps or delete it."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from evaluations.campaigns import gate
from evaluations.models import Campaign, Entry
from validations.access import get_manageable_job, get_request_user, member_required
from validations.domain.errors import InputError
from validations.models import Workflow
from validations.models.search import split_search_query
from validations.views.jobs import confirm_and_delete, derive_idempotency_key
from validations.views.pagination import paginate


def list_campaigns(request: HttpRequest) -> HttpResponse:
    campaigns = Campaign.objects.for_lists()
    for word in split_search_query(request.GET.get("q", "")):
        campaign_ids = Entry.objects.filter(workflow__in=Workflow.objects.matching(word)).values("campaign")
        campaigns = campaigns.filter(Q(name__icontains=word) | Q(pk__in=campaign_ids))
    return render(request, "campaigns/list.html", {"page": paginate(request, campaigns)})


@require_POST
def rescore_campaign(request: HttpRequest, uuid: UUID) -> HttpResponse:
    original_campaign = get_object_or_404(Campaign, uuid=uuid)
    try:
        return redirect(
            gate.rescore_campaign(
                original_campaign, get_request_user(request), uuid=derive_idempotency_key(request, uuid)
            )
        )
    except InputError as error:
        messages.error(request, str(error))
        return redirect(original_campaign)


@require_POST
def accept_gaps(request: HttpRequest, uuid: UUID) -> HttpResponse:
    campaign = get_manageable_job(request, Campaign, uuid)
    try:
        gate.accept_stopped_runs(campaign, get_request_user(request))
    except InputError as error:
        messages.error(request, str(error))
    return redirect(campaign)


@member_required
def delete_campaign(request: HttpRequest, uuid: UUID) -> HttpResponse:
    campaign = get_manageable_job(request, Campaign, uuid)
    message = _("The campaign was deleted.")
    return confirm_and_delete(request, campaign, "campaigns/delete.html", message, "campaigns")
