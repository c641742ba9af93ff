"""Release the runs that stayed held after their last sign-off was deleted."""

from typing import Any

from django.db import migrations


def release_unused_holds(apps: Any, schema_editor: Any) -> None:
    holds = apps.get_model("validations", "Hold").objects.filter(reason="review")
    holds.filter(validation__reviews=None, validation__sign_offs=None).delete()


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0024_delete_import_journal")]

    operations = [migrations.RunPython(release_unused_holds, migrations.RunPython.noop)]
