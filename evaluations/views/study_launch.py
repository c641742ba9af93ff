"""The view that starts a study. It previews the plan and its cost, and launches at no more than the quoted cost."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import get_language
from django.views.decorators.http import require_POST

from evaluations.forms.study import RecordedStudyForm, StoredStudyForm, StudyForm, WorkflowStudyForm
from evaluations.studies.example import get_or_create_example_study
from evaluations.studies.launch import StudyPlan
from validations.access import get_request_user, member_required
from validations.domain.errors import InputError
from validations.views.jobs import LaunchPage

FORMS_BY_SOURCE: dict[str, type[StudyForm]] = {
    "workflow": WorkflowStudyForm,
    "recorded": RecordedStudyForm,
    "stored": StoredStudyForm,
}
LAUNCH_PAGE = LaunchPage[StudyPlan]("studies/new.html", "studies/preview.html")


@member_required
def create_study(request: HttpRequest, source: str = "workflow") -> HttpResponse:
    query = {"preset": "edits"} | request.GET.dict()
    return LAUNCH_PAGE.handle_request(request, FORMS_BY_SOURCE[source], query, {"source": source})


@require_POST
def open_example_study(request: HttpRequest) -> HttpResponse:
    try:
        return redirect(get_or_create_example_study(get_language(), get_request_user(request)))
    except InputError as error:
        messages.error(request, str(error))
        return redirect("home")
