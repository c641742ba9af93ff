import gzip
import json
import re
from importlib import import_module
from pathlib import Path

import pytest

from tests.processes import ROOT
from tests.stored.loading import load_dump
from validations.domain.scoring.pairwise import PairwiseJudgment, compute_consensus

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/database.sql.gz"))
MESSAGE_KEYS = {"headline", "message", "warnings", "biasNotes", "scope", "outlook"}
# A campaign's bounds follow the current statistical method. Its scores, ranks and winner must not change.
CAMPAIGN_BOUNDS = re.compile(
    r"(headToHead\[\d+]\.(low|high)|ruledOutFailureRate|tiedWithin|moreProjectsNeeded)$"
)


# What the rules of verdicts derive from the stored edits. Texts, scores, costs and answers must not change.
VERDICT_FIELDS = r"verdict|negligible|alerts|allowed|worstEdit|edits\.(judged|better|worse)"
STUDY_FIELDS = r"recommendation|reason|effect|low|high|alerted|projects|best|worst|"
STUDY_FIELDS += r"byProject\.[^.]+\.(effect|\w*[aA]lerts)"


def list_derived_paths(release, report):
    """Return the patterns of the paths in `report` whose values a later version may compute differently."""
    is_run = "samples" in report
    patterns = (
        [CAMPAIGN_BOUNDS] if is_run else [CAMPAIGN_BOUNDS, r"^report\.(done|total)$"]
    )  # they count calls now
    patterns.append(rf"^report\.steps\[\d+]\.({VERDICT_FIELDS}{'' if is_run else '|' + STUDY_FIELDS})$")
    return patterns


def assert_reports_match(expected, actual, path, derived_paths):
    """A later version may add fields, reword its sentences and recompute `derived_paths`, and nothing else."""
    if any(re.search(pattern, path) for pattern in derived_paths):
        return
    if isinstance(expected, dict):
        for key in expected.keys() - MESSAGE_KEYS:
            assert_reports_match(expected[key], actual[key], f"{path}.{key}", derived_paths)
    elif isinstance(expected, list):
        for index, pair in enumerate(zip(expected, actual, strict=True)):
            assert_reports_match(*pair, f"{path}[{index}]", derived_paths)
    elif actual is None and re.search(r"config\.steps\[\d+]\.usd$", path):
        assert not expected, path  # 0.1.0 reported an unknown cost as 0
    else:
        assert actual == expected, path


RESUME_SCRIPT = """
import contextlib, io, json
from django.core.management import CommandError, call_command
for uuid in {uuids}:
    output = io.StringIO()
    with contextlib.suppress(CommandError):  # a failed gate or an incomplete job still prints its report
        call_command("resume", uuid, "--json", stdout=output)
    print(json.dumps(json.loads(output.getvalue())))
"""


def resume_jobs(stored, uuids):
    """Return the output of `validator resume UUID --json` for each of `uuids`, from a single process."""
    process = stored.run_validator("shell", "--no-imports", "-c", RESUME_SCRIPT.format(uuids=uuids))
    assert process.returncode == 0, process.stderr
    return [json.loads(line) for line in process.stdout.splitlines()]


def test_at_least_one_release_is_stored():
    assert RELEASES


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_database_migrates_whole_and_gives_the_same_reports(db, release, tmp_path):
    with load_dump(release / "database.sql.gz", tmp_path) as (stored, counts):
        stored.migrate()
        reports = json.loads(gzip.decompress((release / "reports.json.gz").read_bytes()))
        current_reports = resume_jobs(stored, [report["uuid"] for report in reports])
        for report, actual in zip(reports, current_reports, strict=True):
            assert_reports_match(report, actual, "report", list_derived_paths(release, report))
        assert stored.rows("SELECT count(*) FROM validations_validation WHERE rules_revision = 0") == [(0,)]
        counts.pop("validations_inspection", None)  # a first version now has one too
        counts.pop("evaluations_importchange", None)  # replaced by rows that belong to their import
        assert {table: stored.rows(f"SELECT count(*) FROM {table}")[0][0] for table in counts} == counts


def test_stored_versions_become_a_chain_of_rewrites(db, tmp_path):
    with load_dump(RELEASES[-1] / "database.sql.gz", tmp_path) as (stored, _counts):
        stored.migrate()
        kinds = stored.rows(
            "SELECT DISTINCT name <> '', position > 0, role, position - derives_from FROM validations_version"
        )
        source, final_copy = (False, False, "", None), (False, True, "", 1)
        draft, rewrite = (True, False, "draft", None), (True, True, "rewrite", 1)
        assert set(map(tuple, kinds)) == {source, draft, rewrite, final_copy}


def test_the_first_releases_recorded_steps_have_an_unknown_cost(db, tmp_path):
    with load_dump(RELEASES[0] / "database.sql.gz", tmp_path) as (stored, _counts):
        stored.migrate()
        costs_of_recorded_steps = stored.rows(
            "SELECT DISTINCT usd FROM validations_version JOIN validations_validation ON job_ptr_id = validation_id "
            "JOIN validations_workflow AS workflow ON workflow.id = workflow_id WHERE workflow.steps IS NULL"
        )
        assert [usd for [usd] in costs_of_recorded_steps] == [None]


