"""Plans a study from any kind of source."""

from evaluations.studies import plan
from evaluations.studies.launch import StudyPlan
from evaluations.studies.selection import RunSelection, select_stored_runs
from validations.catalog.projects import find_project
from validations.runs.plan import RunOptions
from validations.runs.sources import RunSource, SourceKind


def plan_study_from_source(source: RunSource, options: RunOptions, selection: RunSelection) -> StudyPlan:
    """`selection` applies only to the stored runs of a workflow."""
    voice = source.load_voice()
    match source.kind:
        case SourceKind.WORKFLOW:
            return plan.plan_study(source.load_workflow(), source.load_projects(), voice, options)
        case SourceKind.RECORDED:
            return plan.plan_recorded_study(source.recorded_runs, voice, options)
        case SourceKind.STORED_BY_UUID:
            return plan.plan_stored_study(plan.find_runs(source.uuids), options)
        case SourceKind.STORED_BY_WORKFLOW:
            workflow = plan.find_any_workflow(str(source.workflow))
            projects = [find_project(str(slug)) for slug in source.projects]
            return plan.plan_stored_study(select_stored_runs(workflow, projects, selection), options)
