"""Listing, editing and uploading personalities."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from validations.access import member_required
from validations.catalog.personalities import import_personalities
from validations.forms.personalities import PersonalityForm
from validations.forms.uploads import PersonalitiesUploadForm
from validations.models import Personality, SheetSync
from validations.sheets.personalities import get_last_sync
from validations.views.editing import (
    atomic_on_post,
    get_for_update_or_404,
    get_post_data,
    handle_edit_form,
    handle_upload_form,
    search_and_paginate,
)


def list_personalities(request: HttpRequest) -> HttpResponse:
    page = search_and_paginate(request, Personality.objects.all(), "name")
    context = {"page": page, "has_sheet": SheetSync.is_configured(), "sync": get_last_sync()}
    return render(request, "catalog/personalities.html", context)


@member_required
@atomic_on_post
def edit_personality(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    personality = get_for_update_or_404(request, Personality, pk) if pk else Personality()
    if personality.is_synced_from_sheet:
        notice = _("“%(name)s” comes from the Google Sheet. Change it there, then sync.")
        messages.warning(request, notice % {"name": personality})
        return redirect("personalities")
    title = _("Edit “%(name)s”") % {"name": personality} if pk else _("New personality")
    form = PersonalityForm(get_post_data(request), instance=personality)
    return handle_edit_form(request, form, title=title, back_url=reverse("personalities"))


@member_required
def upload_personalities(request: HttpRequest) -> HttpResponse:
    form = PersonalitiesUploadForm(get_post_data(request), request.FILES or None)

    def store_upload() -> HttpResponseRedirect:
        stored = import_personalities(form.specs, update=form.cleaned_data["update"])
        messages.success(request, _("Personalities imported: %(count)d.") % {"count": len(stored)})
        return redirect("personalities")

    return handle_upload_form(
        request, form, store_upload, "catalog/upload_personalities.html", back=reverse("personalities")
    )
