"""Concurrent edits of one workflow."""

import random

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.catalog import read_form_data, submit_form
from tests.catalog.test_workflows import STEPS, post_editor_action, save_steps
from tests.conftest import create_session_client
from tests.runs import run_queued_jobs
from tests.studies.studies import TREES
from tests.studies.variants import RULE_STEPS, queue_workflow_study, try_variant
from validations.catalog.workflows import find_editable_revision
from validations.domain.step_merge import merge_steps
from validations.models import Workflow


def build_step(name, prompt=None, **fields):
    return {"type": "rewrite", "name": name, "prompt": prompt or f"Work on the {name}.", **fields}


TONE, FACTS, LINKS, EXTRA = map(build_step, ("tone", "facts", "links", "extra"))


def read_resolutions(page):
    return [node.attributes["data-resolution"] for node in LexborHTMLParser(page.text).css(".their-change")]


def get_steps():
    return find_editable_revision("flow").steps


@pytest.fixture
def open_editor(portal):
    return lambda steps: portal.get(f"/workflows/{save_steps(steps).pk}/edit/")


@pytest.fixture
def editor(open_editor):
    return open_editor([TONE, FACTS, LINKS])


@pytest.mark.parametrize(
    ("theirs", "typed", "resolutions", "expected"),
    [
        pytest.param(
            [TONE, FACTS | {"prompt": "Theirs"}, LINKS],
            {"s0-prompt": "Mine"},
            ["merged"],
            [TONE | {"prompt": "Mine"}, FACTS | {"prompt": "Theirs"}, LINKS],
            id="different steps",
        ),
        pytest.param(
            [TONE | {"name": "voice", "intensity": "light"}, FACTS, LINKS],
            {"s0-prompt": "Mine"},
            ["merged", "merged"],
            [build_step("voice", "Mine", intensity="light"), FACTS, LINKS],
            id="different fields of a step",
        ),
        pytest.param(
            [TONE | {"prompt": "Theirs"}, FACTS, LINKS],
            {"s0-prompt": "Mine"},
            ["replaced"],
            [TONE | {"prompt": "Mine"}, FACTS, LINKS],
            id="same field",
        ),
        pytest.param(
            [TONE | {"prompt": "seo"}, FACTS, LINKS],
            {"s0-prompt": "Mine"},
            ["replaced"],
            [TONE | {"prompt": "Mine"}, FACTS, LINKS],
            id="ready-made prompt against a typed one",
        ),
        pytest.param(
            [EXTRA, LINKS, TONE],
            {"s0-prompt": "Mine"},
            ["merged"] * 3,
            [EXTRA, LINKS, TONE | {"prompt": "Mine"}],
            id="they add, remove and move",
        ),
        pytest.param(
            [FACTS, LINKS],
            {"s0-prompt": "Mine"},
            ["restored"],
            [TONE | {"prompt": "Mine"}, FACTS, LINKS],
            id="they remove the step that I edit",
        ),
    ],
)
def test_the_first_save_merges_and_the_second_stores(portal, editor, theirs, typed, resolutions, expected):
    save_steps(theirs)

    warning_page = post_editor_action(portal, editor, "", typed)
    assert read_resolutions(warning_page) == resolutions
    assert get_steps() == theirs

    post_editor_action(portal, warning_page, "")
    assert get_steps() == expected


def test_removing_a_step_that_they_rewrote_is_reported_as_a_removal(portal, editor):
    page = post_editor_action(portal, editor, "remove-1")
    save_steps([TONE, FACTS | {"prompt": "Theirs"}, LINKS])

    assert read_resolutions(post_editor_action(portal, page, "")) == ["removed"]


def test_unnamed_steps_are_followed_through_a_complete_rewrite(portal, open_editor):
    first, second = ({"type": "rewrite", "prompt": prompt} for prompt in ("Shorten it.", "Check each date."))
    editor = open_editor([first, second])
    save_steps([first, second | {"prompt": "Use metric units"}])

    post_editor_action(
        portal, post_editor_action(portal, editor, "", {"s0-prompt": "Be bold", "s1-intensity": "light"}), ""
    )

    assert get_steps() == [
        first | {"prompt": "Be bold"},
        second | {"prompt": "Use metric units", "intensity": "light"},
    ]


