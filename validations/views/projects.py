"""Listing, showing, editing, importing and exporting projects."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from validations.access import member_required
from validations.catalog.projects import import_projects
from validations.domain.content.tags import iter_leaves
from validations.forms.fields import format_indented_json
from validations.forms.labels import LabelsForm
from validations.forms.projects import BriefForm, ElementsForm, ProjectForm, preload_pasted_pages
from validations.forms.search import order_team_pages_first
from validations.forms.uploads import ProjectsUploadForm
from validations.intake.specs import ProjectSpec
from validations.models import Project
from validations.views.editing import (
    atomic_on_post,
    build_json_download,
    get_for_update_or_404,
    get_post_data,
    handle_edit_form,
    handle_upload_form,
    search_and_paginate,
)
from validations.views.pagination import paginate

ELEMENTS_PER_PAGE = 50


def list_projects(request: HttpRequest) -> HttpResponse:
    projects = order_team_pages_first(Project.objects.listed().defer("content", "context", "reference"))
    if request.GET.get("golden"):
        projects = projects.filter(golden=True)
    page = search_and_paginate(request, projects, "slug", "keyword", "topic", "sector")
    return render(request, "catalog/projects.html", {"page": page})


def show_project(request: HttpRequest, pk: int) -> HttpResponse:
    project = get_object_or_404(Project, pk=pk)
    page = paginate(request, list(iter_leaves(project.content or {})), ELEMENTS_PER_PAGE)
    context = {
        "project": project,
        "labels": list(project.labels.items()),
        "page": page,
        "elements": [
            (tag, value if isinstance(value, str) else format_indented_json(value)) for tag, value in page
        ],
        "reference": "" if project.reference is None else format_indented_json(project.reference),
    }
    return render(request, "catalog/project.html", context)


@member_required
def create_project(request: HttpRequest) -> HttpResponse:
    return handle_edit_form(
        request, ProjectForm(get_post_data(request)), title=_("New project"), back_url=reverse("projects")
    )


@member_required
def edit_project(request: HttpRequest, pk: int) -> HttpResponse:
    preload_pasted_pages(request.POST)
    return _edit_project(request, pk=pk)


@atomic_on_post
def _edit_project(request: HttpRequest, pk: int) -> HttpResponse:
    project = get_for_update_or_404(request, Project, pk)
    return handle_edit_form(
        request,
        (BriefForm if project.content else ProjectForm)(get_post_data(request), instance=project),
        title=_("Edit “%(name)s”") % {"name": project},
        back_url=project.get_absolute_url(),
        note=_("Earlier reports keep the brief and content that they ran on."),
    )


@member_required
@atomic_on_post
def edit_elements(request: HttpRequest, pk: int) -> HttpResponse:
    project = get_for_update_or_404(request, Project, pk)
    page = paginate(request, list(iter_leaves(project.content or {})), ELEMENTS_PER_PAGE)
    form = ElementsForm(get_post_data(request), project.content, page)
    if not form.is_valid():
        return render(request, "catalog/elements.html", {"project": project, "form": form, "page": page})
    project.content = form.edited
    project.mark_manually_edited(["content"])
    project.save(update_fields=["content", "typed_fields"])
    messages.success(request, _("“%(name)s” was saved.") % {"name": project})
    return redirect(reverse("project", args=[pk], query={"page": page.number} if page.number > 1 else None))


@member_required
@atomic_on_post
def edit_labels(request: HttpRequest, pk: int) -> HttpResponse:
    project = get_for_update_or_404(request, Project, pk)
    return handle_edit_form(
        request,
        LabelsForm(get_post_data(request), instance=project),
        title=_("Labels of “%(name)s”") % {"name": project},
        back_url=project.get_absolute_url(),
        note=_("Clear a value to remove its label. Earlier campaigns keep the labels that they read."),
    )


def export_project(request: HttpRequest, pk: int) -> HttpResponse:
    project = get_object_or_404(Project, pk=pk)
    return build_json_download(
        {name: getattr(project, name) for name in ProjectSpec.model_fields}, project.slug
    )


@member_required
def upload_projects(request: HttpRequest) -> HttpResponse:
    form = ProjectsUploadForm(get_post_data(request), request.FILES or None)

    def store_upload() -> HttpResponseRedirect:
        projects = import_projects(form.specs, update=form.cleaned_data["update"])
        messages.success(request, _("Projects imported: %(count)d.") % {"count": len(projects)})
        return redirect(projects[0] if len(projects) == 1 else "projects")

    return handle_upload_form(
        request, form, store_upload, "catalog/upload_projects.html", back=reverse("projects")
    )
