"""`validator validate` on several runs, its gate, and its summary for a pull request."""

import io
import json

import pytest
from django.core.management import CommandError, call_command

from evaluations.models import Study
from evaluations.studies.plan import StudyOptions, plan_stored_study
from tests.runs import write_run
from tests.studies.studies import STEPS, TREES, build_page, build_versions, write_runs
from validations.models import Validation

pytestmark = pytest.mark.django_db

HARMLESS_STEPS = {"Terms": STEPS["Terms"]}
STUFFING_STEPS = {"SEO": STEPS["SEO"]}


def run_validate(*arguments):
    call_command("validate", *map(str, arguments), stdout=(stdout := io.StringIO()), stderr=io.StringIO())
    return stdout.getvalue()


def expect_command_error(*arguments, exit_code):
    with pytest.raises(CommandError) as error:
        run_validate(*arguments)
    assert error.value.returncode == exit_code
    return str(error.value)


def build_refusing_step(tree):
    refusal = "I'm sorry, but I can't help with that request."
    return {"Terms": lambda text: refusal if f"old {tree}" in text else STEPS["Terms"](text)}


def test_a_directory_of_runs_makes_a_study_that_scores_no_sample(tmp_path):
    report = json.loads(run_validate(write_runs(tmp_path), "--json"))

    assert report["runs"] == 8
    assert report["preset"] == "edits"
    assert [step["verdict"] for step in report["steps"]] == ["improved", "degraded", "unclear"]
    assert report["steps"][2]["negligible"]
    assert report["steps"][2]["usd"] == 0.02


def test_runs_with_no_config_are_one_workflow_whether_listed_or_in_a_directory(tmp_path):
    directories = [write_run(tmp_path / tree, build_versions(tree), {}) for tree in TREES[:2]]

    assert json.loads(run_validate(tmp_path, "--json"))["projects"] == 2
    assert json.loads(run_validate(*directories, "--json"))["projects"] == 2


def test_several_projects_make_a_study_whose_runs_can_be_studied_again(tmp_path):
    steps = [{"name": "Terms", "type": "replace", "rules": [{"find": "soil", "with": "ground"}]}]
    (workflow := tmp_path / "flow.json").write_text(json.dumps({"name": "flow", "steps": steps}))
    for tree in TREES[:2]:
        (tmp_path / f"{tree}.json").write_text(
            json.dumps({"slug": tree, "language": "en", "content": build_page(tree)})
        )

    run_validate("--workflow", workflow, "--project", tmp_path / "ash.json", tmp_path / "beech.json")
    run_validate("--workflow", "flow", "--stored")
    run_validate(*Validation.objects.values_list("uuid", flat=True))

    assert [study.project_count for study in Study.objects.all()] == [2, 2, 2]
    assert Validation.objects.count() == 2


def test_an_unreadable_run_is_named_before_anything_is_spent(tmp_path, claude):
    (write_runs(tmp_path) / "elm/versions/v1.1.json").write_text("{")

    assert "elm" in expect_command_error(tmp_path, exit_code=2)
    assert not claude.requests
    assert not Validation.objects.exists()


def test_a_dry_run_gives_the_calls_and_starts_nothing(tmp_path, claude):
    assert json.loads(run_validate(write_runs(tmp_path), "--dry-run", "--json"))["calls"] == 8 * 6 * 2
    assert not Study.objects.exists()


def test_the_gate_names_a_degraded_step(tmp_path):
    message = expect_command_error(write_runs(tmp_path), "--fail-on-degraded", exit_code=3)

    assert "“SEO”: degraded" in message
    assert "Trim" not in message


def test_the_gate_fails_on_one_sure_alert(tmp_path):
    message = expect_command_error(
        write_runs(tmp_path, build_refusing_step("elm")), "--fail-on-degraded", exit_code=3
    )

    assert message.endswith("“Terms”: sure alerts on 1 project (elm).")


def test_the_gate_only_lists_an_alert_that_the_judge_alone_raised(tmp_path, claude):
    steps = {"Terms": lambda text: text + " [[fact=frost]]" if "old elm" in text else text}

    assert "Alerts to check: elm." in run_validate(write_runs(tmp_path, steps), "--fail-on-degraded")


def test_with_too_few_projects_the_gate_still_stops_a_page_that_is_plainly_worse(tmp_path):
    for tree in TREES[:2]:
        page = {f"|MC+{n}|": f"Lay mulch number {n} under the {tree} tree in spring." for n in range(12)}
        stuffed = {tag: STEPS["SEO"](text) for tag, text in page.items()}
        config = {"name": "trees", "project": tree, "keyword": "garden tips", "language": "en"}
        write_run(tmp_path / tree, {"v1.0": page, "v1.1": stuffed}, config)

    assert "degraded on ash, beech" in expect_command_error(tmp_path, "--fail-on-degraded", exit_code=3)


