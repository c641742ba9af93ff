"""Groups the stored scores into the imports that brought them, and marks imported outputs' cost as unknown."""

from typing import Any

from django.db import migrations
from django.db.models import Count


def record_imports(apps: Any, _editor: Any) -> None:
    scores = apps.get_model("evaluations", "ImportedScore").objects
    imports = apps.get_model("evaluations", "Import").objects
    groups = scores.values_list("criterion__name", "created_at").annotate(Count("pk")).order_by("created_at")
    for name, moment, count in list(groups):
        record = imports.create(kind="scores", source=name, added=count, whole=True, written_at=moment)
        scores.filter(criterion__name=name, created_at=moment).update(imported_by=record)
    versions = apps.get_model("validations", "Version").objects
    versions.filter(validation__judge="", validation__workflow__steps=None, usd=0).update(usd=None)


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0003_imports_with_cost")]

    operations = [migrations.RunPython(record_imports, migrations.RunPython.noop)]
