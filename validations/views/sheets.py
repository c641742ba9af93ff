"""Views that read from and write to Google Sheets."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from validations.domain.errors import InputError
from validations.sheets.client import SheetError
from validations.sheets.personalities import get_last_sync, sync_personalities
from validations.sheets.scores import publish_scores
from validations.views.report import get_validation


@require_POST
def sync_sheet(request: HttpRequest) -> HttpResponse:
    try:
        messages.success(request, str(sync_personalities()))
    except (SheetError, InputError) as error:
        if not get_last_sync():  # otherwise the list of personalities shows the stored error
            messages.error(request, str(error))
    return redirect("personalities")


@require_POST
def publish_report(request: HttpRequest, uuid: UUID) -> HttpResponse:
    validation = get_validation(uuid)
    try:
        sheet_url = publish_scores(validation)
    except (SheetError, InputError) as error:
        messages.error(request, str(error))
    else:
        link = '{} <a href="{}" target="_blank" rel="noopener noreferrer">{}</a>'
        messages.success(
            request, format_html(link, _("The scores were written."), sheet_url, _("Open the sheet"))
        )
    return redirect(validation)
