"""Validates a campaign request and builds its selection. Stores nothing and calls no model."""

from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Exists, OuterRef
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from evaluations.campaigns.coverage import CellKey, CellState, Coverage, build_workflow_names
from evaluations.campaigns.measures import (
    Measure,
    find_measure,
    get_default_measure,
    get_requested_measure,
    infer_measure,
)
from evaluations.campaigns.options import CampaignOptions
from evaluations.campaigns.slices import find_label
from evaluations.models import Campaign
from validations.catalog.labels import get_project_labels
from validations.catalog.personalities import find_personality
from validations.domain.content.tags import Json
from validations.domain.errors import InputError
from validations.models import Project, Workflow
from validations.models.catalog import MAX_NAME_LENGTH

MAX_WORKFLOWS = 100
MAX_NAMED_WORKFLOWS = 3  # workflows, in a campaign's default name


@dataclass(frozen=True)
class Selection:
    measure: Measure
    options: CampaignOptions
    workflows: Sequence[Workflow]
    projects: dict[int, str]
    included_cells: Collection[CellKey] | None = (
        None  # the cells from the imported files; other cells are ignored
    )
    import_warnings: Sequence[str] = ()  # about those files

    @cached_property
    def voice(self) -> Json:
        return find_personality(self.options.personality).voice if self.options.personality else None

    def compute_coverage(self) -> Coverage:
        results = self.measure.get_results(self.workflows, self.voice, fresh=self.options.fresh)
        if self.included_cells is not None:
            results = {
                cell_key: result
                for cell_key, result in results.items()
                if cell_key in self.included_cells or result.state is CellState.FAILED
            }
        return Coverage(self.workflows, self.projects, results)

    def build_campaign(self) -> Campaign:
        """Return an unsaved campaign, without the fields that the gate sets. The caller may modify it."""
        return copy(self._campaign)

    @cached_property
    def _campaign(self) -> Campaign:
        options, names = self.options, build_workflow_names(self.workflows)
        campaign = Campaign(
            name=options.name or _build_default_name(list(names.values())),
            criterion=self.measure.key,
            workflows=list(map(list, names.items())),
            budget=options.budget,
            import_warnings=list(self.import_warnings),
            margin=options.margin,
            sliced_by=options.by and self._resolve_label(options.by),
        )
        self.measure.configure_campaign(campaign, options)
        return campaign

    def _resolve_label(self, name: str) -> str:
        labels = get_project_labels(Project.objects.all())
        return find_label(name, [labels[project] for project in self.projects])


def _build_default_name(names: list[str]) -> str:
    suffix = f" +{len(names) - MAX_NAMED_WORKFLOWS}" if len(names) > MAX_NAMED_WORKFLOWS else ""
    return Truncator(" / ".join(names[:MAX_NAMED_WORKFLOWS])).chars(MAX_NAME_LENGTH // 2) + suffix


def build_selection(
    options: CampaignOptions, workflows: Iterable[Workflow], projects: Iterable[Project] = ()
) -> Selection:
    """Return a validated selection. `projects` defaults to the golden projects attempted by any of `workflows`."""
    if not (unique_workflows := list(dict.fromkeys(workflows))):
        raise InputError(_("Choose the workflows to compare."))
    if len(unique_workflows) > MAX_WORKFLOWS:
        raise InputError(_("Compare at most %(limit)d workflows at once.") % {"limit": MAX_WORKFLOWS})
    measure = get_requested_measure(options) or infer_measure(unique_workflows)
    measure.validate_options(options)
    slugs = {project.pk: project.slug for project in projects} or _find_attempted_projects(
        measure, unique_workflows
    )
    measure.validate_projects(slugs)
    return Selection(
        measure, options, unique_workflows, dict(sorted(slugs.items(), key=lambda item: item[1]))
    )


def find_workflows(names: Iterable[str]) -> list[Workflow]:
    workflows_by_name = {name: Workflow.objects.named(name) for name in names}
    for name, workflow in workflows_by_name.items():
        if not workflow:
            message = _("There is no workflow named “%(name)s”. Check the name, or import its outputs.")
            raise InputError(message % {"name": name})
    return [workflow for workflow in workflows_by_name.values() if workflow]


def find_projects(slugs: Collection[str]) -> list[Project]:
    projects_by_slug = Project.objects.only("slug").in_bulk(slugs, field_name="slug")
    if unknown := [slug for slug in slugs if slug not in projects_by_slug]:
        raise InputError(_("There is no project named “%(name)s”. Check the slug.") % {"name": unknown[0]})
    return list(projects_by_slug.values())


def build_coverage_selection(
    criterion: str, workflows: Sequence[Workflow], projects: Iterable[Project] = (), *, personality: str = ""
) -> Selection | None:
    """Return a selection for viewing coverage. `workflows` defaults to all those attempted on a golden project."""
    if not workflows:
        measure = find_measure(criterion) if criterion else get_default_measure()
        criterion = measure.key
        attempts = measure.get_attempts().filter(workflow=OuterRef("pk"), project__golden=True)
        workflows = list(Workflow.objects.latest_revisions().filter(Exists(attempts))[:MAX_WORKFLOWS])
    return (
        build_selection(CampaignOptions(criterion=criterion, personality=personality), workflows, projects)
        if workflows
        else None
    )


def _find_attempted_projects(measure: Measure, workflows: Sequence[Workflow]) -> dict[int, str]:
    """Return slugs by id of the projects that `workflows` attempted: only the golden ones, if there are any."""
    attempts = measure.get_attempts().filter(workflow__in=workflows)
    attempted = measure.get_scorable_projects().filter(pk__in=attempts.values("project"))
    golden = dict(attempted.filter(golden=True).values_list("pk", "slug"))
    return golden or dict(attempted.values_list("pk", "slug"))
