import pytest

from tests.criteria import analyze_rows
from tests.intake.pipelines import ARTICLE, EDITED, INVOICE, QUESTION
from validations.models import Reason, Status

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize("preset", ["edits", "standard"])
@pytest.mark.parametrize("outputs", [(ARTICLE, EDITED, ""), (INVOICE, {}), (INVOICE, dict.fromkeys(INVOICE))])
def test_a_last_step_that_empties_the_content_has_a_sure_alert(outputs, preset):
    report = analyze_rows(*({"output": output} for output in outputs), preset=preset)
    assert report.validation.status == Status.COMPLETED
    assert any(alert.sure for alert in report.rows[-1].alerts)


def test_a_run_that_never_had_content_fails():
    validation = analyze_rows({"input": QUESTION, "output": "", "role": "draft"}).validation
    assert (validation.status, validation.reason) == (Status.FAILED, Reason.NOTHING_TO_JUDGE)
