import pytest
from django.urls import reverse

from evaluations.reviews.queue import ReviewQueue
from tests.campaigns import get_mean_scores, run_campaign
from tests.campaigns.runs import create_recorded_run
from tests.catalog import submit_form
from tests.criteria import analyze_rows, get_judge_requests, plan_rows
from tests.runs import CONFIG, judge_versions
from validations.domain.errors import InputError
from validations.domain.scoring.materials import ExcerptSelector, format_page_text
from validations.models import Criterion, Project
from validations.reports.client_document import build_client_document
from validations.reports.rows import build_score_rows
from validations.reports.serializers import serialize_report
from validations.reports.side_by_side import SideBySide

pytestmark = pytest.mark.django_db

SOURCE = "A barrel keeps the rain for the garden."
CONTEXT = "Our barrels come with a lid. [[fact=lid]]"
ROW = {"input": SOURCE, "output": "A barrel stores the rain for the garden."}


def create_criterion(against, reads="element"):
    return Criterion.objects.create(
        key="own", name="Own", questions="Well?", bands=list("abcde"), reads=reads, against=against
    )


@pytest.mark.parametrize(
    ("against", "shown"),
    [
        ("", {}),
        ("source", {"source": SOURCE}),
        ("context", {"context": CONTEXT}),
        ("sources", {"source": SOURCE, "context": CONTEXT}),
        ("reference", {"reference": "answer: Rain"}),
    ],
)
def test_the_judge_is_shown_what_the_criterion_reads_and_no_more(claude, against, shown):
    Project.objects.create(slug="barrel", reference={"answer": "Rain"})
    create_criterion(against)
    analyze_rows(ROW | {"context": CONTEXT}, criteria_set="none", criteria=["own"])
    [(_, first), (_, second)] = get_judge_requests(claude, pairs=False)
    for message in (first, second):
        assert {
            name: message[name] for name in ("source", "context", "reference") if name in message
        } == shown


@pytest.mark.parametrize("against", ["source", "context", "sources", "reference"])
def test_a_criterion_that_needs_what_the_run_lacks_is_rejected(claude, against):
    create_criterion(against)
    with pytest.raises(InputError, match="“Own” reads the"):
        plan_rows({"output": SOURCE}, {"output": ROW["output"]}, criteria=["own"])


def test_a_page_that_no_request_can_hold_is_rejected(claude):
    long_page = {f"MC{index}": "word " * 18_000 for index in range(5)}
    with pytest.raises(InputError, match="characters at once"):
        plan_rows({"output": long_page}, criteria=["coherence"])


def test_the_form_stores_what_a_criterion_reads(portal):
    bands = {f"band{index}": "Some" for index in range(5)}
    submit_form(
        portal,
        reverse("criterion-new"),
        bands,
        name="Cited",
        questions="Is it?",
        reads="page",
        against="context",
    )
    assert Criterion.objects.values_list("reads", "against").get() == ("page", "context")


def test_a_page_is_read_with_its_headings_fields_and_numbers():
    assert (
        format_page_text({"|T0|": "Rain", "|MC0|": "It falls.", "total": 12, "note": None})
        == "# Rain\n\nIt falls.\n\ntotal: 12"
    )


def test_a_criterion_of_the_whole_page_keeps_its_weight_among_many_elements(claude):
    page = {"T0": "Barrels [[score=2]]"} | {
        f"MC{index}": f"Paragraph {index} [[score=8]]" for index in range(3)
    }
    report = analyze_rows({"output": page}, criteria_set="none", criteria=["quality", "coherence"])
    assert report.overall.breakdown == {"quality": 6.5, "coherence": 2}
    assert report.overall.score == 4.25
    assert report.scored == report.expected == 5


def test_a_step_that_only_scrambles_the_page_raises_an_alert(claude):
    texts = ["First choose a barrel. [[score=9]]", "Then connect the gutter. [[score=3]]"]
    source, output = (
        {f"MC{index}": text for index, text in enumerate(order)} for order in (texts, texts[::-1])
    )
    [step] = analyze_rows({"input": source, "output": output}, criteria=["coherence"]).rows
    assert not step.edits
    assert [(alert.reason, alert.delta) for alert in step.alerts] == [("page_fell", -6)]


