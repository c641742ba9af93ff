import pytest

from evaluations.campaigns.importing import (
    WorkflowOutputs,
    import_outputs,
    import_references,
    import_scores,
    read_scores,
)
from evaluations.models import ImportedCriterion, ImportedScore
from tests import catalog
from tests.campaigns import HIGH_SCORES, LOW_SCORES, get_mean_scores, post_json, run_campaign, store_scores
from validations.domain.errors import InputError
from validations.models import Project, Validation, Workflow

pytestmark = pytest.mark.django_db


def import_csv(text, **options):
    return import_scores(read_scores(text.encode(), "scores.csv"), "scores.csv", **options)


def import_workflow_outputs(workflow, **by_project):
    return import_outputs([WorkflowOutputs(workflow, by_project, "outputs.json")])


def test_a_french_export_gives_the_same_scores_and_golden_projects():
    import_csv("\ufeffProjet;Workflow;Note\n007;a;0,85\n008;a;0\n009;a;\n")
    stored = dict(ImportedScore.objects.values_list("project__slug", "value"))
    assert stored == {"007": 0.85, "008": 0, "009": None}
    assert Project.objects.filter(golden=True).count() == 3


@pytest.mark.parametrize(
    ("rows", "told"),
    [
        ("p,a,1\np,a,2", "line 3 (project p, workflow a): line 2 gives this cell a different score"),
        ("p,a,1\nq,b,n/a", 'line 3 (project q, workflow b): "n/a"'),
        ("p,a,1e300", "too large"),
        (",a,1", "the column project is blank"),
        ("", "nothing to import"),
    ],
)
def test_a_bad_score_is_named_and_nothing_is_imported(rows, told):
    with pytest.raises(InputError) as raised:
        import_csv(f"project,workflow,score\n{rows}")
    assert told in str(raised.value)
    assert Project.objects.count() == Workflow.objects.count() == ImportedCriterion.objects.count() == 0


def test_importing_scores_again_adds_only_what_changed():
    assert [
        store_scores(a=values).added_count for values in ([1, 2, None], [1, 2, None], [1, 5, 3], [None, 5, 3])
    ] == [
        3,
        0,
        2,
        0,
    ]
    assert get_mean_scores(run_campaign("a")) == {"a": 3}


def test_two_unnamed_files_are_never_mixed():
    first, second = (import_csv("project,workflow,score\np,a,1\n") for _ in range(2))
    other = import_csv("project,workflow,score\nq,a,900\n")
    assert first.criterion == second.criterion != other.criterion
    with pytest.raises(InputError, match="several criteria"):
        run_campaign("a")
    assert get_mean_scores(run_campaign("a", criterion=other.criterion)) == {"a": 900}


def test_a_criterion_keeps_its_direction_and_cannot_use_a_built_in_name():
    store_scores(a=[1])
    with pytest.raises(InputError, match="opposite direction"):
        store_scores(a=[2], lower_is_better=True)
    with pytest.raises(InputError, match="built-in"):
        store_scores("reference", a=[2])


def test_revisions_are_never_pooled_and_the_latest_is_the_default():
    store_scores(**{"a@old": HIGH_SCORES, "a@1": LOW_SCORES[:4]})
    assert [(line.workflow, line.coverage) for line in run_campaign("a").leaderboard_rows] == [("a@1", 4)]
    assert list(get_mean_scores(run_campaign("a", "a@old"))) == ["a@old", "a@1"]


@pytest.mark.parametrize("reference", [None, {}, {"total": " ", "lines": []}])
def test_an_empty_reference_is_a_valid_test(reference):
    import_references({"p": reference}, "golden.json")
    import_workflow_outputs("silent", p={"lines": []})
    import_workflow_outputs("inventive", p={"total": 3})
    assert get_mean_scores(run_campaign("silent", "inventive")) == {"silent": 1, "inventive": 0}


def test_an_output_for_an_unknown_project_imports_nothing():
    import_references({"p": {"x": 1}}, "golden.json")
    with pytest.raises(InputError, match=r"outputs\.json: the workflow “a” .* unknown project “typo”"):
        import_workflow_outputs("a", p={"x": 1}, typo={"x": 1})
    assert Validation.objects.count() == Workflow.objects.count() == 0


