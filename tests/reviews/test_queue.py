import re
import threading
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone
from scipy.stats import spearmanr

from evaluations.models.review import Review
from evaluations.reviews import queue
from tests.conftest import create_session_client, create_user
from tests.reviews import review_all
from tests.runs import build_standard_versions, judge_versions, queue_recorded
from validations.domain.errors import InputError
from validations.models import Evaluation, Hold, Validation
from validations.runs import retention

QUEUE_URLS = ["/reviews/", "/admin/evaluations/review/add/"]
PURGE_TIME = timezone.now() + timedelta(days=30)


def submit_review(client, url, score, page=None):
    blind_item = (page or client.get(url)).context["blind"]
    return client.post(
        url, {"run": blind_item.run, "request": blind_item.request, "score": score}, follow=True
    )


@pytest.mark.parametrize("url", QUEUE_URLS)
def test_the_judges_score_appears_only_after_the_review(admin, url):
    client, validation = create_session_client(admin), judge_versions()
    validation.evaluations.update(score=3.5, justification="Rather flat.")
    page = client.get(url)
    html_before = page.content.decode()
    assert page.context["subject"].text in html_before
    assert page.context["rubric"].questions in html_before
    assert "Choosing a rain barrel" in html_before
    assert not re.search(r"Rather flat|>3\.5<|v1\.\d|v2\.0|>Style<|Source", html_before)

    html_after = submit_review(client, url, "0").content.decode()
    assert "Rather flat." in html_after
    assert ">3.5<" in html_after
    assert not re.search(r"v1\.\d|v2\.0", html_after)
    assert Review.objects.values_list("score", "judge_score").get() == (0, 3.5)
    assert not validation.evaluations.exclude(score=3.5).exists()


def test_the_order_tells_nothing_of_versions_and_equal_requests_come_once(member):
    validation = judge_versions(repeats=2)
    reviews = review_all(member, validation, criterion="")
    assert len(reviews) == 140
    first_versions = dict(validation.evaluations.order_by("-version").values_list("request", "version"))
    assert abs(spearmanr(range(140), [first_versions[review.request] for review in reviews]).statistic) < 0.35
    assert [review.request for review in reviews] in list_rotations(
        sorted(review.request for review in reviews)
    )
    assert queue.ReviewQueue(member, judge_versions()).get_next_item() is None
    assert queue.ReviewQueue(create_user("member", "second"), validation).count_remaining() == 140


def list_rotations(items):
    return [items[index:] + items[:index] for index in range(len(items))]


@pytest.mark.parametrize("url", QUEUE_URLS)
def test_a_review_cannot_be_changed_once_the_judges_score_was_seen(admin, url):
    client, _validation = create_session_client(admin), judge_versions()
    page = client.get(url)
    submit_review(client, url, "7,5", page)
    assert "Your first score stands" in submit_review(client, url, "2", page).content.decode()
    review = Review.objects.get()
    assert client.post(f"/admin/evaluations/review/{review.pk}/change/", {"score": 2}).status_code == 403
    assert client.post(f"/admin/evaluations/review/{review.pk}/delete/", {"post": "yes"}).status_code == 403
    assert Review.objects.get().score == 7.5
    assert client.get(f"/admin/evaluations/review/{review.pk}/change/").status_code == 200
    assert review.subject.text not in client.get("/admin/evaluations/review/").content.decode()


def test_an_invalid_score_is_kept_and_marked_beside_the_same_text(portal):
    judge_versions()
    page = portal.get("/reviews/?after=8")
    for invalid_score in ("11", "-1", "7.3", "nan", "good", ""):
        response = submit_review(portal, "/reviews/", invalid_score, page)
        assert response.context["blind"] == page.context["blind"]
        assert response.context["form"]["score"].value() == invalid_score
        assert 'aria-invalid="true"' in response.content.decode()
    assert not Review.objects.exists()


def test_the_queue_keeps_to_one_validation_and_criterion(portal):
    validation, _other = judge_versions(), judge_versions(build_standard_versions(" again"))
    url = f"/reviews/?validation={validation.uuid}&criterion=seo"
    page = portal.get(url)
    assert page.context["remaining"] == 28
    assert portal.get(page.context["skip_url"]).context["blind"] != page.context["blind"]
    assert submit_review(portal, url, "5").context["next_url"] == url
    assert Review.objects.values_list("validation", "agreement__wording").get() == (validation.pk, "seo")
    assert portal.get("/reviews/?validation=nonsense").status_code == 404


