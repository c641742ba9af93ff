import io
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from openpyxl import Workbook

from evaluations.models.review import Agreement, RatingImport, Review
from evaluations.reviews import ratings
from evaluations.reviews.imports import plan_import, start_import
from evaluations.reviews.ratings import RatingScale, read_ratings
from tests.catalog import read_preview_field
from tests.conftest import create_session_client, create_user
from tests.reviews import build_rating_rows, encode_ratings_csv, import_rating_rows
from tests.runs import judge_versions, run_queued_jobs
from validations.domain.errors import InputError
from validations.jobs import control
from validations.jobs.control import resume_job
from validations.judging import local
from validations.models import Criterion, Project, Spend, Validation
from validations.runs.plan import RunOptions

pytestmark = pytest.mark.django_db


def test_a_french_spreadsheet_reads_like_a_clean_file():
    clean = encode_ratings_csv(
        [("Un été", "repetition", 7.5, "fr", "title")], ["text", "criterion", "score", "language", "kind"]
    )
    french_csv = (
        "Notes de mars\r\n\r\nTexte;Critère;Note;Langue;Type\r\nUn été;Répétitions;7,5;Français;Titre\r\n"
    )
    book, workbook = Workbook(), io.BytesIO()
    for row in (["Note", "Texte", "Critère", "Type"], [7.5, "Un été", "REPETITION", "titre"]):
        book.active.append(row)
    book.save(workbook)
    for data in (french_csv.encode("cp1252"), workbook.getvalue()):
        assert read_ratings(data, "saved").scores == read_ratings(clean, "clean").scores


def test_a_declared_scale_is_converted_raters_are_averaged_and_blanks_are_counted():
    rows = [("A", "seo", 1), ("B", "seo", 6), ("B", "seo", 5), ("C", "seo", "")]
    ratings = read_ratings(encode_ratings_csv(rows), "r.csv", scale=RatingScale(1, 6))
    assert (list(ratings.scores.values()), ratings.row_count, ratings.blank_row_count) == ([0, 9], 3, 1)


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([("A", "seo", 55)], "line 2: the score 55 is outside 0 to 10"),
        ([("A", "seo", "80 %")], "line 2: .* is a percentage"),
        ([("A", "seo", "7/10")], "line 2: .* is not a number"),
        ([("A", "charm", 5)], 'line 2: "charm" .* Use one of: quality'),
        ([("", "seo", 5)], "line 2: the column text is blank"),
        ([("A", "", 5)], "line 2: the column criterion is blank"),
        ([("A", "seo", 5, "Elvish")], "line 2: .* not a language"),
        ([("A" * 20_001, "seo", 5)], "line 2: the text is over"),
        ([("A", "seo", "")], "no row has a score"),
        ([(f"A{n}", "seo", 1 + n % 5) for n in range(10)], "from 1 to 5, .* Declare"),
    ],
)
def test_a_doubtful_file_is_rejected_with_the_location_and_the_fix(rows, words):
    with pytest.raises(InputError, match=f"r.csv.*{words}"):
        read_ratings(encode_ratings_csv(rows, ("text", "criterion", "score", "language")), "r.csv")


def test_too_many_ratings_are_rejected(monkeypatch):
    monkeypatch.setattr(ratings, "MAX_RATINGS", 21)
    with pytest.raises(InputError, match="more than 21 ratings"):
        import_rating_rows(build_rating_rows())


def test_the_local_judge_rejects_a_custom_criterion():
    Criterion.objects.create(key="tone", name="House tone", questions="Is it warm?", bands=list("abcde"))
    with pytest.raises(InputError, match="cannot score the custom criterion"):
        import_rating_rows(build_rating_rows(criterion="house tone"))
    assert not RatingImport.objects.exists()


def test_importing_again_adds_nothing_and_a_corrected_score_replaces_the_first(claude):
    rows = build_rating_rows()
    assert import_rating_rows(rows).status == "completed"
    assert import_rating_rows(rows[::-1]) is None
    assert import_rating_rows([(rows[0][0], "quality", 0)]).status == "completed"
    assert (Review.objects.count(), len(claude.billed), Spend.objects.get().calls) == (22, 22, 22)
    assert Agreement.objects.get().figures["error"] == pytest.approx(21 / 22)
    assert not Validation.objects.exists()
    assert not Project.objects.exists()


def test_a_score_that_a_validation_paid_for_is_reused(claude):
    judge_versions({"v1.0": {"T0": "A barrel [[score=4]]"}, "v2.0": {"T0": "A barrel [[score=4]]"}})
    header = ("text", "criterion", "score", "kind", "keyword", "topic")
    row = ("A barrel [[score=4]]", "seo", 9, "title", "rain barrel", "Choosing a rain barrel")
    plan, request_count = (
        plan_import(read_ratings(encode_ratings_csv([row], header), "r", language="en"), RunOptions()),
        claude.usd,
    )
    run_queued_jobs(start_import(plan, None))
    assert (plan.estimate.calls, claude.usd, Review.objects.get().judge_score) == (0, request_count, 4)


def test_an_import_pauses_at_its_budget_and_resumes_without_paying_twice(claude):
    job = import_rating_rows(build_rating_rows(), budget=0.04)
    assert (job.status, job.reason) == ("paused", "run_budget")
    assert claude.usd <= 0.04
    assert 0 < Agreement.objects.get().texts == job.count_scored_reviews() < 22
    resume_job(job, budget=5)
    job = run_queued_jobs(job)
    assert (job.status, job.done, job.total, claude.duplicate_answer_count) == ("completed", 22, 22, 0)


