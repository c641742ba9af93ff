"""A study pools loops and optional steps by name, and draws them."""

import pytest
from selectolax.lexbor import LexborHTMLParser

from tests.rows import build_row, get_study_steps, study_rows
from tests.studies.studies import TREES

PROJECTS = [f"{age}-{tree}" for age in ("young", "old") for tree in TREES]


def build_rows(index, project):
    """Return the rows of one run. Only the first revision improves the text. “Link” runs on every third project."""

    def build_step_row(step, text, **fields):
        return build_row(step, text, project=project, usd=0.01, **fields)

    def build_text(adverb, score):
        return f"Water the {project} {adverb} until its roots reach damp soil. [[score={score}]]"

    rows = [build_step_row("Write", build_text("a lot", 5), role="draft")]
    for adverb in ("weekly", "every week")[: 1 + (index < 16)]:
        rows += [
            build_step_row("Review", "Say how often.", role="auxiliary"),
            build_step_row("Revise", build_text(adverb, 8)),
        ]
    return rows + [build_step_row("Link", rows[-1]["output"])] * (index % 3 == 0)


@pytest.fixture
def study(claude):
    return study_rows([row for index, project in enumerate(PROJECTS) for row in build_rows(index, project)])


def test_each_step_is_listed_once_with_its_role_coverage_and_recommendation(study):
    steps = get_study_steps(study)
    assert [
        (name, step["role"], step["coverage"], step["recommendation"]) for name, step in steps.items()
    ] == [
        ("Write", "draft", 24, "needed"),
        ("Review", "auxiliary", 24, None),
        ("Revise", "rewrite", 24, "keep"),
        ("Link", "rewrite", 8, "idle"),
    ]
    assert steps["Revise"]["usd"] == pytest.approx(0.01 * 40 / 24, abs=1e-6)


def test_the_effect_by_iteration_tells_when_to_stop(study):
    step = get_study_steps(study)["Revise"]
    assert [(iteration["coverage"], iteration["effect"]) for iteration in step["iterations"]] == [
        (24, 1),
        (16, 0),
    ]
    assert "Iteration 2 adds nothing noticeable" in step["reason"]


def test_the_page_draws_the_pipeline(portal, study):
    diagram = LexborHTMLParser(portal.get(study.get_absolute_url()).text).css_first("#pipeline svg")
    labels = [node.text() for node in diagram.css("text")]
    assert labels[4:7] == ["Revise", "Rewrite · up to 2 times", "Keep it"]
    assert "Rewrite · 8 / 24" in labels
