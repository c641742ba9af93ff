"""Give stored versions their roles. Until now, every run was a chain of rewrites."""

from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef


def backfill_roles(apps: Any, _editor: Any) -> None:
    versions = apps.get_model("validations", "Version").objects
    versions.filter(position=0).exclude(name="", type="").update(role="draft")
    versions.filter(position__gt=0).update(role="rewrite", derives_from=F("position") - 1)
    identical_parent = versions.filter(
        validation=OuterRef("validation"), position=OuterRef("derives_from"), content=OuterRef("content")
    )
    versions.filter(Exists(identical_parent), label="v2.0", name="", type="").update(role="")


class Migration(migrations.Migration):
    dependencies = [("validations", "0026_version_roles")]

    operations = [migrations.RunPython(backfill_roles, migrations.RunPython.noop)]
