"""View helpers that the pages of projects, workflows, personalities and criteria share."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.paginator import Page
from django.db import transaction
from django.db.models import Model, QuerySet, TextField, Value
from django.db.models.functions import Concat
from django.forms import ModelForm
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect

from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.forms.fields import format_indented_json
from validations.forms.previews import PreviewedForm
from validations.models.search import split_search_query
from validations.rendering.downloads import build_download
from validations.views.pagination import paginate


def get_post_data(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def atomic_on_post(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Run `view` in a transaction on POST.

    With `get_for_update_or_404`, this makes a form's conflict check and its save atomic.
    """

    @wraps(view)
    def wrapper(request: HttpRequest, **url_kwargs: Any) -> HttpResponse:
        return (transaction.atomic(view) if request.method == "POST" else view)(request, **url_kwargs)

    return wrapper


def get_for_update_or_404[Edited: Model](request: HttpRequest, model: type[Edited], pk: int) -> Edited:
    rows = model._default_manager.all()
    return get_object_or_404(rows.select_for_update(no_key=True) if request.method == "POST" else rows, pk=pk)


def search_and_paginate(request: HttpRequest, rows: QuerySet[Any], *columns: str) -> Page[Any]:
    """Return the requested page of the `rows` that contain every word of `?q=`, each in any of `columns`."""
    # Concatenate the columns, since SQLite calls Python for every comparison.
    parts = [part for column in columns for part in (column, Value(" "))]
    rows = rows.alias(searched=Concat(*parts, output_field=TextField()))
    for word in split_search_query(request.GET.get("q", "")):
        rows = rows.filter(searched__icontains=word)
    return paginate(request, rows)


def handle_edit_form(
    request: HttpRequest, form: ModelForm[Any], *, title: str, back_url: str, note: str = ""
) -> HttpResponse:
    """Render `form`, or save it if valid and redirect to the instance's URL, or to `back_url` if it has none."""
    if form.is_valid():
        instance = form.save()
        messages.success(request, _("“%(name)s” was saved.") % {"name": instance})
        return redirect(instance if hasattr(instance, "get_absolute_url") else back_url)
    return render(
        request, "catalog/form.html", {"form": form, "title": title, "back": back_url, "note": note}
    )


def handle_upload_form(
    request: HttpRequest,
    form: PreviewedForm,
    store_upload: Callable[[], HttpResponseRedirect],
    template: str,
    **context: Any,
) -> HttpResponse:
    """Render `form` with its preview, or call `store_upload` once the user has seen that preview.

    `template` must include `includes/import_form.html`.
    """
    is_htmx = bool(request.htmx)  # type: ignore[attr-defined]
    if form.is_valid() and "preview" not in request.GET:
        try:
            redirect_response = store_upload()
        except InputError as error:
            form.add_input_error(error)
        else:
            return HttpResponseClientRedirect(redirect_response.url) if is_htmx else redirect_response
    return render(request, "includes/preview.html" if is_htmx else template, {"form": form, **context})


def build_json_download(value: Json, name: str) -> HttpResponse:
    return build_download(format_indented_json(value) + "\n", name=name, extension="json")
