"""A parent's `done` and `total` counted its runs, and now count its own answers. A reservation was a maximum."""

from typing import Any

from django.db import migrations
from django.db.models import F, Q


def convert_rows(apps: Any, schema_editor: Any) -> None:
    parents = apps.get_model("validations", "Job").objects.filter(
        Q(kind="evaluations.study") | Q(phase="runs")
    )
    parents.exclude(status__in=["completed", "partial"]).update(done=0, total=0)
    apps.get_model("validations", "Reservation").objects.filter(max_usd=0).update(max_usd=F("usd"))


class Migration(migrations.Migration):
    dependencies = [("validations", "0036_week_archive")]

    operations = [migrations.RunPython(convert_rows, migrations.RunPython.noop)]