def test_a_text_that_the_judge_fails_on_is_left_out(claude, portal):
    job = import_rating_rows([*build_rating_rows(), ("No. [[fault=refusal]]", "quality", 5)])
    assert (job.status, Agreement.objects.get().texts) == ("partial", 22)
    assert "declined to answer" in portal.get(job.get_absolute_url()).content.decode()


def test_an_import_is_not_finished_by_another_revision_of_the_judge(monkeypatch):
    job = start_import(
        plan_import(read_ratings(encode_ratings_csv(build_rating_rows()), "r"), RunOptions()), None
    )
    monkeypatch.setattr(local, "REVISION", "next")
    assert (run_queued_jobs(job).status, Agreement.objects.get().texts) == ("partial", 0)


def upload_ratings(client, path="", rows=None, **fields):
    file = SimpleUploadedFile("ratings.csv", encode_ratings_csv(rows or build_rating_rows()))
    return client.post(
        f"/reviews/ratings/{path}", {"file": file, "language": "en", "judge": "local"} | fields
    )


def test_a_paid_upload_starts_only_once_its_price_was_shown(portal, claude, settings):
    judge = settings.DEFAULT_MODEL
    assert "Calls: 22. Estimated cost: $0.0" in upload_ratings(portal, judge=judge).content.decode()
    free_quote = read_preview_field(upload_ratings(portal, "?preview"))
    assert upload_ratings(portal, judge=judge, **free_quote).status_code == 200
    quote = read_preview_field(upload_ratings(portal, "?preview", judge=judge))
    assert not RatingImport.objects.exists()
    assert upload_ratings(portal, judge=judge, **quote).url == RatingImport.objects.get().get_absolute_url()


@pytest.mark.parametrize(
    ("fields", "wrong"),
    [({"low": 1}, "high"), ({"low": 5, "high": 1}, "high"), ({"low": 1, "high": 5}, "file")],
)
def test_the_upload_marks_the_invalid_field_and_stores_nothing(portal, fields, wrong):
    form = upload_ratings(portal, **fields).context["form"]
    assert (list(form.errors), form["low"].value()) == ([wrong], str(fields["low"]))
    assert not Review.objects.exists()


def test_its_owner_deletes_an_import_and_the_agreement_follows(portal):
    url = upload_ratings(portal, **read_preview_field(upload_ratings(portal, "?preview"))).url
    run_queued_jobs()
    assert Agreement.objects.get().texts == 22
    assert create_session_client(create_user("member", "second")).post(f"{url}delete/").status_code == 403
    assert "No judge has been checked" in portal.post(f"{url}delete/", follow=True).content.decode()
    assert not Review.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_the_command_quotes_its_price_then_prints_the_agreement(claude, tmp_path, capsys):
    (path := tmp_path / "ratings.csv").write_bytes(encode_ratings_csv(build_rating_rows()))
    with pytest.raises(CommandError, match="--yes") as raised:
        call_command("ratings", path)
    assert (raised.value.returncode, claude.requests) == (3, [])
    assert "Calls: 22" in capsys.readouterr().err
    call_command("ratings", path, "--yes", "--json")
    [agreement] = json.loads(capsys.readouterr().out)["agreement"]
    assert (agreement["texts"], agreement["spearman"]["value"], agreement["bias"]) == (
        22,
        pytest.approx(1),
        -1,
    )
    call_command("ratings")
    assert "Quality: rank correlation 1.00" in capsys.readouterr().out


def test_an_upload_shows_its_texts_before_storing_them(portal):
    assert "<td>Un été sec</td>" in upload_ratings(portal, rows=[("Un été sec", "quality", 8)]).text
    assert not RatingImport.objects.exists()


def get_stored_ratings():
    return sorted((review.subject.text, review.score) for review in Review.objects.all())


@pytest.mark.parametrize(
    ("deleted", "left"),
    [(0, [("Corrected", 9), ("Same", 2)]), (1, [("Corrected", 3), ("Only here", 1), ("Same", 2)])],
)
def test_deleting_an_import_takes_no_rating_from_another(deleted, left):
    first = import_rating_rows(
        [("Only here", "quality", 1), ("Same", "quality", 2), ("Corrected", "quality", 3)]
    )
    second = import_rating_rows([("Same", "quality", 2), ("Corrected", "quality", 9)])
    control.delete_job([first, second][deleted])
    assert get_stored_ratings() == left
    assert Agreement.objects.get().texts == len(left)


def test_a_file_that_only_drops_rows_keeps_its_own_when_the_first_is_deleted():
    first = import_rating_rows([("Kept", "quality", 1), ("Typo", "quality", 2)])
    import_rating_rows([("Kept", "quality", 1)])
    control.delete_job(first)
    assert get_stored_ratings() == [("Kept", 1)]


def test_a_double_click_starts_one_import():
    plan = plan_import(read_ratings(encode_ratings_csv(build_rating_rows()), "r"), RunOptions())
    assert start_import(plan, None)
    assert start_import(plan, None) is None


def test_rows_that_name_no_language_get_that_of_their_texts():
    text = "The barrel is under the gutter, and it fills with the rain that falls on the roof of the shed."
    rows = [(text, "quality", 8), ("Rain barrel", "quality", 9)]
    assert {subject.language for subject, _key in read_ratings(encode_ratings_csv(rows), "r.csv").scores} == {
        "en"
    }
