"""Stop counting the alerts that members had already marked wrong."""

from collections import defaultdict
from typing import Any

from django.db import migrations
from django.db.models import Count, Q


def dismiss_marked_alerts(apps: Any, _editor: Any) -> None:
    marks = apps.get_model("evaluations", "AlertMark").objects.values_list("run", "alert")
    keys_by_run = defaultdict(list)
    for run, key, count, right_count in marks.annotate(
        count=Count("pk"), right_count=Count("pk", filter=Q(right=True))
    ):
        if 2 * right_count <= count:
            keys_by_run[run].append(key)
    for run, keys in keys_by_run.items():
        apps.get_model("validations", "Validation").with_replays.filter(uuid=run).update(
            dismissed_alerts=sorted(keys)
        )


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0026_redact_stored_traces"), ("validations", "0033_errors_and_repairs")]

    operations = [migrations.RunPython(dismiss_marked_alerts, migrations.RunPython.noop)]