def test_the_first_releases_campaigns_store_the_sample_that_they_judged_or_a_matching(db, tmp_path):
    with load_dump(RELEASES[0] / "database.sql.gz", tmp_path) as (stored, _counts):
        stored.migrate()
        samples = stored.rows(
            "SELECT campaign_id, project_id, sample FROM evaluations_frozenproject WHERE sample IS NOT NULL"
        )
        judged = stored.rows(
            "SELECT DISTINCT job_id, project_id, element FROM validations_evaluation "
            "JOIN validations_version AS version ON version.id = version_id "
            "JOIN validations_validation ON job_ptr_id = validation_id WHERE job_id <> validation_id"
        )
        matchings = stored.rows(
            "SELECT id FROM evaluations_campaign LEFT JOIN evaluations_matching ON campaign_id = job_ptr_id "
            "WHERE criterion = 'reference'"
        )
    assert judged
    assert {(*ids, key) for *ids, sample in samples for key in json.loads(sample)} == set(judged)
    assert matchings
    assert (None,) not in matchings


def test_jobs_paused_under_the_first_release_resume_and_pay_only_for_what_is_missing(claude, tmp_path):
    """The dump holds a standard run, and a campaign that launched four runs. Each paused at its budget."""
    with load_dump(RELEASES[0] / "paused.sql.gz", tmp_path) as (stored, _counts):
        [[paid_call_count]] = stored.rows("SELECT sum(calls) FROM validations_spend")
        assert 0 < paid_call_count < 140
        stored.migrate()
        assert stored.rows("SELECT seen_at FROM validations_uptime") == stored.rows(
            "SELECT seen_at FROM validations_worker"
        )
        [[run]] = stored.rows("SELECT uuid FROM validations_job WHERE done > 0 AND total = 260")
        [[campaign]] = stored.rows("SELECT uuid FROM validations_job WHERE kind = 'evaluations.campaign'")

        assert stored.rows("SELECT count(*) FROM evaluations_frozenproject WHERE sample IS NULL") == [(0,)]

        report = json.loads(stored.run_validator("resume", run, "--budget", 5, "--json").stdout)
        assert report["status"] == "completed"
        assert report["scored"] == 260
        assert sum(map(is_score_request, claude.requests)) == 140 - paid_call_count

        report = json.loads(stored.run_validator("resume", campaign, "--budget", 5, "--json").stdout)
        assert report["status"] == "completed"
        assert report["commonProjects"] == 2


def test_resume_judges_the_edits_of_a_completed_run_of_the_first_release(claude, tmp_path):
    reports = json.loads(gzip.decompress((RELEASES[0] / "reports.json.gz").read_bytes()))
    uuid = next(report["uuid"] for report in reports if "samples" in report)
    with load_dump(RELEASES[0] / "database.sql.gz", tmp_path) as (stored, _counts):
        stored.migrate()
        report = json.loads(stored.run_validator("resume", uuid, "--read-edits", "--json").stdout)
    assert report["status"] == "completed"
    assert report["editsRead"] is True
    assert claude.requests
    assert not any(map(is_score_request, claude.requests))


def is_score_request(request):
    return "score" in request["output_config"]["format"]["schema"]["properties"]


def test_paid_judgments_keep_their_justification_and_count_under_the_current_rules(db, tmp_path):
    query = (
        "SELECT answer FROM validations_reading JOIN validations_validation ON job_ptr_id = job_id "
        "WHERE judge != 'local' ORDER BY validations_reading.id"
    )
    with load_dump(RELEASES[1] / "database.sql.gz", tmp_path) as (stored, _counts):
        before = [json.loads(answer) for [answer] in stored.rows(query)]
        stored.migrate()
        after = [PairwiseJudgment(**json.loads(answer)) for [answer] in stored.rows(query)]
        [[alert_count]] = stored.rows("SELECT count(*) FROM validations_storedalert")
    assert before
    assert [(old["justification"], old["better"]) for old in before] == [
        (new.justification, new.better) for new in after
    ]
    assert alert_count > 0


@pytest.mark.parametrize(
    ("information", "unsourced", "expected"),
    [
        ("conflict", (True, False), {"repair"}),
        ("conflict", (False, True), {"new_error"}),
        ("conflict", (True, True), {"serious"}),
        ("only_B", (False, False), set()),
        ("only_A", (False, False), {"serious"}),
    ],
)
def test_a_judgment_made_with_a_context_keeps_its_meaning(information, unsourced, expected):
    [migration] = (ROOT / "validations/migrations").glob("*_convert_judgments.py")
    convert_answer = import_module(f"validations.migrations.{migration.stem}").convert_answer
    mirrored = {"only_A": "only_B", "only_B": "only_A"}.get(information, information)
    answers = [
        {
            "justification": "",
            "better": "tie",
            "serious": True,
            "information": ordered_information,
            "a_unsourced": a,
            "b_unsourced": b,
        }
        for ordered_information, (a, b) in ((information, unsourced), (mirrored, unsourced[::-1]))
    ]
    consensus = compute_consensus(
        *(
            PairwiseJudgment(**convert_answer(answer, swapped=bool(index)))
            for index, answer in enumerate(answers)
        )
    )
    assert {name for name in ("repair", "new_error", "serious") if getattr(consensus, name)} == expected
