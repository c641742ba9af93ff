"""Budgets, prices and spending in the admin."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest

from validations.admin.editable import EditableAdmin
from validations.admin.readonly import ReadOnlyMixin
from validations.forms.conflicts import ConflictCheckingForm
from validations.models import Budget, Price, Spend


class AmountsForm(ConflictCheckingForm, forms.ModelForm[Any]):
    pass


@admin.register(Budget)
class BudgetAdmin(EditableAdmin[Budget]):
    form = AmountsForm
    list_display = ["__str__", "per_run", "per_month"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return super().has_add_permission(request) and not Budget.objects.exists()

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Budget, form: Any, change: bool) -> None:
        obj.pk = Budget.get_current().pk
        obj.save()


@admin.register(Price)
class PriceAdmin(EditableAdmin[Price]):
    form = AmountsForm
    list_display = ["model", "input", "output"]


@admin.register(Spend)
class SpendAdmin(ReadOnlyMixin, admin.ModelAdmin[Spend]):
    list_display = ["month", "user", "workflow", "model", "purpose", "calls", "usd", "unconfirmed_usd"]
    list_filter = ["month", "model", "purpose"]
    search_fields = ["user", "workflow", "=job"]
