"""Views that select a second validation, and show the two side by side."""

from uuid import UUID

from django.db.models import Case, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from validations.forms.search import SearchForm
from validations.reports.side_by_side import SideBySide
from validations.runs import retention
from validations.views.pagination import paginate
from validations.views.report import get_validation


def select_second_validation(request: HttpRequest, uuid: UUID) -> HttpResponse:
    validation, form = get_validation(uuid), SearchForm(request.GET)
    similarity_rank = Case(
        When(project=validation.project_id, judge=validation.judge, then=0),
        When(project=validation.project_id, then=1),
        default=2,
    )
    candidates = (
        form.filter_validations(request.user.pk).exclude(pk=validation.pk).order_by(similarity_rank, "-pk")
    )
    context = {"validation": validation, "form": form, "page": paginate(request, candidates)}
    return render(request, "insights/picker.html", context)


def show_side_by_side(request: HttpRequest, uuid: UUID, other: UUID) -> HttpResponse:
    if uuid == other:
        return redirect("compare", uuid)
    first, second = get_validation(uuid), get_validation(other)
    retention.record_activity(first)
    retention.record_activity(second)
    pair = SideBySide(first, second)
    context = {"a": first, "b": second, "pair": pair, "page": paginate(request, pair.by_element)}
    return render(request, "insights/side_by_side.html", context)