def test_unfinished_runs_and_unscored_cells_are_not_offered(portal):
    judge_versions().evaluations.update(score=None, error="No reply came back.")
    Validation.objects.filter(pk=judge_versions().pk).update(status="running")
    assert "Nothing is waiting" in portal.get("/reviews/").content.decode()
    assert "has not finished" in portal.get(f"/reviews/?validation={queue_recorded().uuid}").content.decode()


def test_viewers_do_not_review_and_nobody_opens_anothers_review(portal, viewer, admin):
    review = review_all(admin, judge_versions({"v1.0": {"T0": "A barrel"}, "v2.0": {"T0": "A barrel"}}))[0]
    assert create_session_client(viewer).get("/reviews/").url == "/reviews/agreement/"
    assert create_session_client(viewer).post("/reviews/").status_code == 403
    assert portal.get(f"/reviews/{review.pk}/").status_code == 404


def test_the_text_stays_text(portal):
    judge_versions({"v1.0": {"T0": "<b>Barrel</b>"}, "v2.0": {"T0": "<b>Barrel</b>"}})
    for page in (portal.get("/reviews/"), submit_review(portal, "/reviews/", "0")):
        assert "&lt;b&gt;Barrel" in page.content.decode()
        assert "<b>" not in page.content.decode()


def test_a_reviewed_validation_survives_the_purge_and_its_reviewer(member):
    validation = judge_versions()
    review_all(member, validation)
    member.delete()
    assert retention.purge_expired_runs(PURGE_TIME) == 0
    assert (Hold.objects.count(), Review.objects.count()) == (1, 28)
    with pytest.raises(retention.ValidationHeldError, match="a person reviewed it"):
        retention.delete_validation(validation)


def test_a_text_purged_while_on_the_screen_is_explained(portal):
    judge_versions()
    page = portal.get("/reviews/")
    retention.purge_expired_runs(PURGE_TIME)
    assert "its validation was deleted" in submit_review(portal, "/reviews/", "5", page).content.decode()


@pytest.mark.django_db(transaction=True)
def test_in_a_race_with_the_purge_a_review_is_stored_with_its_hold_or_not_at_all():
    reviewer = create_user("member")
    for attempt in range(6):
        validation = judge_versions({"v1.0": {"T0": f"Barrel {attempt}"}, "v2.0": {"T0": "Rain"}})
        blind_item = queue.ReviewQueue(reviewer, validation).get_next_item()
        evaluation, barrier, errors = (
            queue.find_evaluation(blind_item.run, blind_item.request),
            threading.Barrier(2),
            [],
        )
        purge = threading.Thread(target=purge_after_barrier, args=[barrier, errors])
        purge.start()
        barrier.wait()
        if attempt == 0:
            purge.join()
        try:
            stored = queue.save_review(evaluation, reviewer, score=5)[1]
        except InputError:
            stored = False
        purge.join()
        assert not errors
        retained_models = [Hold, Review]
        assert [model.objects.filter(validation=validation.pk).exists() for model in retained_models] == [
            stored
        ] * 2
        assert Evaluation.objects.filter(job=validation.pk).exists() == stored


def purge_after_barrier(barrier, errors):
    barrier.wait()
    try:
        retention.purge_expired_runs(PURGE_TIME)
    except Exception as error:
        errors.append(error)
    finally:
        connection.close()


@pytest.mark.parametrize("url", QUEUE_URLS)
def test_a_mistyped_review_is_undone_and_its_text_asked_again(admin, url):
    client, _validation = create_session_client(admin), judge_versions()
    request_key = client.get(url).context["blind"].request
    submit_review(client, url, "1")
    response = client.post(client.get(url).context["latest_url"], follow=True)
    assert response.context["blind"].request == request_key
    assert not Hold.objects.exists()
    submit_review(client, url, "10", response)
    assert Review.objects.get().score == 10


def test_undoing_a_review_updates_the_agreement_and_keeps_a_hold_that_another_needs(member):
    first, *others = review_all(member, judge_versions())
    texts = Review.objects.first().agreement.texts
    assert (
        create_session_client(create_user("member", "second")).post(f"/reviews/{first.pk}/").status_code
        == 404
    )
    queue.withdraw_review(first)
    assert Review.objects.count() == len(others)
    assert Review.objects.first().agreement.texts == texts - 1
    assert Hold.objects.exists()
