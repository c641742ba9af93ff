"""The filters of a study's list of alerts."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from evaluations.studies.analysis import StudyAnalysis
from evaluations.studies.reports.alerts import StudyAlert, list_alerts
from validations.models import StoredAlert
from validations.reports.alerts import ALERT_NAMES

ALL_CHOICE = ("", _("All"))


class AlertFilterForm(forms.Form):
    step = forms.ChoiceField(label=_("Step"), required=False)
    kind = forms.ChoiceField(label=_("Kind"), required=False, choices=[ALL_CHOICE, *ALERT_NAMES.items()])
    status = forms.ChoiceField(
        label=_("Status"), required=False, choices=[ALL_CHOICE, *StoredAlert.Status.choices]
    )
    project = forms.CharField(label=_("Project"), required=False, max_length=200, widget=forms.SearchInput)
    survives = forms.BooleanField(label=_("Still in the final version"), required=False)

    def __init__(self, report: StudyAnalysis, data: Any) -> None:
        super().__init__(data)
        self.report = report
        names = [step.name for step in report.steps if step.is_judged]
        self.fields["step"].choices = [ALL_CHOICE, *zip(names, names, strict=True)]  # type: ignore[attr-defined]

    def filter_alerts(self) -> list[StudyAlert]:
        return list_alerts(self.report, **self.cleaned_data) if self.is_valid() else []