def test_the_whole_page_is_in_the_report_and_its_exports(claude, portal):
    report = analyze_rows(
        {"input": f"{SOURCE} [[score=8]]", "output": "A barrel holds rain for a garden. [[score=6]]"},
        criteria=["coherence"],
    )
    report_data = serialize_report(report)
    assert list(report_data["evaluations"]["(page)"]) == ["coherence"]
    assert "coherence" not in report_data["evaluations"]["|MC0|"]
    assert report_data["steps"][0]["wholePageDelta"] == -2
    assert len([row for row in build_score_rows(report)[1] if row[4]]) == report.expected == 12
    assert "Whole page" in str(build_client_document(report.validation))
    explorer = portal.get(report.validation.get_absolute_url(), {"sample": 0}).context["explorer"]
    assert [rubric.key for rubric, _cells in explorer.rows] == ["coherence"]


def test_a_reviewer_sees_what_the_judge_saw(claude, member, portal):
    run = analyze_rows(ROW | {"context": CONTEXT}, criteria_set="none", criteria=["faithfulness"]).validation
    subject = ReviewQueue(member, run).get_next_item().subject
    assert subject.is_page
    assert subject.source == SOURCE
    assert CONTEXT in portal.get(reverse("reviews"), {"validation": run.uuid}).text


def test_two_runs_are_not_compared_on_different_contexts(claude):
    a, b = (
        analyze_rows(ROW | {"output": output, "context": context}, criteria=["faithfulness"]).validation
        for output, context in [("Rain is kept.", "One."), ("Rain is stored.", "Two.")]
    )
    side_by_side = SideBySide(a, b)
    assert "Faithfulness" in [row.name for row in side_by_side.by_criterion]
    assert side_by_side.headline.startswith("No verdict")


def test_a_campaign_compares_whole_pages_that_share_no_tag(claude):
    create_recorded_run("a", {"MC0": "One [[score=8]]"}, criteria=["coherence"])
    create_recorded_run("b", {"body": "Two [[score=5]]"}, criteria=["coherence"])
    request_count = len(claude.requests)
    zero_weights = dict.fromkeys(["quality", "concision", "seo", "repetition", "naturalness"], 0) | {
        "coherence": 1
    }
    assert get_mean_scores(run_campaign("a", "b", weights=zero_weights)) == {"a": 8, "b": 5}
    assert len(claude.requests) == request_count


def test_a_campaign_rejects_a_run_without_a_source(claude):
    judge_versions({"v1.0": {"MC0": "One"}}, config=CONFIG | {"name": "a", "project": "p0", "steps": []})
    with pytest.raises(InputError, match="a · p0: “Faithfulness” reads the source or the context"):
        run_campaign("a", weights={"faithfulness": 1})


@pytest.mark.parametrize(("context", "alerts"), [(CONTEXT, []), ("Our barrels are green.", ["invented"])])
def test_a_claim_found_in_the_context_is_not_invented(claude, context, alerts):
    row = {"input": SOURCE, "output": f"{SOURCE} It has a cover. [[fact=lid]]", "context": context}
    assert [alert.kind for alert in analyze_rows(row, preset="edits").rows[0].alerts] == alerts


def test_a_claim_that_the_context_holds_can_still_be_lost(claude):
    row = {"input": f"{SOURCE} [[fact=lid]]", "output": ROW["output"], "context": CONTEXT}
    assert [alert.kind for alert in analyze_rows(row, preset="edits").rows[0].alerts] == ["lost"]


def test_a_question_replaced_by_its_answer_is_not_lost(claude):
    question = "I have a small garden behind my terraced house. Which size should I pick? [[score=5]]"
    answer = "A standard barrel holds 200 litres, which is enough for most plots. [[score=8]]"
    assert (
        not analyze_rows({"input": question, "output": answer, "context": answer}, criteria_set="answer")
        .rows[0]
        .alerts
    )


def test_a_long_context_is_cut_to_what_is_relevant_to_the_edit():
    filler = " ".join(f"Shelf {index} holds garden tools." for index in range(200))
    excerpt = ExcerptSelector(f"{filler} The overflow valve is made of brass. {filler}", 200).select_excerpt(
        "A brass overflow valve."
    )
    assert excerpt == "The overflow valve is made of brass."
