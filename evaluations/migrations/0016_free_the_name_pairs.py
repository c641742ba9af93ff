"""Renames imported scores called "pairs", which is now the key of a built-in measure."""

from typing import Any

from django.db import migrations

NEW_NAME = "pairs (imported)"


def rename(apps: Any, _editor: Any) -> None:
    apps.get_model("evaluations", "ImportedCriterion").objects.filter(name="pairs").update(name=NEW_NAME)
    campaigns = apps.get_model("evaluations", "Campaign").objects
    campaigns.filter(criterion="pairs", judge="").update(criterion=NEW_NAME)


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0015_variants")]

    operations = [migrations.RunPython(rename, migrations.RunPython.noop)]
