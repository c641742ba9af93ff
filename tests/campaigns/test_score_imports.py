"""Layouts and extra columns of a score table. An import is atomic, and can be undone."""

import io
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.utils import timezone

from evaluations.campaigns.coverage import CellState, get_latest_runs
from evaluations.campaigns.importing import (
    WorkflowOutputs,
    import_outputs,
    import_references,
    import_scores,
    read_scores,
    undo,
    undo_import,
    writer,
)
from evaluations.models import Import, ImportedCriterion, ImportedScore
from tests import catalog
from tests.campaigns import get_mean_scores, post_json, run_campaign, run_compare_command, store_scores
from validations.domain.errors import InputError
from validations.models import Project, Validation, Workflow

pytestmark = pytest.mark.django_db

EXPECTED_SCORES = {("a", "p"): 1, ("a", "q"): 2, ("b", "p"): 3, ("b", "q"): None}


def read_csv(text):
    return read_scores(text.encode(), "scores.csv")


def import_csv(text, **options):
    return import_scores(read_csv(text), "scores.csv", **{"criterion": "accuracy"} | options)


def get_stored_scores():
    return sorted(ImportedScore.objects.values_list("workflow__name", "project__slug", "value"))


@pytest.mark.parametrize(
    "text",
    [
        "project,a,b\np,1,3\nq,2,\n",
        "Results\nmodel;p;q;Average;licence\na;1;2,0;1,5;open\nb;3;;3;closed\n",
        "task,a,b\np,1,3\nq,2,\nMean,1.5,3\n",
        "id,model,score\np,a,1\nq,a,2\np,b,3\nq,b,\n",
        "project,id,workflow,model,score\np,1,a,x,1\nq,2,a,x,2\np,3,b,y,3\nq,4,b,y,\n",
        '{"project": "p", "a": 1, "b": 3}\n{"project": "q", "a": 2, "b": null}\n',
        "\n".join(
            f'{{"project": "{p}", "workflow": "{w}", "score": {v or "null"}}}'
            for (w, p), v in EXPECTED_SCORES.items()
        ),
    ],
)
def test_each_layout_gives_the_same_scores(text):
    assert {cell: score.value for cell, score in read_csv(text).scores.items()} == EXPECTED_SCORES


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("project,workflow,f1\np,a,1\nq,a,2", "no column is named score"),
        ("project,who,f1\np,a,1\np,b,2", "one row for each score"),
        (",a,b\np,1,2", "a column “project” and one for each workflow"),
        ("project,a,b\np,1,2\nq,oops,3", '"oops" in the column a is not a number'),
        ("<html><table></table></html>", "an HTML page"),
        ("%PDF-1.7", "a PDF"),
    ],
)
def test_what_is_no_table_of_scores_is_named(text, told):
    with pytest.raises(InputError) as raised:
        read_csv(text)
    assert told in str(raised.value)


def test_a_wide_table_says_how_it_was_read():
    table = read_csv("project,gpt-4.1,gpt-41,kind,total\np,1,2,invoice,3\n")
    assert "one column for each workflow: gpt-4.1, gpt-41" in table.warnings[0]
    assert "not used: total" in table.warnings[1]
    assert table.labels == {"p": {"kind": "invoice"}}


def test_cost_time_and_labels_are_stored_and_other_columns_named():
    imported = import_csv(
        "project,workflow,score,Cost ($),latency,doc_type,run,recall\n"
        "p,a,1,$0.02,1.5 s,invoice,r1,0.5\n"
        "p,b,1,n/a,0,,r2,0.5\n"
    )
    assert list(ImportedScore.objects.order_by("pk").values_list("usd", "seconds")) == [
        (0.02, 1.5),
        (None, 0),
    ]
    assert Project.objects.get().labels == {"doc_type": "invoice"}
    assert "not used: run, recall" in imported.warnings[0]


@pytest.mark.parametrize("cost", ["2 €", "-1", "high"])
def test_a_cost_that_cannot_be_read_is_omitted_with_a_warning(cost):
    table = read_csv(f"project,workflow,score,cost\np,a,1,0.5\nq,a,1,{cost}\n")
    assert {score.expense.usd for score in table.scores.values()} == {None}
    assert "The column “cost” is not used. scores.csv, line 3" in table.warnings[0]


def test_a_cost_added_later_is_stored():
    import_csv("project,workflow,score\np,a,1")
    assert import_csv("project,workflow,score,usd\np,a,1,0.1").added_count == 1
    assert import_csv("project,workflow,score\np,a,1").added_count == 0


@pytest.mark.parametrize("name", ["@cf/acme/small", "cloud/@cf/small", "@cf/small@june", "sonnet@20240620"])
def test_a_name_may_hold_an_at_sign(name):
    store_scores(**{name: [1]})
    assert get_mean_scores(run_campaign(name)) == {name: 1}


def test_names_that_differ_only_in_case_are_pointed_out():
    assert "Acme, acme" in import_csv("project,workflow,score\np,Acme,1\nq,acme,1").warnings[0]
    assert "P, p" in import_csv("project,workflow,score\nP,b,1").warnings[0]


def test_the_command_names_what_it_skips(tmp_path):
    (tmp_path / "golden.json").write_text('{"p": {"t": 1}}')
    (tmp_path / "old").mkdir()
    for name in ("a.json", "b.yaml", ".DS_Store"):
        (tmp_path / name).write_text('{"p": {"t": 1}}')
    stream = io.StringIO()
    call_command(
        "compare",
        "--golden",
        tmp_path / "golden.json",
        "--outputs",
        tmp_path,
        stdout=io.StringIO(),
        stderr=stream,
    )
    assert "are read: b.yaml, old/." in stream.getvalue()


