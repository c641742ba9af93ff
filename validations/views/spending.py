"""The view of the team's monthly spending and budgets."""

from datetime import date
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import F, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from validations.access import is_admin
from validations.billing.ledger import get_current_month
from validations.billing.unconfirmed import NEGLIGIBLE_USD, clear_unconfirmed, sum_clearable_usd
from validations.forms.conflicts import ConflictCheckingForm
from validations.models import Budget, Spend
from validations.views.editing import atomic_on_post

TOTAL_AGGREGATES = {
    f"total_{name}": Sum(name, default=0) for name in ("usd", "calls", "unpriced_calls", "unconfirmed_usd")
}


class BudgetForm(ConflictCheckingForm, forms.ModelForm[Budget]):
    class Meta:
        model = Budget
        fields = ["per_month", "per_run"]
        labels = {"per_month": _("Monthly limit"), "per_run": _("Default budget of a run")}


class ClearUnconfirmedForm(forms.Form):
    unconfirmed = forms.FloatField(widget=forms.HiddenInput)
    billed = forms.FloatField(
        label=_("Dollars that the bill shows for these calls"),
        min_value=0,
        initial=0,
        help_text=_("This amount is kept as spent. Budgets stop counting the rest."),
    )


@atomic_on_post
def manage_spending(request: HttpRequest) -> HttpResponse:
    post_data = request.POST if request.method == "POST" else None
    if post_data is not None and not is_admin(request.user):
        raise PermissionDenied
    months = sorted(
        {get_current_month(), *Spend.objects.values_list("month", flat=True).distinct()}, reverse=True
    )
    month = next(
        (month for month in months if f"{month:%Y-%m}" == request.GET.get("month")), get_current_month()
    )
    is_clearing = "unconfirmed" in request.POST
    clearable_amount = sum_clearable_usd(month)
    clearing_form = ClearUnconfirmedForm(
        post_data if is_clearing else None, initial={"unconfirmed": clearable_amount}
    )
    budget_form = BudgetForm(None if is_clearing else post_data, instance=Budget.get_current())
    if clearing_form.is_valid():
        _clear_unconfirmed_spending(request, month, clearing_form.cleaned_data)
        return redirect(request.get_full_path())
    if budget_form.is_valid():
        budget_form.save()
        messages.success(request, _("The budgets were saved. Paused runs that now fit resume by themselves."))
        return redirect("spending")
    context = {
        "form": budget_form,
        "clearing": clearing_form,
        "clearable": clearable_amount,
        "budget": Budget.get_current(),
    }
    return render(
        request, "validations/spending.html", context | {"months": months} | _build_month_context(month)
    )


def _clear_unconfirmed_spending(request: HttpRequest, month: date, cleaned_data: dict[str, float]) -> None:
    if clear_unconfirmed(month, expected_usd=cleaned_data["unconfirmed"], billed_usd=cleaned_data["billed"]):
        messages.success(request, _("The unconfirmed spending was cleared."))
    else:
        messages.error(
            request, _("The unconfirmed amount has changed, so nothing was cleared. Check it again.")
        )


def _build_month_context(month: date) -> dict[str, Any]:
    spend_rows = Spend.objects.filter(month=month)
    tables = [
        (title, spend_rows.values_list(field).annotate(**TOTAL_AGGREGATES).order_by(F("total_usd").desc()))
        for title, field in ((_("User"), "user"), (_("Workflow"), "workflow"), (_("Model"), "model"))
    ]
    totals = spend_rows.aggregate(**TOTAL_AGGREGATES)
    has_unconfirmed = totals["total_unconfirmed_usd"] > NEGLIGIBLE_USD
    return {"month": month, "tables": tables, "has_unconfirmed": has_unconfirmed, **totals}