def test_a_baseline_lets_known_harm_through_and_stops_new_harm(tmp_path):
    baseline_runs = write_runs(tmp_path / "known", STUFFING_STEPS | build_refusing_step("elm"))
    (baseline := tmp_path / "main.json").write_text(run_validate(baseline_runs, "--json"))

    run_validate(baseline_runs, "--baseline", baseline)
    message = expect_command_error(
        write_runs(tmp_path / "new", STUFFING_STEPS | build_refusing_step("ash")),
        "--baseline",
        baseline,
        exit_code=3,
    )

    assert "“Terms”: sure alerts on 1 project (ash)." in message
    assert "SEO" not in message


def test_a_baseline_stops_a_degraded_step_that_got_worse(tmp_path):
    partial_stuffing = {"SEO": lambda text: STEPS["SEO" if "old" in text else "Terms"](text)}
    (baseline := tmp_path / "main.json").write_text(
        run_validate(write_runs(tmp_path / "a", partial_stuffing, TREES), "--json")
    )

    message = expect_command_error(
        write_runs(tmp_path / "b", STUFFING_STEPS, TREES), "--baseline", baseline, exit_code=3
    )

    assert "“SEO”: more degraded than in the baseline" in message


@pytest.mark.parametrize(
    ("baseline", "fault"),
    [
        ([], "not the report of a finished study"),
        (
            {"runs": 8, "judge": "other", "steps": [{"name": "SEO", "verdict": "degraded"}]},
            "Use the same judge",
        ),
    ],
)
def test_an_incompatible_baseline_is_rejected_first(tmp_path, baseline, fault):
    (path := tmp_path / "main.json").write_text(json.dumps(baseline))

    assert fault in expect_command_error(write_runs(tmp_path / "runs"), "--baseline", path, exit_code=2)
    assert not Study.objects.exists()


def test_the_summary_is_written_when_the_gate_fails_and_keeps_names_as_text(tmp_path):
    runs = write_runs(tmp_path / "runs", {"@team | <b> ![x](https://a.example) #12": STEPS["SEO"]})

    expect_command_error(runs, "--fail-on-degraded", "--markdown", tmp_path / "comment.md", exit_code=3)

    comment = (tmp_path / "comment.md").read_text()
    assert "The gate failed." in comment
    assert [
        markup for markup in ("@team", " <b>", "![x]", "https://", "#12", "team | ") if markup in comment
    ] == []


def test_a_language_that_the_judge_does_not_read_is_never_called_harmless(tmp_path):
    for tree in TREES:
        page = {
            f"|MC+{n}|": f"Der Baum {tree} braucht im {month} Wasser."
            for n, month in enumerate(["Mai", "Juli"])
        }
        versions = {
            "v1.0": page,
            "v1.1": {tag: text.replace("braucht", "benötigt") for tag, text in page.items()},
        }
        write_run(tmp_path / tree, versions, {"name": "baum", "project": tree, "language": "de"})

    report = json.loads(run_validate(tmp_path, "--json"))

    assert not report["steps"][0]["negligible"]
    assert "only the free checks ran" in report["warnings"][0]
    stored_plan = plan_stored_study(Validation.objects.all(), StudyOptions(judge="local"))
    assert not stored_plan.runs
    assert "German" in " ".join(stored_plan.get_warnings())


def test_a_baseline_passes_the_same_results_when_fewer_steps_make_them_a_verdict(tmp_path, claude):
    degrading_step = {"Dull": lambda text: text + " [[score=4]]" if "old" in text else text}
    neutral_steps = {
        name: lambda text, name=name: f"{text} {name}." for name in ("One", "Two", "Three", "Four", "Five")
    }
    (baseline := tmp_path / "main.json").write_text(
        run_validate(write_runs(tmp_path / "main", degrading_step | neutral_steps), "--json")
    )
    assert json.loads(baseline.read_text())["steps"][0]["verdict"] == "unclear"

    report = run_validate(write_runs(tmp_path / "new", degrading_step), "--baseline", baseline, "--json")

    assert json.loads(report)["steps"][0]["verdict"] == "degraded"


def test_a_gap_does_not_hide_a_failed_gate_nor_offer_a_useless_resume(tmp_path):
    write_runs(tmp_path)
    write_runs(tmp_path, {"Trim": STEPS["Trim"]}, ["willow"])

    message = expect_command_error(tmp_path, "--fail-on-degraded", exit_code=1)

    assert "“SEO”: degraded" in message
    assert "resume" not in message
