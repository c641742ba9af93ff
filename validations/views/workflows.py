"""Listing, showing, editing, importing and exporting workflows."""

from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from validations.access import get_request_user, member_required
from validations.catalog.workflows import (
    can_edit_in_place,
    find_editable_revision,
    import_workflow,
    lock_editable_revision,
    revise_workflow,
)
from validations.domain.content.tags import Json
from validations.forms.uploads import WorkflowUploadForm
from validations.forms.workflows import WorkflowForm
from validations.models import Validation, Workflow
from validations.models.search import split_search_query
from validations.steps.prompts import get_ready_made_prompts
from validations.steps.step import PERMISSION_NAMES, Step
from validations.steps.workflow import parse_steps
from validations.views.editing import atomic_on_post, build_json_download, get_post_data, handle_upload_form
from validations.views.pagination import paginate

REVISIONS_PER_PAGE = 10


def list_workflows(request: HttpRequest) -> HttpResponse:
    query = request.GET.get("q", "")
    workflows = Workflow.objects.all() if "@" in query else Workflow.objects.latest_revisions()
    for word in split_search_query(query):
        workflows = workflows.matching(word)
    return render(request, "catalog/workflows.html", {"page": paginate(request, workflows)})


def show_workflow(request: HttpRequest, pk: int) -> HttpResponse:
    workflow = get_object_or_404(Workflow, pk=pk)
    runs = Validation.objects.judged().filter(workflow__name=workflow.name).order_by("-pk")
    context = {
        "workflow": workflow,
        "saved_draft": request.session.pop("saved_draft", ""),
        "last_project": runs.values_list("project", flat=True).first(),  # to compare the next run with
        "editable": find_editable_revision(workflow.name),
        "steps": [(step, _list_step_details(step)) for step in parse_steps(workflow.steps)],
        "page": paginate(
            request,
            Workflow.objects.filter(name=workflow.name).select_related("saved_by").defer("steps"),
            REVISIONS_PER_PAGE,
        ),
    }
    return render(request, "catalog/workflow.html", context)


def _list_step_details(step: Step) -> list[Any]:
    details = [
        step.title if step.name else "",
        *step.details,
        *(PERMISSION_NAMES[purpose] for purpose in step.permissions),
    ]
    return [detail for detail in details if detail]


@member_required
def create_workflow(request: HttpRequest, pk: int | None = None) -> HttpResponse:
    """Show the editor for a new workflow, initialized with the steps of the revision `pk` if it is given."""
    return _handle_editor(request, get_object_or_404(Workflow, pk=pk).steps if pk else None, edited=None)


@member_required
@atomic_on_post
def edit_workflow(request: HttpRequest, pk: int) -> HttpResponse:
    name = get_object_or_404(Workflow, pk=pk).name
    if not (
        edited := lock_editable_revision(name) if request.method == "POST" else find_editable_revision(name)
    ):
        raise Http404
    return _handle_editor(request, edited.steps, edited=edited)


def _handle_editor(request: HttpRequest, steps: Json, *, edited: Workflow | None) -> HttpResponse:
    # Keyed by name, since the editor's URL changes when someone else saves a revision.
    draft_key = f"edit {edited.name}" if edited else request.path
    if request.method != "POST":
        form = WorkflowForm.from_steps(steps, edited)
    elif action := request.POST.get("action"):
        form = WorkflowForm.from_post_data(request.POST, edited).apply_action(action).merge_stored_changes()
    elif (
        form := WorkflowForm.from_post_data(request.POST, edited).merge_stored_changes()
    ).is_valid() and form.spec:
        request.session["saved_draft"] = draft_key  # the next page clears the browser's draft
        return redirect(_add_saved_message(request, revise_workflow(form.spec, get_request_user(request))))
    is_in_place = edited and can_edit_in_place(edited, get_request_user(request))
    context = {
        "form": form,
        "prompts": get_ready_made_prompts(),
        "in_place": is_in_place,
        "draft_key": draft_key,
    }
    return render(request, "catalog/editor.html", context)


def _add_saved_message(request: HttpRequest, workflow: Workflow) -> Workflow:
    message = _("“%(name)s” was saved, as revision %(revision)d.")
    messages.success(request, message % {"name": workflow.name, "revision": workflow.revision})
    return workflow


def export_workflow(request: HttpRequest, pk: int) -> HttpResponse:
    workflow = get_object_or_404(Workflow.objects.runnable(), pk=pk)
    return build_json_download({"name": workflow.name, "steps": workflow.steps}, workflow.name)


@member_required
def upload_workflow(request: HttpRequest) -> HttpResponse:
    form = WorkflowUploadForm(get_post_data(request), request.FILES or None)

    def store_upload() -> HttpResponseRedirect:
        return redirect(
            _add_saved_message(request, import_workflow(form.spec, update=form.cleaned_data["update"]))
        )

    return handle_upload_form(
        request, form, store_upload, "catalog/upload_workflow.html", back=reverse("workflows")
    )
