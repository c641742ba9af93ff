"""Convert paid judgments to the fields that a source now has, and give stored step summaries their roles."""

from typing import Any

from django.db import migrations
from django.db.models import F, Q


def convert_answer(answer: dict[str, Any], *, swapped: bool) -> dict[str, Any]:
    """0.2.0 asked whether each text states something that neither the other text nor the context does."""
    unsourced = {side: answer.pop(f"{side.lower()}_unsourced", True) for side in "AB"}
    before, after = ("B", "A") if swapped else ("A", "B")
    if answer["information"] == "conflict" and unsourced["A"] != unsourced["B"]:
        answer |= {"a_has_error": unsourced["A"], "b_has_error": unsourced["B"], "source_decides": True}
    elif not unsourced[after] and answer["information"] == f"only_{after}":
        answer["source_decides"] = True
    elif not unsourced[after] and answer["information"] == "both":
        answer["information"] = f"only_{before}"  # what it adds is in the context
    return answer


def convert_readings(apps: Any, _editor: Any) -> None:
    readings = apps.get_model("validations", "Reading").objects
    last_pk = 0
    while batch := list(readings.filter(pk__gt=last_pk, error="").order_by("pk")[:1000]):
        for reading in batch:
            reading.answer = convert_answer(reading.answer, swapped=reading.swapped)
        readings.bulk_update(batch, ["answer"], batch_size=200)
        last_pk = batch[-1].pk


def backfill_summary_roles(apps: Any, _editor: Any) -> None:
    summaries = apps.get_model("validations", "StepSummary").objects
    summaries.filter(position=0).update(compared=False)
    summaries.filter(position=0).exclude(name="").update(role="draft")
    later = summaries.filter(position__gt=0)
    later.update(derives_from=F("position") - 1)
    later.filter(~Q(name="") | ~Q(label="v2.0") | Q(changed=True)).update(role="rewrite")


class Migration(migrations.Migration):
    dependencies = [("validations", "0033_errors_and_repairs")]

    operations = [migrations.RunPython(convert_readings), migrations.RunPython(backfill_summary_roles)]
