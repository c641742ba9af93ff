"""The filters of the list of validations, and the order of lists of projects."""

from django import forms
from django.db.models import Q, QuerySet
from django.utils.translation import gettext_lazy as _

from validations.models import Project, Status, Validation, Workflow
from validations.models.search import split_search_query

LAUNCHED_BY_STUDY = Q(parent__kind="evaluations.study")
SHOW_FILTERS = {
    "studies": LAUNCHED_BY_STUDY,
    "degraded": Q(degraded__gt=0),
    "improved": Q(improved__gt=0),
    "pinned": Q(pinned=True),
}


def order_team_pages_first(projects: QuerySet[Project]) -> QuerySet[Project]:
    """Sort empty projects (imported references) and examples last, since they can outnumber the team's pages."""
    is_empty = Q(content=None, keyword="", topic="")
    is_example = Q(slug__startswith="example-") | Q(slug__startswith="exemple-")
    return projects.alias(bare=is_empty, example=is_example).order_by("bare", "example", "slug")


def list_workflow_choices() -> list[tuple[str, str]]:
    names = Workflow.objects.order_by("name").values_list("name", "name").distinct()
    return [("", str(_("All"))), *names]


class SearchForm(forms.Form):
    hidden_run_count = 0  # the runs of studies that `filter_validations` excluded

    q = forms.CharField(label=_("Search"), required=False, max_length=200, widget=forms.SearchInput)
    workflow = forms.ChoiceField(label=_("Workflow"), required=False, choices=list_workflow_choices)
    status = forms.ChoiceField(label=_("Status"), required=False, choices=[("", _("All")), *Status.choices])
    show = forms.ChoiceField(
        label=_("Show"),
        required=False,
        choices=[
            ("", _("All")),
            ("studies", _("Runs of studies")),
            ("mine", _("Mine")),
            ("degraded", _("With a degraded step")),
            ("improved", _("With an improved step")),
            ("pinned", _("Pinned")),
            ("imported", _("Imported outputs")),
        ],
    )

    def filter_validations(self, user_id: int | None) -> QuerySet[Validation]:
        self.is_valid()
        filters = self.cleaned_data
        validations = (
            Validation.objects.filter(judge="")
            if filters.get("show") == "imported"
            else Validation.objects.judged()
        )
        validations = validations.filter(
            (SHOW_FILTERS | {"mine": Q(owner=user_id)}).get(filters.get("show", ""), Q())
        )
        if filters.get("workflow"):
            validations = validations.filter(workflow__name=filters["workflow"])
        if filters.get("status"):
            validations = validations.filter(status=filters["status"])
        for word in split_search_query(filters.get("q", "")):
            project_filter = Q(slug__icontains=word) | Q(keyword__icontains=word) | Q(topic__icontains=word)
            workflows = Workflow.objects.matching(word)
            validations = validations.filter(
                Q(project__in=Project.objects.filter(project_filter)) | Q(workflow__in=workflows)
            )
        if filters.get("show", "") in ("", "mine") and not filters.get("q"):
            self.hidden_run_count = validations.filter(LAUNCHED_BY_STUDY).count()
            validations = validations.exclude(LAUNCHED_BY_STUDY)
        return validations.for_lists()