def test_outputs_add_to_history_and_a_later_failure_hides_nothing():
    import_references({"p": {"x": 1}}, "golden.json")
    assert [
        import_workflow_outputs("a", p=output).added_count
        for output in ({"x": 2}, {"x": 2}, {"x": 1}, None, None)
    ] == [
        1,
        0,
        1,
        1,
        0,
    ]
    assert get_mean_scores(run_campaign("a")) == {"a": 1}


def test_a_null_output_is_a_gap_and_an_empty_one_is_a_zero():
    import_references({"p": {"x": 1}, "q": {"x": 1}}, "golden.json")
    import_workflow_outputs("a", p=None, q={})
    (line,) = run_campaign("a").leaderboard_rows
    assert (line.coverage, line.score) == (1, 0)


def test_uploads_lead_to_the_creation_page(portal):
    def upload(path, name, content, **fields):
        return catalog.upload_and_confirm(portal, path, name, content, **fields).text

    assert "1 entry is new" in upload("/campaigns/import/references/", "golden.json", b'{"p": {"x": 1}}')
    assert "No gap" in upload("/campaigns/import/outputs/", "a.json", b'{"p": {"x": 1}}', revision="june")
    assert Workflow.objects.named("a@june")
    error_response = upload(
        "/campaigns/import/", "s.csv", b"project,workflow,score\np,b,oops", criterion="speed"
    )
    assert all(text in error_response for text in ("is not a number", 'value="speed"', 'aria-invalid="true"'))


def test_the_api_imports_all_three(api):
    assert post_json(api, "import/references", {"references": {"p": {"x": 1}}}).json()["added"] == 1
    assert post_json(api, "import/outputs", {"workflow": "a", "outputs": {"p": {"x": 1}}}).json()[
        "workflows"
    ] == ["a"]
    row = {"project": "p", "workflow": "b", "score": 1.234}
    assert post_json(api, "import/scores", {"criterion": "speed", "scores": [row]}).json()["added"] == 1
    assert ImportedScore.objects.get().value == 1.234
    error_response = post_json(api, "import/scores", {"scores": [row, row | {"project": "q", "score": True}]})
    assert (
        error_response.status_code,
        "line 2 (project q, workflow b)" in error_response.json()["detail"],
    ) == (400, True)


@pytest.mark.parametrize("output", [None, {}, "text", 0, [{"Name": 1, "name": 2}]])
def test_any_imported_output_can_be_opened_and_judged(portal, output):
    import_references({"p": {"x": 1}, "q": {"x": 1}}, "golden.json")
    import_workflow_outputs("a", p=output, q={"x": 1})
    campaigns = [run_campaign("a", criterion=criterion).campaign for criterion in ("reference", "judge")]
    assert {campaign.status for campaign in campaigns} == {"completed"}
    assert {
        portal.get(job.get_absolute_url()).status_code for job in [*campaigns, *Validation.objects.all()]
    } == {200}


def test_a_number_used_as_a_label_never_reads_another_revision():
    for label in (3, 1, 7):
        store_scores(**{f"a@{label}": [label]})
    assert [get_mean_scores(run_campaign(f"a@{label}")) for label in (1, 3, 7)] == [
        {"a@1": 1},
        {"a@3": 3},
        {"a@7": 7},
    ]
    assert Workflow.objects.named("a@2") is None


@pytest.mark.parametrize("names", [["a@2", "a"], ["a", "a@2", "a@june", "a"], ["a@4", "a@1", "a@x", "a"]])
def test_each_revision_is_resolved_by_its_reference(names):
    for name in names:
        store_scores(**{name: [1]})
    assert all(Workflow.objects.named(workflow.reference) == workflow for workflow in Workflow.objects.all())


def test_a_label_that_is_another_revisions_number_is_rejected():
    store_scores(a=[1])
    with pytest.raises(InputError, match="both a revision’s number and another’s label"):
        store_scores(**{"a@1": [2]})
    assert get_mean_scores(run_campaign("a@1")) == {"a": 1}


def test_a_bare_name_reads_what_was_just_imported_under_it():
    for name, score in (("a", 1), ("a@june", 2), ("a", 9)):
        store_scores(**{name: [score]})
        assert run_campaign("a").leaderboard_rows[0].score == score
    assert store_scores(**{"a": [9], "a@june": [2]}).added_count == 0
