import pytest
from django.urls import reverse

from evaluations.models import Study
from evaluations.studies.plan import StudyOptions, plan_recorded_study, plan_stored_study
from tests.conftest import create_session_client
from tests.intake.pipelines import APPROVAL, CRITIQUE, DRAFT, PASSAGES, POLISHED, QUESTION, REVISED
from tests.pages import extract_quote
from tests.runs import run_queued_jobs
from tests.studies.studies import run_recorded_study
from validations.intake.recorded import parse_runs_from_rows
from validations.models import Validation
from validations.runs.launch import launch_run
from validations.runs.plan import RunOptions, plan_recorded_run
from validations.runs.roles import load_corrections

pytestmark = pytest.mark.django_db

OUTPUTS = {
    "retrieve": PASSAGES,
    "draft": DRAFT,
    "review": CRITIQUE,
    "revise": REVISED,
    "polish": POLISHED,
}


def build_run(project, names, **outputs):
    rows = [{"project": project, "step": name, "output": (OUTPUTS | outputs)[name]} for name in names.split()]
    rows[0] |= {"input": QUESTION, "language": "en"}
    [run] = parse_runs_from_rows([row | {"run": 1} for row in rows], "support")
    return run


def store_run(project, names, **outputs):
    return run_queued_jobs(
        launch_run(
            plan_recorded_run(build_run(project, names, **outputs), None, RunOptions(judge="local")), None
        )
    )


def get_roles(versions):
    return {version.name: version.role for version in versions if version.is_step}


@pytest.mark.parametrize(
    ("sequences", "gap_indexes"),
    [
        (["draft review revise polish", "draft review revise review revise polish"], []),
        (["draft revise polish"] * 5 + ["draft polish"], []),
        (["draft review revise"] * 5 + ["draft review"], []),
        (["draft revise polish"] * 5 + ["draft revise"] * 3, []),
        (["draft revise polish", "draft polish revise"], []),
        (["draft revise"] * 5 + ["draft revise polish"], []),
        (["draft revise polish"] * 5 + ["draft revise"], [5]),
        (["retrieve draft"] * 3 + ["retrieve"] * 3, [3, 4, 5]),
    ],
)
def test_only_a_truncated_run_is_a_gap(sequences, gap_indexes):
    runs = [build_run(str(index), names) for index, names in enumerate(sequences)]
    plan = plan_recorded_study(runs, None, StudyOptions(judge="local"))
    assert [int(gap.project.slug) for gap in plan.unfinished] == gap_indexes


def test_one_run_follows_the_earlier_runs_in_which_a_step_was_auxiliary():
    store_run("first", "draft review revise")
    for index in range(6):
        run = store_run(f"p{index}", "draft review", review=APPROVAL)
    assert get_roles(run.versions.all())["review"] == "auxiliary"


def test_one_run_follows_the_earlier_runs_in_which_a_step_was_a_rewrite():
    store_run("first", "draft revise")
    run = store_run("second", "draft revise", revise="Skipped")
    assert get_roles(run.versions.all())["revise"] == "rewrite"


def test_a_study_of_stored_runs_reads_again_those_whose_roles_later_runs_disproved():
    store_run("first", "draft review", review=APPROVAL)
    second = store_run("second", "draft review revise")
    plan = plan_stored_study(Validation.objects.all(), StudyOptions(judge="local"))
    assert [get_roles(run.versions) for run in plan.runs] == [{"draft": "draft", "review": "auxiliary"}]
    assert plan.stored == [second]


def post_roles(portal, url, roles, initial=()):
    """Submit the roles form. `roles` are the submitted choices and `initial` the displayed ones, in step order."""
    data = {f"role_{index}": role for index, role in enumerate(roles)}
    data |= {f"initial-role_{index}": role for index, role in enumerate(initial)}
    return portal.post(url, data, follow=True)


@pytest.fixture
def study():
    """Return a study whose last step is a review, wrongly inferred to be a rewrite, and whose last run is
    truncated.
    """
    runs = [build_run(f"p{index}", "retrieve draft revise review") for index in range(3)]
    return run_recorded_study([*runs, build_run("short", "retrieve")], judge="local")


