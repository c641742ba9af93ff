"""Undoing an import is exact in any order, and keeps manual edits."""

import random

import pytest
from django.db import transaction

from evaluations.campaigns.coverage import CellState, get_latest_runs, get_latest_scores
from evaluations.campaigns.importing import (
    WorkflowOutputs,
    import_outputs,
    import_references,
    import_scores,
    parse_score_rows,
    undo_import,
)
from evaluations.models import Import, ImportedCriterion, ProjectValues
from tests import catalog
from tests.campaigns import compute_coverage, get_mean_scores, post_json, run_campaign
from validations.models import Project, Validation, Version, Workflow

pytestmark = pytest.mark.django_db

SLUGS = ["p", "q", "r"]


def import_labelled_scores(score=1, criterion="accuracy", **labels):
    rows = [{"project": "p", "workflow": "a", "score": score, **labels}]
    return import_scores(parse_score_rows(rows, "scores"), "scores", criterion=criterion).records[0]


def import_output(output):
    return import_outputs([WorkflowOutputs("a", {"p": output}, "a.json")]).records[0]


def test_undo_removes_labels_when_a_later_import_scored_the_same_project():
    wrong_import = import_labelled_scores(kind="wrong")
    import_labelled_scores(2, topic="tax")
    undo_import(wrong_import)
    assert Project.objects.get().labels == {"topic": "tax"}


def test_undo_keeps_a_label_that_a_later_import_repeated():
    first = import_labelled_scores(kind="invoice")
    import_labelled_scores(2, kind="invoice")
    undo_import(first)
    assert Project.objects.get().labels == {"kind": "invoice"}


def test_undoing_oldest_first_leaves_no_row():
    for record in [import_labelled_scores(1), import_labelled_scores(2)]:
        undo_import(record)
    assert [model.objects.count() for model in (Project, Workflow, ImportedCriterion, ProjectValues)] == [
        0
    ] * 4


def test_undo_restores_the_manual_edit_that_an_import_replaced():
    first = import_labelled_scores(kind="first")
    Project.objects.update(labels={"kind": "manual"})
    undo_import(import_labelled_scores(2, kind="second"))
    undo_import(first)
    assert Project.objects.get().labels == {"kind": "manual"}


def test_undo_keeps_a_project_whose_brief_was_filled_in():
    record = import_labelled_scores()
    Project.objects.update(keyword="compost")
    assert undo_import(record) == 1
    assert Project.objects.get().keyword == "compost"


def test_an_equal_score_without_a_cost_keeps_the_earlier_cost():
    import_labelled_scores(usd=0.5)
    import_labelled_scores()
    assert [cell.usd for cell in get_latest_scores("accuracy", Workflow.objects.all()).values()] == [0.5]


def test_an_undone_output_counts_only_in_the_campaign_that_read_it(portal):
    import_references({"p": {"total": 1}}, "golden")
    import_output({"total": 1})
    wrong_import = import_output({"total": 2})
    campaign = run_campaign("a").campaign
    undo_import(wrong_import)
    assert get_mean_scores(run_campaign("a")) == {"a": 1}
    assert campaign.entries.get().score == 0
    assert portal.get(campaign.get_absolute_url()).status_code == 200


def test_undoing_references_keeps_the_outputs_for_corrected_ones():
    [wrong_import] = import_references({"p": {"total": 9}}, "golden").records
    import_output({"total": 1})
    undo_import(wrong_import)
    assert Project.objects.get().reference is None
    import_references({"p": {"total": 1}}, "golden")
    assert get_mean_scores(run_campaign("a")) == {"a": 1}


@pytest.mark.parametrize("has_campaign", [False, True])
@pytest.mark.parametrize("undo_count", [1, 2, 3])
def test_coverage_opens_without_an_error_after_an_undo(portal, undo_count, has_campaign):
    [references] = import_references({"p": {"total": 1}}, "golden").records
    records = [references, import_output({"total": 1}), import_labelled_scores()]
    if has_campaign:
        run_campaign("a", criterion="reference")
    for record in records[:undo_count]:
        undo_import(record)
    response = portal.get("/campaigns/coverage/")
    assert not response.context["form"].errors


def test_coverage_opens_when_the_latest_campaigns_criterion_was_undone(portal):
    import_references({"p": {"total": 1}, "q": {"total": 1}}, "golden")
    import_outputs(
        [WorkflowOutputs("b", {"p": {"total": 1}}, "b"), WorkflowOutputs("c", {"q": {"total": 1}}, "c")]
    )
    records = [import_labelled_scores(1), import_labelled_scores(2)]
    run_campaign("a")
    for record in records:
        undo_import(record)
    assert not portal.get("/campaigns/coverage/").context["form"].errors


