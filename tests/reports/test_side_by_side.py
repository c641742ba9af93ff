import pytest
from django.urls import reverse

from tests.runs import CONFIG, judge_versions, queue_recorded
from validations.models import Criterion, Evaluation, Validation
from validations.reports.side_by_side import SideBySide
from validations.templatetags.insights import draw_side_by_side_chart

pytestmark = pytest.mark.usefixtures("claude")


def build_content(*scores):
    return {
        f"T{index}": f"Title {index} [[score={score}]]"
        for index, score in enumerate(scores)
        if score is not None
    }


def create_run(*scores, source=(5, 5, 5, 5), **options):
    return judge_versions({"v1.0": build_content(*source), "v2.0": build_content(*scores)}, **options)


def get_comparison_page(portal, a, b):
    return portal.get(reverse("side-by-side", args=[a.uuid, b.uuid])).content.decode()


def test_a_fixed_step_shows_its_gain_with_an_interval(portal):
    broken, fixed = create_run(4, 4, 4, 9), create_run(6, 6.5, 7, 9)
    effect = SideBySide(broken, fixed).effect
    assert (effect.changed, effect.compared, effect.page_delta) == (3, 4, 1.875)
    assert "B scores higher than A: +2.50 points" in get_comparison_page(portal, broken, fixed)
    assert "+1.25 to +3.75" in get_comparison_page(portal, broken, fixed)
    assert "B scores lower than A: −2.50 points" in get_comparison_page(portal, fixed, broken)


@pytest.mark.parametrize("scores", [(9, 5, 5, 5), (8, 4, 7, 5)])
def test_insufficient_or_mixed_evidence_gives_no_winner(scores):
    assert SideBySide(create_run(5, 5, 5, 5), create_run(*scores)).headline == "Neither is clearly better."


def test_dropping_a_hard_element_earns_nothing(portal):
    complete, pruned = create_run(8, 8, 8, 0), create_run(8, 8, 8, None)
    pair = SideBySide(complete, pruned)
    assert [(side.final.score, side.elements_judged) for side in pair.runs] == [(8, 4), (8, 3)]
    assert pair.headline.endswith("Neither is clearly better. 1 alert to check.")
    assert "Lost, T3:" in get_comparison_page(portal, complete, pruned)


def test_a_cell_unscored_in_one_leaves_the_comparison_for_both():
    a, b = create_run(0, 6), create_run(10, 7)
    Evaluation.objects.filter(job=b, element="T0").update(score=None, error="Refused")
    assert [side.final.score for side in SideBySide(a, b).runs] == [6, 7]


def test_only_criteria_with_the_same_wording_are_compared():
    Criterion.objects.create(key="tone", name="Tone", questions="Warm?", bands=list("abcde"))
    a = create_run(5, criteria=["tone"])
    Criterion.objects.update(questions="Cold?")
    pair = SideBySide(a, create_run(6, criteria=["tone"], preset="economy"))
    assert [rubric.key for rubric in pair.rubrics] == ["quality", "seo", "naturalness"]
    assert any("Concision, Repetition, Tone" in note for note in pair.notes)


@pytest.mark.parametrize(
    ("other", "why"),
    [
        (lambda: create_run(9, 9, 9, judge="local"), "different judges"),
        (
            lambda: create_run(9, 9, 9, config=CONFIG | {"language": "fr"}),
            "no criterion with the same wording",
        ),
        (
            lambda: judge_versions({"v1.0": {"MC0": "Nothing like the others."}}),
            "No element was scored in both",
        ),
        (lambda: queue_recorded(), "No element was scored in both"),
        (
            lambda: create_run(9, 9, 9, source=[1], config=CONFIG | {"project": "other"}),
            "The projects differ",
        ),
    ],
)
def test_what_is_not_comparable_gets_a_reason_and_no_difference(portal, other, why):
    page = get_comparison_page(portal, create_run(4, 4, 4), other())
    assert "not comparable" in page
    assert why in page
    assert "B − A" not in page


def test_a_run_without_a_final_version_is_not_comparable(portal):
    a, b = create_run(4), create_run(5)
    b.versions.all().delete()
    assert "has no final version" in get_comparison_page(portal, a, b)


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"personality": {"nom": "Coach"}}, "The personalities differ"),
        ({"config": CONFIG | {"topic": "Another"}}, "The briefs differ"),
    ],
)
def test_other_conditions_withhold_the_verdict(portal, options, why):
    page = get_comparison_page(portal, create_run(4, 4, 4), create_run(9, 9, 9, **options))
    assert "No verdict" in page
    assert why in page
    assert "scores higher" not in page


def test_a_cancelled_run_gets_no_verdict():
    a, b = create_run(4, 4, 4), create_run(9, 9, 9)
    b.status = "cancelled"
    assert SideBySide(a, b).headline.startswith("No verdict")


def test_the_judges_noise_on_identical_texts_is_no_gain():
    a, b = create_run(4, 4, 4), create_run(4, 4, 4)
    Evaluation.objects.filter(job=b).update(score=6)
    pair = SideBySide(a, b)
    assert pair.headline == "The two final versions are identical."
    assert any("comes from the judge" in note for note in pair.notes)


def test_the_chart_covers_one_scope_and_aligns_the_final_versions():
    longer = judge_versions(
        {"v1.0": build_content(2), "v1.1": build_content(3, 9), "v2.0": build_content(4, 9)}
    )
    pair = SideBySide(create_run(6, 0), longer)
    assert [[mean.score for _, mean in side.by_version] for side in pair.runs] == [[5, 6], [2, 3, 4]]
    assert draw_side_by_side_chart(pair).count("<circle") == 5
    assert draw_side_by_side_chart(pair).count(">Final<") == 1


def test_texts_stay_text(portal):
    a, b = (
        judge_versions({"v1.0": {"<i>": f"<script>{word}"}}, config=CONFIG | {"name": "<u>"}) for word in "ab"
    )
    page = get_comparison_page(portal, a, b)
    assert "&lt;script&gt;" in page
    assert not any(markup in page for markup in ("<script>", "<i>", "<u>"))


def test_the_picker_offers_the_same_project_first_and_puts_the_earlier_run_as_a(portal):
    earlier, current, local = queue_recorded(), queue_recorded(), queue_recorded(judge="local")
    other_project_run = queue_recorded(config=CONFIG | {"project": "compost"})
    url = reverse("compare", args=[current.uuid])
    response = portal.get(url)
    assert list(response.context["page"]) == [earlier, local, other_project_run]
    for a, b in ((earlier, current), (current, local)):
        assert reverse("side-by-side", args=[a.uuid, b.uuid]) in response.content.decode()
    assert list(portal.get(url, {"q": "compost"}).context["page"]) == [other_project_run]
    assert url in portal.get(current.get_absolute_url()).content.decode()


def test_a_run_is_not_compared_with_itself_or_with_a_deleted_run(portal):
    a, b = queue_recorded(), queue_recorded()
    Validation.objects.filter(pk=b.pk).delete()
    assert portal.get(reverse("side-by-side", args=[a.uuid, b.uuid])).status_code == 404
    assert portal.get(reverse("side-by-side", args=[a.uuid, a.uuid])).url == reverse("compare", args=[a.uuid])