def test_a_correction_holds_for_later_runs(portal, study):
    post_roles(portal, reverse("study-roles", args=[study.uuid]), ["", "", "", "auxiliary"])
    assert get_roles(store_run("later", "draft revise review").versions.all())["review"] == "auxiliary"


def test_a_study_is_read_again_under_corrected_roles_as_a_new_study(portal, study):
    url = reverse("study-roles", args=[study.uuid])
    page = post_roles(portal, url, ["", "", "", "auxiliary"])
    for _click in range(2):
        portal.post(url, {"read_again": 1, "quote": extract_quote(page), "csrfmiddlewaretoken": "same"})
    new_study = run_queued_jobs(Study.objects.exclude(pk=study.pk).get())

    assert list(new_study.get_runs().first().versions.values_list("role", "derives_from")) == [
        ("", None),
        ("context", None),
        ("draft", 0),
        ("rewrite", 2),
        ("auxiliary", None),
        ("", 3),
    ]
    assert new_study.members.get(validation=None).project.slug == "short"
    assert get_roles(study.get_runs().first().versions.all())["review"] == "rewrite"


def test_correcting_the_draft_makes_the_next_step_the_draft(portal):
    run = store_run("first", "draft revise")
    url = reverse("run-roles", args=[run.uuid])
    page = post_roles(portal, url, ["context", ""])
    portal.post(url, {"read_again": 1, "quote": extract_quote(page)})
    assert get_roles(Validation.objects.latest("pk").versions.all()) == {
        "draft": "context",
        "revise": "draft",
    }


def test_reading_again_reuses_paid_answers(portal, claude):
    run = run_queued_jobs(
        launch_run(
            plan_recorded_run(build_run("p", "draft revise review"), None, RunOptions(preset="edits")), None
        )
    )
    page = post_roles(portal, reverse("run-roles", args=[run.uuid]), ["", "", "auxiliary"])
    assert (page.context["estimate"].calls, page.context["estimate"].reused > 0) == (0, True)


def test_reading_again_spends_nothing_without_its_quote(portal, claude):
    run = run_queued_jobs(
        launch_run(
            plan_recorded_run(build_run("p", "draft review revise"), None, RunOptions(preset="edits")), None
        )
    )
    url = reverse("run-roles", args=[run.uuid])
    post_roles(portal, url, ["", "rewrite", ""])
    portal.post(url, {"read_again": 1, "quote": "0"})
    assert Validation.objects.count() == 1


def test_nothing_is_offered_while_the_stored_roles_are_current(portal, study):
    assert "plan" not in post_roles(portal, reverse("study-roles", args=[study.uuid]), ["context"]).context


def test_a_stale_form_keeps_another_members_correction(portal, study):
    url = reverse("study-roles", args=[study.uuid])
    post_roles(portal, url, ["", "", "", "auxiliary"])
    post_roles(portal, url, ["auxiliary", "", "", ""])
    assert load_corrections("support") == {"retrieve": "auxiliary", "review": "auxiliary"}


def test_a_correction_can_be_removed(portal, study):
    url = reverse("study-roles", args=[study.uuid])
    post_roles(portal, url, ["", "", "", "auxiliary"])
    post_roles(portal, url, ["", "", "", ""], initial=["", "", "", "auxiliary"])
    assert load_corrections("support") == {}


@pytest.mark.parametrize("roles", [["context"] * 4, ["critic"]])
def test_invalid_roles_are_not_saved(portal, study, roles):
    page = post_roles(portal, reverse("study-roles", args=[study.uuid]), roles)
    assert page.context["form"].errors
    assert load_corrections("support") == {}


def test_a_viewer_cannot_correct_roles(viewer, study):
    response = post_roles(
        create_session_client(viewer), reverse("study-roles", args=[study.uuid]), ["auxiliary"]
    )
    assert response.status_code == 403


def test_a_study_of_one_step_offers_the_form(portal):
    study = run_recorded_study([build_run(project, "draft") for project in "ab"], judge="local")
    assert reverse("study-roles", args=[study.uuid]) in portal.get(study.get_absolute_url()).text
