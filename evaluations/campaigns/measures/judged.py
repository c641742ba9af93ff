"""A judge's scores of the final versions, on elements that every workflow has."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from django.conf import settings
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from evaluations.campaigns.coverage import STATUSES_WITH_OUTPUT, CellKey, CellResult, CellState
from evaluations.campaigns.measures.base import (
    Measure,
    build_expected_versions,
    get_final_versions,
    save_scores,
)
from evaluations.campaigns.measures.cell_scores import (
    JudgedScoreboard,
    ScoreSummary,
    load_cell_scores,
    select_shared_sample,
)
from evaluations.campaigns.measures.source_alerts import store_source_alerts
from evaluations.campaigns.options import CampaignOptions
from evaluations.models import Campaign
from validations.domain.content.prose import find_prose_keys
from validations.domain.content.tags import PAGE, Json, extract_texts
from validations.domain.errors import InputError
from validations.domain.model_names import normalize_model_name
from validations.domain.scoring.materials import NO_MATERIALS, Materials, format_page_text
from validations.domain.stored_json import dump_stored
from validations.jobs.lease import Lease
from validations.judging.cells import Cell, build_materials, build_version_cells
from validations.judging.judges import get_default_judge_name, get_judge
from validations.judging.rubrics import Rubric, select_prompt_language
from validations.judging.scorer import Scorer
from validations.llm.dispatch import Dispatcher
from validations.models import Project, Status, Validation, Version, Workflow
from validations.reports.messages import get_judge_label
from validations.runs.criteria import CriteriaChoice, check_materials
from validations.runs.estimate import Estimate, estimate_scoring
from validations.runs.plan import RunOptions, RunPlan, check_models, plan_run


class JudgeBasedMeasure(Measure):
    """Base class of the measures that send the final texts to a judge."""

    uses_judge = True

    def get_results(
        self, workflows: Collection[Workflow], voice: Json, *, fresh: bool
    ) -> dict[CellKey, CellResult]:
        blank_run_ids = self.find_unscorable_runs(
            Validation.objects.filter(workflow__in=workflows, status__in=STATUSES_WITH_OUTPUT)
        )
        return {
            cell_key: result._replace(state=CellState.FAILED)
            if result.validation in blank_run_ids and not result.change
            else result
            for cell_key, result in super().get_results(workflows, voice, fresh=fresh).items()
        }

    def find_unscorable_runs(self, runs: QuerySet[Validation]) -> set[int]:
        """Return the ids of the `runs` without text. A run with a sample has text, so its content is not loaded."""
        unsampled = get_final_versions(runs.filter(samples=None).values("pk")).order_by()
        contents = unsampled.values_list("validation", "content")
        return {pk for pk, content in contents.iterator() if not extract_texts(content)}

    def configure_campaign(self, campaign: Campaign, options: CampaignOptions) -> None:
        campaign.judge = normalize_model_name(options.judge) or get_default_judge_name()
        judge = get_judge(campaign.judge)
        check_models(judge.models, options.budget, batch=options.batch)
        campaign.batch = options.batch and judge.is_llm


class JudgeScoreMeasure(JudgeBasedMeasure):
    key = "judge"
    name = gettext_lazy("A judge’s scores")
    supported_options = frozenset({"weights", "judge"})
    scoreboard_class = JudgedScoreboard
    decimals = 2
    min_heatmap_range = 2

    def plan_missing_run(
        self, workflow: Workflow, project: Project, voice: Json, options: CampaignOptions
    ) -> RunPlan:
        """Return a plan whose scores the campaign can reuse. Criteria of weight 0 are not judged."""
        shared_options = options.model_dump(include={"judge", "preset", "weights", "batch", "budget"})
        return plan_run(workflow, project, voice, RunOptions(**shared_options))

    def validate_runs(self, campaign: Campaign, runs: Collection[int]) -> None:
        rubrics = [Rubric.from_json(rubric) for rubric in campaign.rubrics["en"]]
        if not any(rubric.against for rubric in rubrics):
            return
        for run in Validation.objects.filter(pk__in=runs).select_related("workflow", "project").iterator():
            try:
                check_materials(rubrics, _get_materials(run), [])
            except InputError as error:
                raise InputError(f"{run}: {error}") from None

    def estimate_cost(
        self, campaign: Campaign, runs: Sequence[Validation], plans: Sequence[RunPlan]
    ) -> Estimate:
        stored_sample = (
            campaign.projects.get(project=runs[0].project_id).sample if campaign.pk and runs else None
        )
        project_versions = build_expected_versions(runs, plans)
        cells = _iter_project_cells(
            campaign, project_versions, stored_sample or _select_sample(campaign, project_versions)
        )
        billable_cells = [cell for cell in cells if not _is_in_run_estimate(cell, campaign.judge)]
        return estimate_scoring(billable_cells, campaign.judge, batch=campaign.batch)

    def configure_campaign(self, campaign: Campaign, options: CampaignOptions) -> None:
        super().configure_campaign(campaign, options)
        campaign.preset = options.preset
        campaign.rubrics = {
            code: _build_rubrics(options, code, campaign.judge) for code, _name in settings.LANGUAGES
        }

    def score_entries(self, lease: Lease[Campaign]) -> Status:
        campaign = lease.job
        versions = list(get_final_versions(campaign.entries.values("validation")))
        cells = _build_cells(lease, versions)
        lease.update(phase="judging", total=len(cells))
        with Dispatcher(lease) as dispatcher:
            scorer = Scorer(lease, dispatcher, campaign.judge)
            scorer.add_cells(cells)
            status = scorer.finish()
        entries = {entry.validation_id: entry for entry in campaign.entries.all()}
        cell_scores = load_cell_scores(campaign, {entry.project_id for entry in entries.values()})
        for version in versions:
            entry = entries[version.validation_id]
            summary = ScoreSummary.from_cell_scores(
                campaign, version, cell_scores[entry.workflow_id, entry.project_id]
            )
            entry.score = summary.score
            entry.breakdown = dump_stored(summary)
        with lease.write_transaction():
            save_scores(list(entries.values()))
        store_source_alerts(lease)
        return status

    def describe_scale(self, campaign: Campaign) -> str:
        return _("Scored from 0 to 10 by: %(judge)s.") % {"judge": get_judge_label(campaign.judge)}


def _build_rubrics(options: CampaignOptions, language: str, judge: str) -> list[Json]:
    choice = CriteriaChoice(preset=options.preset, weights=options.weights)
    return [rubric.to_json() for rubric in choice.build_rubrics(language, judge)]


def _get_materials(run: Validation) -> Materials:
    """Return the source, context and reference of `run`. An imported output's source is its project's content."""
    if not run.pk:  # an unsaved run, used only for an estimate
        source, context = format_page_text(run.project.content), run.brief.get("context", "")
        return Materials(source=source, context=context, reference=format_page_text(run.reference))
    run_materials = build_materials(run, run.versions.first())
    source = format_page_text(run.project.content) if run.version_count == 1 else run_materials.source
    return replace(run_materials, source=source, reference=format_page_text(run.project.reference))


def _is_in_run_estimate(cell: Cell, judge: str) -> bool:
    """Return True if `cell` belongs to a pending run whose estimate already includes its score."""
    run = cell.version.validation
    return (
        not cell.version.pk
        and run.judge == judge
        and any(rubric["key"] == cell.rubric.key for rubric in run.rubrics)
    )


def _build_cells(lease: Lease[Campaign], versions: Sequence[Version]) -> list[Cell]:
    """Return the cells of `versions`, and store each project's sample so that a resumed campaign keeps it."""
    campaign, by_project = lease.job, defaultdict(list)
    for version in versions:
        by_project[version.validation.project_id].append(version)
    projects = {row.project_id: row for row in campaign.projects.only("campaign", "project", "sample")}
    cells: list[Cell] = []
    for project_id, project_versions in by_project.items():
        project = projects[project_id]
        project.sample = project.sample or _select_sample(campaign, project_versions)
        cells += _iter_project_cells(campaign, project_versions, project.sample)
    with lease.write_transaction():
        campaign.projects.bulk_update([projects[pk] for pk in by_project], ["sample"], batch_size=200)
    return cells


def _select_sample(campaign: Campaign, project_versions: Sequence[Version]) -> list[str]:
    return select_shared_sample(
        campaign,
        [(extract_texts(version.content), find_prose_keys(version.content)) for version in project_versions],
    )


def _iter_project_cells(
    campaign: Campaign, project_versions: Sequence[Version], keys: Sequence[str]
) -> Iterator[Cell]:
    """Yield the cells of `project_versions`, each in the context of its run so that its scores can be reused."""
    for version in project_versions:
        run = version.validation
        rubrics = [
            Rubric.from_json(rubric)
            for rubric in campaign.rubrics[select_prompt_language(run.brief["language"])]
        ]
        materials = _get_materials(run) if any(rubric.against for rubric in rubrics) else NO_MATERIALS
        yield from build_version_cells(
            version, [PAGE, *keys], rubrics, brief=run.brief, personality=run.personality, materials=materials
        )
