"""Views that correct step roles, and reanalyse a study's or a run's stored versions with them."""

from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from evaluations.forms.roles import RoleForm
from evaluations.models import Study
from evaluations.studies.launch import StudyPlan
from evaluations.studies.plan import StudyOptions, plan_stored_study
from validations.access import member_required
from validations.domain.errors import InputError
from validations.jobs.plan import LaunchPlan
from validations.models import Validation, Version
from validations.runs.launch import RunLaunchPlan
from validations.runs.plan import RunPlan, plan_rerun
from validations.runs.roles import load_corrections, relink_stored_runs
from validations.views.jobs import build_preview, create_quoted_job, derive_idempotency_key


@member_required
def correct_study_roles(request: HttpRequest, uuid: UUID) -> HttpResponse:
    study = get_object_or_404(Study, uuid=uuid)
    return _handle_role_form(request, study, study.get_runs())


@member_required
def correct_run_roles(request: HttpRequest, uuid: UUID) -> HttpResponse:
    run = get_object_or_404(Validation, uuid=uuid)
    return _handle_role_form(request, run, Validation.objects.filter(pk=run.pk))


def _handle_role_form(
    request: HttpRequest, job: Study | Validation, runs: QuerySet[Validation]
) -> HttpResponse:
    is_reanalysis = "read_again" in request.POST
    is_saving = request.method == "POST" and not is_reanalysis and job.workflow.is_external
    form = RoleForm(job.workflow, runs, request.POST if is_saving else None)
    if form.is_valid():
        form.save()
        messages.success(request, _("The roles were saved. Later runs of this workflow will use them."))
        return redirect(request.path)
    context: dict[str, Any] = {"job": job, "form": form, "is_study": isinstance(job, Study)}
    try:
        if relinked_versions := relink_stored_runs(runs, load_corrections(job.workflow.name)):
            plan: LaunchPlan[Any] = (
                _plan_study(job) if isinstance(job, Study) else _plan_run(job, relinked_versions[job.pk])
            )
            context |= build_preview(plan)
            if is_reanalysis:
                return redirect(create_quoted_job(request, plan, derive_idempotency_key(request, job.uuid)))
    except InputError as input_error:
        context["error"] = str(input_error)
    return render(request, "studies/roles.html", context)


def _plan_study(study: Study) -> StudyPlan:
    options = StudyOptions.model_validate(
        {"judge": study.judge, "preset": study.preset, "batch": study.batch}
    )
    plan = plan_stored_study(study.get_runs(), options)
    # A recorded run that is incomplete has no stored versions, and stays a gap.
    gaps = study.members.filter(validation=None).select_related("project")
    return replace(plan, unfinished=[RunPlan(Validation(), [], study.workflow, gap.project) for gap in gaps])


def _plan_run(run: Validation, versions: list[Version]) -> RunLaunchPlan:
    plan = replace(plan_rerun(run), versions=versions)
    plan.validation.version_count, plan.validation.dated_at = len(versions), run.dated_at or run.created_at
    return RunLaunchPlan(plan)
