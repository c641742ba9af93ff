"""0.1.0 stored 0 for what a recorded step or an `http` step cost, though it never knew."""

from typing import Any

from django.db import migrations
from django.db.models import Q


def mark_unknown(apps: Any, _editor: Any) -> None:
    recorded = Q(validation__workflow__steps__isnull=True) & ~Q(validation__judge="")
    versions = apps.get_model("validations", "Version").objects
    versions.filter(recorded | Q(type="http"), usd=0).update(usd=None, usd_was_zero=True)


class Migration(migrations.Migration):
    dependencies = [("validations", "0022_unknown_step_costs")]

    operations = [migrations.RunPython(mark_unknown, migrations.RunPython.noop)]
