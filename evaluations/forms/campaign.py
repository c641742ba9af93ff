"""The forms that choose what a campaign compares, for the portal and the admin."""

from typing import Any
from uuid import UUID, uuid4, uuid5

from django import forms
from django.db.models import Exists, OuterRef, QuerySet
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from evaluations.campaigns.gap_options import GapChoice
from evaluations.campaigns.measures import BUILT_IN, JUDGED, get_measure, infer_measure
from evaluations.campaigns.options import CampaignOptions
from evaluations.campaigns.selection import Selection, build_coverage_selection, build_selection
from evaluations.campaigns.slices import find_sliceable_labels
from evaluations.models import ImportedCriterion
from validations.catalog.labels import get_label_title, get_project_labels
from validations.domain.digest import compute_digest
from validations.domain.scoring.sampling import CRITERIA
from validations.forms.launch import convert_input_errors, list_judge_choices
from validations.forms.matching import MATCHING_FIELDS, MatchingForm
from validations.forms.project_picker import MultipleProjectField
from validations.forms.search import order_team_pages_first
from validations.forms.weights import WEIGHT_PREFIX, build_weight_fields
from validations.judging.judges import get_default_judge_name
from validations.models import Personality, Project, Workflow
from validations.models.catalog import MAX_NAME_LENGTH

BUILT_IN_CHOICES = [(key, measure.name) for key, measure in BUILT_IN.items()]
CONVENTION_FIELDS = ("dates", "decimal")
INFER_CHOICE = ("", _("As the values show"))


def list_criterion_choices() -> list[tuple[str, Any]]:
    imported = ImportedCriterion.objects.values_list("name", "name")
    return [("", _("Whatever these workflows have")), *BUILT_IN_CHOICES, *imported]


def list_label_choices() -> list[tuple[str, Any]]:
    names = find_sliceable_labels(get_project_labels(Project.objects.listed()).values())
    return [("", pgettext_lazy("label", "None")), *((name, get_label_title(name)) for name in names)]


class CheckboxListWidget(forms.CheckboxSelectMultiple):
    """Renders all checkboxes in one template, since Django's widget takes a second per 1,000 options."""

    template_name = "campaigns/ticks.html"

    def optgroups(self, *args: Any, **kwargs: Any) -> Any:
        """Return the selected options first, so that they are visible without scrolling."""
        return sorted(super().optgroups(*args, **kwargs), key=lambda group: not group[1][0]["selected"])


class MultipleWorkflowField(forms.ModelMultipleChoiceField[Workflow]):
    widget = CheckboxListWidget

    def __init__(self, workflows: QuerySet[Workflow], **kwargs: Any) -> None:
        later_revisions = Workflow.objects.filter(name=OuterRef("name"), revision__gt=OuterRef("revision"))
        super().__init__(workflows.annotate(superseded=Exists(later_revisions)), **kwargs)

    def label_from_instance(self, workflow: Any) -> str:
        """Return the name of `workflow`, with its revision number unless it is the latest revision."""
        return str(workflow.reference if workflow.superseded else workflow)


class CoverageForm(forms.Form):
    criterion = forms.ChoiceField(label=_("Compare on"), choices=list_criterion_choices, required=False)
    workflows = MultipleWorkflowField(Workflow.objects.all(), label=_("Workflows"), required=False)
    personality = forms.ModelChoiceField(
        Personality.objects.all(),
        label=_("Personality"),
        required=False,
        empty_label=pgettext_lazy("personality", "None"),
        help_text=_(
            "A run made with another one is outdated, unless none is chosen and all the workflows had it."
        ),
    )

    selection: Selection | None = None

    def clean(self) -> None:
        if not self.errors:
            with convert_input_errors():
                self.selection = self.build_selection(self.cleaned_data)

    def build_selection(self, data: dict[str, Any]) -> Selection | None:
        return build_coverage_selection(
            data["criterion"], list(data["workflows"]), personality=str(data["personality"] or "")
        )


