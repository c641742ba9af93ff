"""The pages that import scores, references and outputs, and that undo an import."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from evaluations.campaigns.importing import undo
from evaluations.forms.imports import IMPORT_FORMS, ImportForm
from evaluations.models import Campaign, FrozenProject, Import
from validations.access import get_request_user, member_required
from validations.views.editing import get_post_data, handle_upload_form
from validations.views.pagination import paginate

IMPORTS_PER_PAGE = 10
MAX_LISTED_CAMPAIGNS = 10


@member_required
def upload_import(request: HttpRequest, kind: str = "scores") -> HttpResponse:
    form = IMPORT_FORMS[kind](get_post_data(request), request.FILES or None)
    page = paginate(request, undo.list_imports(kind), IMPORTS_PER_PAGE)
    return handle_upload_form(
        request,
        form,
        lambda: _store_import(request, form),
        "campaigns/import.html",
        tabs=[(f"import-{key}", form_class.title, key == kind) for key, form_class in IMPORT_FORMS.items()],
        back=reverse("campaigns"),
        page=page,
        earlier=[(record, undo.can_undo_import(get_request_user(request), record)) for record in page],
    )


def _store_import(request: HttpRequest, form: ImportForm) -> HttpResponseRedirect:
    result = form.store_import(get_request_user(request))
    message = ngettext(
        "Imported: %(n)d entry is new.", "Imported: %(n)d entries are new.", result.added_count
    )
    messages.success(request, message % {"n": result.added_count})
    if not result.workflows:
        return HttpResponseRedirect(reverse("import-outputs"))
    query = [
        ("criterion", result.criterion),
        *(("workflows", str(workflow.pk)) for workflow in result.workflows),
    ]
    return HttpResponseRedirect(f"{reverse('new-campaign')}?{urlencode(query)}")


@member_required
def confirm_undo_import(request: HttpRequest, pk: int) -> HttpResponse:
    record = undo.get_undoable_import(get_request_user(request), pk=pk)
    back_url = reverse(f"import-{record.kind}")
    if request.method == "POST":
        kept_count = undo.undo_import(record)
        messages.success(request, _("The import was undone."))
        if kept_count:
            message = ngettext(
                "%(n)d of its projects and workflows stays, since something else uses it.",
                "%(n)d of its projects and workflows stay, since something else uses them.",
                kept_count,
            )
            messages.info(request, message % {"n": kept_count})
        return redirect(back_url)
    context = {
        "record": record,
        "back": back_url,
        "score_count": record.scores.count(),
        "output_count": record.runs.count(),
        "project_count": record.project_values.count(),
        "campaigns": _find_campaigns(record)[:MAX_LISTED_CAMPAIGNS],
    }
    return render(request, "campaigns/undo_import.html", context)


def _find_campaigns(record: Import) -> QuerySet[Campaign]:
    """Return the later campaigns that share a project with `record`, newest first."""
    shared_projects = FrozenProject.objects.filter(project__in=record.project_values.values("project"))
    campaigns = Campaign.objects.filter(
        pk__in=shared_projects.values("campaign"), created_at__gte=record.written_at
    )
    return campaigns.order_by("-pk")
