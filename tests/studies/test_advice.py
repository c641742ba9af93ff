"""A study's recommendation for a step, from its per-project metrics."""

from uuid import uuid4

import pytest

from evaluations.studies.steps import StudyStep, SummaryRow

EMPTY_ROW = SummaryRow(*[0] * len(SummaryRow._fields))._replace(role="rewrite", compared=True)


def build_summary_row(better=0, same=0, worse=0):
    edits = better + same + worse
    return EMPTY_ROW._replace(changed=bool(edits), edits=edits, better=better, same=same, worse=worse)


def build_step(*summary_rows):
    rows = [row._replace(run=uuid4(), project=f"page-{index}") for index, row in enumerate(summary_rows)]
    return StudyStep(1, "Polish", rows, step_count=5)


def test_one_long_page_does_not_decide_a_steps_verdict():
    step = build_step(
        build_summary_row(better=100), *[build_summary_row(better=1, worse=1), build_summary_row(worse=1)] * 4
    )

    assert step.verdict == "unclear"


def test_a_step_that_worsens_the_few_pages_that_it_edits_is_degraded():
    assert build_step(*[build_summary_row(worse=10)] * 4, *[build_summary_row()] * 33).verdict == "degraded"


@pytest.mark.parametrize("ruined", [1, 3, 6])
def test_degraded_pages_among_many_are_not_averaged_away(ruined):
    step = build_step(*[build_summary_row(worse=20)] * ruined, *[build_summary_row(same=20)] * (37 - ruined))

    assert step.recommendation == "check"
    assert not step.negligible
    assert len(step.degraded_projects) == ruined


def test_a_page_that_is_not_significantly_worse_needs_no_check():
    assert (
        build_step(build_summary_row(worse=6, same=14), *[build_summary_row(same=20)] * 36).recommendation
        == "drop"
    )


def test_a_step_that_worsens_each_of_six_texts_is_to_be_checked_before_it_has_a_verdict():
    step = build_step(*[build_summary_row(worse=1)] * 6)

    assert step.verdict == "unclear"
    assert step.recommendation == "check"


def test_a_small_negative_effect_is_unsure():
    assert (
        build_step(*[build_summary_row(worse=1)] * 4, *[build_summary_row(better=1)] * 2).recommendation
        == "unsure"
    )


def test_errors_on_half_the_projects_are_to_be_checked_however_well_the_step_reads():
    with_error = build_summary_row(better=7, worse=1)._replace(alerted=1, alerts=1)

    assert build_step(*[with_error] * 5, *[build_summary_row(better=8)] * 5).recommendation == "check"
