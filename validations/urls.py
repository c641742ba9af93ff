"""URL patterns for validations, jobs, traces, spending and the catalog."""

from django.urls import include, path

from validations.models import Validation
from validations.views import (
    actions,
    criteria,
    exports,
    launch,
    personalities,
    projects,
    report,
    sheets,
    side_by_side,
    spending,
    traces,
    workflows,
)

validation_patterns = [
    path("", report.show_report, name="report"),
    path("versions/<int:position>/", report.show_version, name="version"),
    path("versions/<int:position>/edits/", report.show_edits, name="edits"),
    path("read-edits/", actions.judge_remaining_edits, name="read-edits"),
    path("again/", launch.repeat_run, name="run-again"),
    path("pin/", actions.pin_validation, name="pin"),
    path("delete/", actions.delete_validation, name="delete"),
    path("export.<slug:extension>", exports.export_report, {"model": Validation}, name="run-export"),
    path("compare/", side_by_side.select_second_validation, name="compare"),
    path("compare/<uuid:other>/", side_by_side.show_side_by_side, name="side-by-side"),
    path("sheet/", sheets.publish_report, name="report-to-sheet"),
]

catalog_patterns = [
    path("projects/", projects.list_projects, name="projects"),
    path("projects/new/", projects.create_project, name="project-new"),
    path("projects/import/", projects.upload_projects, name="project-import"),
    path("projects/<int:pk>/", projects.show_project, name="project"),
    path("projects/<int:pk>/edit/", projects.edit_project, name="project-edit"),
    path("projects/<int:pk>/elements/", projects.edit_elements, name="project-elements"),
    path("projects/<int:pk>/labels/", projects.edit_labels, name="project-labels"),
    path("projects/<int:pk>/export/", projects.export_project, name="project-export"),
    path("workflows/", workflows.list_workflows, name="workflows"),
    path("workflows/new/", workflows.create_workflow, name="workflow-new"),
    path("workflows/import/", workflows.upload_workflow, name="workflow-import"),
    path("workflows/<int:pk>/", workflows.show_workflow, name="workflow"),
    path("workflows/<int:pk>/edit/", workflows.edit_workflow, name="workflow-edit"),
    path("workflows/<int:pk>/copy/", workflows.create_workflow, name="workflow-copy"),
    path("workflows/<int:pk>/export/", workflows.export_workflow, name="workflow-export"),
    path("personalities/", personalities.list_personalities, name="personalities"),
    path("personalities/new/", personalities.edit_personality, name="personality-new"),
    path("personalities/import/", personalities.upload_personalities, name="personality-import"),
    path("personalities/sync/", sheets.sync_sheet, name="personality-sync"),
    path("personalities/<int:pk>/edit/", personalities.edit_personality, name="personality-edit"),
    path("criteria/", criteria.list_criteria, name="criteria"),
    path("criteria/new/", criteria.edit_criterion, name="criterion-new"),
    path("criteria/import/", criteria.upload_criteria, name="criterion-import"),
    path("criteria/<int:pk>/edit/", criteria.edit_criterion, name="criterion-edit"),
    path("criteria/<int:pk>/export/", criteria.export_criterion, name="criterion-export"),
]

urlpatterns = [
    path("validations/", report.list_validations, name="validations"),
    path("validations/new/", launch.launch_run, name="launch"),
    path("validations/new/recorded/", launch.launch_run, {"recorded": True}, name="launch-recorded"),
    path("validations/<uuid:uuid>/", include(validation_patterns)),
    path("jobs/<uuid:uuid>/cancel/", actions.cancel_job, name="cancel"),
    path("jobs/<uuid:uuid>/resume/", actions.resume_job, name="resume"),
    path("jobs/<uuid:uuid>/price/", actions.show_resume_price, name="resume-price"),
    path("traces/", traces.list_traces, name="traces"),
    path("traces/workflow/", traces.configure_traced_workflow, name="traced-workflow"),
    path("spending/", spending.manage_spending, name="spending"),
    *catalog_patterns,
]