@pytest.mark.parametrize("kind", ["references", "outputs"])
def test_the_portal_lists_and_undoes_each_kind(portal, kind):
    for name in ("references", "outputs"):
        catalog.upload_and_confirm(portal, f"/campaigns/import/{name}/", "a.json", '{"p": {"total": 1}}')
    url = f"/campaigns/import/{Import.objects.get(kind=kind).pk}/undo/"
    assert url in portal.get(f"/campaigns/import/{kind}/").text
    assert "Projects: 1" in portal.get(url).text
    assert portal.post(url).url == f"/campaigns/import/{kind}/"
    assert not Import.objects.filter(kind=kind).exists()


def test_the_api_undoes_references_and_outputs(api):
    references_id = post_json(api, "import/references", {"references": {"p": {"x": 1}}}).json()["id"]
    outputs_id = post_json(api, "import/outputs", {"workflow": "a", "outputs": {"p": {"x": 1}}}).json()["id"]
    assert api.delete(f"/api/import/scores/{outputs_id}").status_code == 404
    assert api.delete(f"/api/import/references/{references_id}").status_code == 204
    assert api.delete(f"/api/import/outputs/{outputs_id}").status_code == 204
    assert not Project.objects.exists()


def test_an_unchanged_output_is_stored_once():
    import_references({"p": {"x": 1}, "q": {"x": 1}}, "golden")
    first = import_output({"x": 1})
    import_outputs([WorkflowOutputs("a", {"p": {"x": 1}, "q": {"x": 2}}, "a.json")])
    undo_import(first)
    assert Validation.objects.count() == 2
    assert compute_coverage("a").gaps == []


def generate_import(rng):
    """Return a function that performs a random import. Values are few, so that imports often overlap."""
    kind, workflow, criterion = rng.choice(Import.Kind.values), rng.choice("ab"), rng.choice("xy")
    rows = [
        {"project": slug, rng.choice(["kind", "size"]): rng.choice(["one", "two", ""])}
        | {"value": rng.choice([1, 2, None]), "usd": rng.choice([None, 0.5])}
        for slug in rng.sample(SLUGS, rng.randint(1, 3))
    ]

    def rename_value(key):
        return [{key if name == "value" else name: value for name, value in row.items()} for row in rows]

    def run_import():
        if kind == "references":
            return import_references(rename_value("reference"), "golden").records
        if kind == "outputs":
            return import_outputs([WorkflowOutputs(workflow, rename_value("output"), "outputs")]).records
        table = parse_score_rows([row | {"workflow": workflow} for row in rename_value("score")], "scores")
        return import_scores(table, "scores", criterion=criterion).records

    run_import.required_slugs = {row["project"] for row in rows} if kind == "outputs" else set()
    return run_import


def generate_edit(rng, index):
    """Return a function that edits a label or the reference of a project, to a value that no import gives."""
    slug, field = rng.choice(SLUGS), rng.choice(["kind", "reference"])

    def run_edit():
        project = Project.objects.get(slug=slug)
        if field == "reference":
            project.reference = {"edit": index}
        else:
            project.labels[field] = f"edit {index}"
        project.save()
        return []

    run_edit.required_slugs = {slug}
    return run_edit


def get_state():
    workflows = list(Workflow.objects.all())
    names, slugs = (
        {stored_workflow.pk: stored_workflow.name for stored_workflow in workflows},
        dict(Project.objects.values_list("pk", "slug")),
    )
    versions = {row[0]: row[1:] for row in Version.objects.values_list("validation", "content", "usd")}
    return {
        "projects": list(Project.objects.values("slug", "golden", "reference", "labels")),
        "workflows": sorted(names.values()),
        "criteria": list(ImportedCriterion.objects.values_list("name", flat=True)),
        "scores": {
            (criterion, names[workflow], slugs[project]): (cell.state, cell.score, cell.usd)
            for criterion in "xy"
            for (workflow, project), cell in get_latest_scores(criterion, workflows).items()
        },
        "outputs": {
            (names[workflow], slugs[project]): cell.state is CellState.DONE and versions[cell.validation]
            for (workflow, project), cell in get_latest_runs(workflows).items()
        },
    }


@pytest.mark.parametrize("seed", range(25))
def test_any_sequence_of_imports_and_undos_equals_the_remaining_imports(seed):
    rng = random.Random(seed)
    Project.objects.create(slug="p", labels={"kind": "original"})
    remaining = []
    with transaction.atomic():
        for index in range(14):
            undoable = [step for step in remaining if step[1]]
            if undoable and rng.random() < 0.35:
                remaining.remove(step := rng.choice(undoable))
                undo_import(step[1][0])
                continue
            is_edit = rng.random() < 0.25
            action = generate_edit(rng, index) if is_edit else generate_import(rng)
            if action.required_slugs <= set(Project.objects.values_list("slug", flat=True)):
                records = action()
                if records or is_edit:
                    remaining.append((action, records))
        actual = get_state()
        transaction.set_rollback(True)
    for action, _records in remaining:
        for slug in action.required_slugs:  # outputs and edits outlive the import that created their project
            Project.objects.get_or_create(slug=slug)
        action()
    assert actual == get_state()
