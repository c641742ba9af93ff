"""The view that marks an alert as right or wrong."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh
from django_htmx.middleware import HtmxDetails

from evaluations.reviews.alert_marks import mark_alert
from evaluations.studies.reanalysis import refresh_dependents
from validations.access import get_request_user, member_required
from validations.domain.errors import InputError
from validations.models import Validation

MARK_VALUES = {"right": True, "wrong": False}


@require_POST
@member_required
def submit_alert_mark(request: HttpRequest, uuid: UUID) -> HttpResponse:
    validation = get_object_or_404(Validation, uuid=uuid)
    key, is_right = request.POST.get("alert", ""), MARK_VALUES.get(request.POST.get("mark", ""))
    dismissed_before = validation.dismissed_alerts
    try:
        mark_alert(validation, key, get_request_user(request), right=is_right)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(validation)
    is_recounted = validation.dismissed_alerts != dismissed_before
    if is_recounted:
        refresh_dependents(Validation.with_replays.filter(pk=validation.pk))
    if not HtmxDetails(request):
        return redirect(validation)
    if is_recounted:  # the verdicts on the page may have changed
        return HttpResponseClientRefresh()
    return render(request, "reviews/alert_mark.html", {"run": validation.uuid, "key": key, "right": is_right})