def test_the_portal_shows_what_it_read_and_what_it_displaces_before_storing(portal):
    Workflow.objects.create(name="house", steps=[])
    page = catalog.post_file(
        portal, "/campaigns/import/", "s.csv", "project,workflow,score\nÉté,house,1"
    ).text
    assert "<td>Été</td>" in page
    assert "is also a workflow that runs here" in page
    assert not Import.objects.exists()


class SimulatedKillError(Exception):
    pass


@pytest.fixture
def killed_before_the_end(monkeypatch):
    """Return a function that interrupts an import as `kill -9` would, with no rollback."""

    def raise_kill_error(*_arguments):
        raise SimulatedKillError

    def run(start):
        with monkeypatch.context() as patch:
            patch.setattr(writer.ImportWriter, "finish_import", raise_kill_error)
            patch.setattr(undo, "undo_import", lambda record: 0)
            with pytest.raises(SimulatedKillError):
                start()

    return run


def test_a_killed_import_is_ignored_and_is_cleared_later(killed_before_the_end):
    import_references({"p": {"t": 1}}, "golden")
    killed_before_the_end(lambda: import_csv("project,workflow,score\nlost,a,1"))
    killed_before_the_end(lambda: import_outputs([WorkflowOutputs("b", {"p": {"t": 1}}, "b")]))
    assert ImportedScore.written.exists()
    assert get_stored_scores() == []
    assert [result.state for result in get_latest_runs(Workflow.objects.all()).values()] == [CellState.FAILED]
    Import.objects.update(written_at=timezone.now() - timedelta(hours=1))
    import_csv("project,workflow,score\np,c,1")
    assert list(Project.objects.values_list("slug", flat=True)) == ["p"]
    assert list(Workflow.objects.values_list("name", flat=True)) == ["c"]
    assert not Validation.objects.exists()


def test_undoing_removes_what_an_import_created_and_restores_what_it_changed():
    Project.objects.create(slug="p", labels={"kind": "memo"})
    Workflow.objects.create(name="house", steps=[])
    undo_import(import_csv("project,workflow,score,kind\np,house,1,invoice\nq,new,1,invoice").records[0])
    assert list(Project.objects.values_list("slug", "golden", "labels")) == [("p", False, {"kind": "memo"})]
    assert not Workflow.objects.get().is_external
    assert not ImportedCriterion.objects.exists()


def test_undoing_restores_the_score_that_was_replaced():
    import_csv("project,workflow,score\np,a,1")
    undo_import(import_csv("project,workflow,score\np,a,9").records[0])
    assert get_stored_scores() == [("a", "p", 1)]


def test_undoing_takes_nothing_from_the_corrected_import_that_followed():
    wrong_import = import_csv("project,workflow,score\np,a,1\ntypo,a,2")
    corrected_import = import_csv("project,workflow,score\np,a,1")
    undo_import(wrong_import.records[0])
    assert get_stored_scores() == [("a", "p", 1)]
    assert list(Project.objects.values_list("slug", "golden")) == [("p", True)]
    undo_import(corrected_import.records[0])
    assert not Project.objects.exists()


def test_a_file_sent_twice_is_one_import():
    for _attempt in range(2):
        import_csv("project,workflow,score\np,a,1\nq,a,")
    assert Import.objects.count() == 1


def test_an_invalid_option_leaves_nothing_imported(tmp_path):
    (path := tmp_path / "scores.csv").write_text("project,workflow,score\np,a,1")
    assert run_compare_command("--scores", path, "--drop", "typo")[0] == 2
    assert not Project.objects.exists()


def test_the_portal_undoes_an_import_and_a_campaign_keeps_its_metrics(portal):
    catalog.upload_and_confirm(
        portal, "/campaigns/import/", "s.csv", "project,workflow,score\np,a,1", criterion="speed"
    )
    campaign = run_campaign("a").campaign
    url = f"/campaigns/import/{Import.objects.get().pk}/undo/"
    assert url in portal.get("/campaigns/import/").text
    assert campaign.get_absolute_url() in portal.get(url).text
    assert "2 of its projects and workflows stay" in portal.post(url, follow=True).text
    assert get_stored_scores() == []
    assert portal.get(campaign.get_absolute_url()).status_code == 200


def test_only_its_owner_or_an_admin_undoes_an_import(portal):
    [record] = import_csv("project,workflow,score\np,a,1").records
    assert portal.post(f"/campaigns/import/{record.pk}/undo/").status_code == 403
    assert get_stored_scores() == [("a", "p", 1)]


def test_the_api_takes_extra_fields_and_undoes(api):
    row = {"project": "p", "workflow": "a", "score": 1, "cost": 0.5, "seconds": 2, "kind": "memo"}
    response = post_json(api, "import/scores", {"scores": [row]}).json()
    assert ImportedScore.objects.values_list("usd", "seconds", "project__labels").get() == (
        0.5,
        2,
        {"kind": "memo"},
    )
    assert api.delete(f"/api/import/scores/{response['id']}").status_code == 204
    assert not Project.objects.exists()


def test_the_gate_points_at_names_that_differ_in_case_rather_than_advise_dropping_one(tmp_path):
    (scores := tmp_path / "s.csv").write_text(
        "project,workflow,score\np1,base,1\np2,base,1\np1,Big,1\np2,big,0\n"
    )
    _code, _report, error = run_compare_command("--scores", scores, "--json")
    assert "differ only in case" in error.partition("Projects common")[2]
    assert "dropping it" not in error
