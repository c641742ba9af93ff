import pytest

from tests.criteria import analyze_rows
from tests.intake.pipelines import DRAFT, PASSAGES, QUESTION
from validations.judging.lineage import Lineage

pytestmark = pytest.mark.django_db

WRONG_DRAFT = DRAFT.replace("14 euros", "41 euros")


@pytest.fixture
def report():
    return analyze_rows(
        {"input": QUESTION, "output": WRONG_DRAFT},
        {"role": "context", "output": {"query": WRONG_DRAFT, "results": PASSAGES}},
        {"output": DRAFT},
    )


def test_a_draft_that_a_tool_echoes_is_not_context(report):
    context = Lineage(report.validation, report.versions).get_context(report.versions[-1])
    assert WRONG_DRAFT not in context
    assert all(passage in context for passage in PASSAGES)


def test_a_correction_of_an_echoed_draft_is_a_repair(report):
    assert len(report.rows[-1].repairs) == 1
