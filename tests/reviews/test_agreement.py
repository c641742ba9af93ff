from xml.etree import ElementTree

import pytest
from django.template import Context, Template

from evaluations.models.campaign import Campaign
from evaluations.models.review import Agreement
from evaluations.reviews.messages import describe_agreement_level
from evaluations.reviews.scatter import draw_scatter_plot
from tests.conftest import create_session_client, create_user
from tests.reviews import build_rating_rows, import_rating_rows, review_all
from tests.runs import build_standard_versions, judge_versions
from validations.judging import local
from validations.models import Criterion

UNCHECKED_MESSAGE = "This judge is unchecked."


def get_report_html(client, validation):
    return client.get(validation.get_absolute_url()).content.decode()


def test_a_report_says_that_its_judge_is_unchecked_until_enough_texts_are_reviewed(portal, member, claude):
    validation = judge_versions()
    assert UNCHECKED_MESSAGE in get_report_html(portal, validation)
    assert f"/reviews/?validation={validation.uuid}" in get_report_html(portal, validation)
    review_all(member, validation, score=lambda evaluation: evaluation.score - 1)
    page = get_report_html(portal, validation)
    assert UNCHECKED_MESSAGE not in page
    assert "Follows people closely" in page
    assert page.count("Unchecked: 0 of 20 texts") == 4
    assert Agreement.objects.get().figures["bias"] == 1
    assert UNCHECKED_MESSAGE in get_report_html(portal, judge_versions(judge="local"))


def test_several_reviewers_of_a_text_count_once_as_their_mean(member):
    validation = judge_versions()
    review_all(member, validation, score=lambda _: 2)
    review_all(create_user("member", "second"), validation, score=lambda _: 5)
    review_all(member, judge_versions(personality={"nom": "Plain"}), score=lambda _: 8)
    agreement = Agreement.objects.get()
    assert (agreement.texts, {human_score for human_score, _judge, _count in agreement.points}) == (28, {5})
    assert describe_agreement_level(agreement) == "The scores are too alike to rank"


def test_rewording_a_custom_criterion_starts_again_but_reweighting_does_not(portal, member, claude):
    Criterion.objects.create(key="tone", name="Tone", questions="Is it warm?", bands=list("abcde"))
    first = judge_versions(criteria=["tone"], preset="economy")
    review_all(member, judge_versions(criteria=["tone"]), "tone")
    Criterion.objects.update(weight=3)
    assert UNCHECKED_MESSAGE not in get_report_html(
        portal, judge_versions(criteria=["tone"], preset="economy")
    )
    Criterion.objects.update(questions="Is it cold?")
    reworded = judge_versions(criteria=["tone"], preset="economy")
    assert UNCHECKED_MESSAGE in get_report_html(portal, reworded)
    assert UNCHECKED_MESSAGE not in get_report_html(portal, first)
    review_all(member, reworded, "tone")
    assert Agreement.objects.count() == 2


def test_revisions_of_the_local_judge_are_not_pooled(portal, member, monkeypatch):
    reviewed, unreviewed = judge_versions(), judge_versions(build_standard_versions(" too"))
    review_all(member, reviewed)
    monkeypatch.setattr(local, "REVISION", "next")
    latest = judge_versions()
    assert UNCHECKED_MESSAGE in get_report_html(portal, latest)
    assert UNCHECKED_MESSAGE not in get_report_html(portal, reviewed)
    review_all(member, unreviewed)
    review_all(member, latest)
    review_all(create_user("member", "second"), reviewed)
    assert [agreement.texts for agreement in Agreement.objects.order_by("pk")] == [56, 28]
    assert portal.get("/reviews/agreement/").content.decode().count("earlier revision") == 1


def test_the_page_plots_every_text_and_lists_the_worst_first(viewer, claude):
    import_rating_rows([*build_rating_rows(), ("<i>Odd</i> one. [[score=9]]", "quality", 0)])
    agreement = Agreement.objects.get()
    page = create_session_client(viewer).get(agreement.get_absolute_url())
    assert (page.context["worst"][0].people, page.context["worst"][0].judge) == (0, 9)
    assert "&lt;i&gt;Odd" in page.content.decode()
    assert len(ElementTree.fromstring(draw_scatter_plot(agreement)).findall("{*}circle")) == 11
    assert sum(count for *_coordinates, count in agreement.points) == 23


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [(0.6, 0.9, "closely"), (0.59, 0.99, "in part"), (0.1, 0.95, "Not settled"), (-0.9, 0.29, "Does not")],
)
def test_the_interpretation_comes_from_the_interval(low, high, words):
    metrics = {"spearman": high, "spearman_low": low, "spearman_high": high, "error": 0}
    assert words in describe_agreement_level(Agreement(texts=20, figures=metrics))


def test_any_page_shows_a_judges_agreement_in_one_query(claude, django_assert_num_queries):
    judge = import_rating_rows(build_rating_rows()).judge
    context = Context({"judge": judge, "criteria": judge_versions(preset="economy").rubrics})
    with django_assert_num_queries(1):
        rendered = Template("{% load reviews %}{% render_judge_agreement judge criteria %}").render(context)
    assert "1.0 (0.9 to 1.1)" in rendered


def test_a_campaign_shows_the_agreement_of_the_revision_that_judged_it(member, monkeypatch):
    validation = judge_versions()
    review_all(member, validation)
    campaign = Campaign.objects.create(
        judge="local",
        judge_revision=validation.judge_revision,
        rubrics={"en": validation.rubrics, "fr": validation.rubrics},
    )
    monkeypatch.setattr(local, "REVISION", "next")
    template = Template("{% load reviews %}{% render_judge_agreement campaign.judge campaign.rubrics job %}")
    assert template.render(Context({"campaign": campaign, "job": campaign})).count("Unchecked: 0") == 4
    assert UNCHECKED_MESSAGE in template.render(Context({"campaign": campaign, "job": None}))