class CampaignForm(CoverageForm, MatchingForm):
    primary_way = ""  # the `way` value of the primary submit button: see `get_gap_choice`
    sections = {
        "judging": (_("Judge and weights"), ("judge", "preset", "batch")),
        "matching": (_("What counts as agreement"), (*CONVENTION_FIELDS, *MATCHING_FIELDS)),
        "running": (_("Runs and budget"), ("personality", "fresh", "budget")),
        "reading": (_("Margin and breakdown"), ("margin", "by")),
    }

    name = forms.CharField(label=_("Name"), max_length=MAX_NAME_LENGTH, required=False)
    projects = MultipleProjectField(
        Project.objects.listed().only("slug").order_by("-golden", "slug"),
        label=_("Projects"),
        required=False,
        help_text=_("With none ticked: the golden projects that any of these workflows was tried on."),
    )
    judge = forms.ChoiceField(
        label=_("Judge"), choices=list_judge_choices, initial=get_default_judge_name, required=False
    )
    preset = forms.ChoiceField(
        label=_("Elements to judge"),
        required=False,
        choices=[
            ("standard", _("Standard: all titles, 4 paragraphs, 2 FAQ pairs")),
            ("economy", _("Economy: 3 titles, 2 paragraphs, 1 FAQ pair")),
            ("full", _("Full: every element")),
        ],
    )
    dates = forms.ChoiceField(
        label=_("Order of dates (option “dates”)"),
        required=False,
        choices=[
            INFER_CHOICE,
            ("day-first", _("Day first: 25/03/2026")),
            ("month-first", _("Month first: 03/25/2026")),
            ("year-first", _("Year first: 26/03/25")),
        ],
    )
    decimal = forms.ChoiceField(
        label=_("Decimal mark (option “decimal”)"),
        required=False,
        choices=[INFER_CHOICE, (".", _("Point: 1,234.5")), (",", _("Comma: 1.234,5"))],
    )
    fresh = forms.BooleanField(
        label=_("Run everything afresh"),
        required=False,
        help_text=_("No earlier run is read, even on the same inputs."),
    )
    budget = forms.FloatField(
        label=_("Budget in dollars"),
        required=False,
        min_value=0,
        help_text=_(
            "For the campaign and the runs that it launches, together. Blank follows the team’s budget."
        ),
    )
    batch = forms.BooleanField(label=_("Judge as a batch: half price, within 24 hours"), required=False)
    margin = forms.FloatField(
        label=_("Margin"),
        required=False,
        min_value=0,
        help_text=_("A gap in score that does not matter to you. The cheapest workflow within it is named."),
    )
    by = forms.ChoiceField(label=_("Break down by"), required=False)
    uuid = forms.UUIDField(widget=forms.HiddenInput, initial=uuid4, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["workflows"].required = True
        # A list, since a callable would query every project's labels on each access.
        self.fields["by"].choices = list_label_choices()  # type: ignore[attr-defined]
        for name, field in build_weight_fields().items():
            field.initial = 1 if name.removeprefix(WEIGHT_PREFIX) in CRITERIA else 0
            self.fields[name] = field

    @classmethod
    def build_initial_values(cls, query: QueryDict) -> dict[str, Any]:
        """Return the form's initial values from the query string `query`."""
        return {
            "workflows": query.getlist("workflows"),
            "projects": query.getlist("projects"),
            "personality": query.get("personality"),
            "criterion": query.get("criterion") or cls.base_fields["criterion"].initial,
        }

    def main_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in ("workflows", "criterion", "projects", "name")]

    def section_list(self) -> list[dict[str, Any]]:
        weights = [field for field in self if field.name.startswith(WEIGHT_PREFIX)]
        sections = []
        for key, (title, names) in self.sections.items():
            fields, section_weights = [self[name] for name in names], weights if key == "judging" else []
            is_open = any(field.errors for field in fields + section_weights) or (
                key in ("judging", "running") and bool(self.primary_way)
            )
            sections.append(
                {"key": key, "title": title, "fields": fields, "weights": section_weights, "open": is_open}
            )
        return sections

    def build_selection(self, data: dict[str, Any]) -> Selection:
        workflows = list(data["workflows"])
        measure = get_measure(data["criterion"]) if data["criterion"] else infer_measure(workflows)
        values = {name: data[name] for name in ("name", "budget", "fresh", "margin", "by")}
        values |= {"criterion": measure.key, "personality": str(data["personality"] or "")}
        if measure.uses_judge:
            values |= {name: data[name] or None for name in ("judge", "preset", "batch")}
        if "weights" in measure.supported_options:
            values["weights"] = self._extract_weights(data)
        if "match" in measure.supported_options:
            conventions = {name: data[name] or None for name in CONVENTION_FIELDS}
            values["match"] = self.build_match_options().model_copy(update=conventions)
        selection = build_selection(CampaignOptions.model_validate(values), workflows, data["projects"])
        selection.build_campaign()  # raises InputError for an unusable judge or weights
        return selection

    def _extract_weights(self, data: dict[str, Any]) -> dict[str, float]:
        return {
            name.removeprefix(WEIGHT_PREFIX): field.initial if data[name] is None else data[name]
            for name, field in self.fields.items()
            if name.startswith(WEIGHT_PREFIX)
        }

    def get_gap_choice(self) -> GapChoice:
        """Return how to handle gaps, from the submit button (`way`) and the coverage fingerprint (`seen`)."""
        gap_actions = self.data.get("way", "").split()
        coverage_fingerprint = self.data.get("seen", "") if gap_actions else None
        return GapChoice(
            "accept" in gap_actions, "restrict" in gap_actions, "run" in gap_actions, coverage_fingerprint
        )

    def get_quote(self) -> str | None:
        """Return the posted price that was shown beside the clicked submit button."""
        choice = self.get_gap_choice()
        if choice.run_missing:
            return self.data.get("quote_run")
        return self.data.get("quote_restrict" if choice.restrict else "quote")

    def get_idempotency_key(self) -> UUID | None:
        """Return the idempotency key: equal for a double click, different once any value has changed."""
        if not self.cleaned_data["uuid"]:
            return None
        values = [str(field.data) for field in self]
        return uuid5(self.cleaned_data["uuid"], compute_digest(values, self.data.get("way")))


class ABTestForm(CampaignForm):
    primary_way = "run"

    criterion = forms.ChoiceField(
        label=_("Compare on"),
        choices=BUILT_IN_CHOICES,
        initial=JUDGED.key,
    )
    workflows = MultipleWorkflowField(Workflow.objects.runnable(), label=_("Workflows"))
    projects = MultipleProjectField(
        # Exclude projects that come only from a table of scores: they have no input for a workflow.
        order_team_pages_first(
            Project.objects.only("slug").exclude(content=None, reference=None, keyword="", topic="")
        ),
        label=_("Projects"),
        help_text=_("A winner can be named on 6 projects or more."),
    )

    def clean_workflows(self) -> Any:
        if len(self.cleaned_data["workflows"]) < 2:
            raise forms.ValidationError(_("Tick at least two workflows."))
        return self.cleaned_data["workflows"]
