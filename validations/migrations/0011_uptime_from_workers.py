from typing import Any

from django.db import migrations
from django.db.models import Max


def note_last_uptime(apps: Any, schema_editor: Any) -> None:
    """A worker's last sign of life is when the portal last ran."""
    if seen_at := apps.get_model("validations", "Worker").objects.aggregate(last=Max("seen_at"))["last"]:
        apps.get_model("validations", "Uptime").objects.create(pk=1, seen_at=seen_at)


class Migration(migrations.Migration):
    dependencies = [("validations", "0010_uptime")]

    operations = [migrations.RunPython(note_last_uptime, migrations.RunPython.noop)]