def test_untouched_steps_of_every_type_take_their_changes(portal, open_editor):
    editor = open_editor([STEPS[0] | {"temperature": 1}, *STEPS[1:]])
    theirs = save_steps(
        [
            STEPS[0] | {"outline": ["|T0|"], "temperature": 0},
            STEPS[1] | {"prompt": "transitions", "targets": ["title"]},
            STEPS[2] | {"may": [], "language": "de"},
            STEPS[3] | {"rules": [{"find": "x", "with": " y\n"}]},
            STEPS[4] | {"model": "house", "goal": "Keep it short."},
        ]
    )

    warning_page = post_editor_action(portal, editor, "")

    assert set(read_resolutions(warning_page)) == {"merged"}
    assert post_editor_action(portal, warning_page, "").url == theirs.get_absolute_url()


@pytest.mark.parametrize("action", ["add-http", "restore", "down-0", ""])
def test_the_warning_persists_after_a_rerender(portal, editor, action):
    save_steps([TONE | {"prompt": "Theirs"}, FACTS, LINKS])
    warning_page = post_editor_action(portal, editor, "", {"s0-prompt": "Mine"})

    invalid = {"s2-prompt": ""}
    assert read_resolutions(post_editor_action(portal, warning_page, action, invalid)) == ["replaced"]


def test_a_restored_draft_is_merged_and_warns(portal, editor):
    save_steps([TONE, FACTS, LINKS, EXTRA])

    restored = post_editor_action(portal, editor, "restore", {"s0-prompt": "Mine"})

    assert read_resolutions(restored) == ["merged"]
    assert read_form_data(restored)["s3-name"] == ["extra"]


def test_a_third_edit_stops_the_save_again(portal, editor):
    save_steps([TONE, FACTS])
    warning_page = post_editor_action(portal, editor, "", {"s0-prompt": "Mine"})
    save_steps([TONE, FACTS | {"prompt": "Theirs"}])

    assert read_resolutions(post_editor_action(portal, warning_page, "")) == ["merged", "merged"]


def test_a_double_click_is_no_conflict(portal, editor):
    responses = [post_editor_action(portal, editor, "", {"s0-prompt": "Mine "}) for _click in range(2)]

    assert responses[1].url == responses[0].url


def test_a_revision_that_someone_else_saved_is_never_overwritten(portal, admin):
    url = f"/workflows/{save_steps([TONE]).pk}/edit/"

    for client, prompt in [
        (portal, "Mine"),
        (portal, "Mine again"),
        (create_session_client(admin), "Theirs"),
    ]:
        submit_form(client, url, {"s0-prompt": prompt})

    prompts = [workflow.steps[0]["prompt"] for workflow in Workflow.objects.order_by("revision")]
    assert prompts == [TONE["prompt"], "Mine again", "Theirs"]


def test_a_revision_that_a_variant_points_to_is_never_overwritten(portal, member):
    variant = try_variant(
        run_queued_jobs(queue_workflow_study(RULE_STEPS, trees=TREES[:2])), step="SEO", skip=True
    )
    portal.post(f"{variant.get_absolute_url()}save/", {"seen": "1"})
    Workflow.objects.update(saved_by=member)

    submit_form(portal, f"/workflows/{variant.baseline.workflow_id}/edit/", {"s0-name": "Cut"})

    assert variant.load_subclass_instance().saved_as.steps == variant.steps


@pytest.mark.parametrize("seed", range(40))
def test_a_merge_keeps_the_edits_of_both_sides(seed):
    rng = random.Random(seed)
    base = [build_step(f"step{index}") for index in range(rng.randint(1, 6))]

    def edit_steps(field):
        steps = [step | {field: f"{field} {step['name']}"} if rng.random() < 0.5 else step for step in base]
        steps.insert(rng.randint(0, len(steps)), {"type": "http", "name": field, "url": field})
        return rng.sample(steps, len(steps)) if rng.random() < 0.3 else steps

    ours, theirs = edit_steps("model"), edit_steps("language")
    merged = merge_steps(base, ours, theirs)

    assert len(merged) == len(base) + 2
    by_name = {step["name"]: step for step in merged}
    assert all(step.items() <= by_name[step["name"]].items() for step in ours + theirs)
    assert merge_steps(base, ours, base) == ours
    assert merge_steps(base, base, theirs) == theirs
