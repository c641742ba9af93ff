"""Makes a campaign the parent of the runs that it launched, and gives its projects their labels."""

from typing import Any

from django.db import migrations
from django.db.models import F, OuterRef, Subquery


def adopt_runs(apps: Any, _editor: Any) -> None:
    jobs = apps.get_model("validations", "Job").objects
    launched = apps.get_model("evaluations", "Entry").objects.filter(launched=True)
    launcher = launched.filter(validation=OuterRef("pk")).values("campaign")[:1]
    jobs.filter(pk__in=launched.values("validation")).update(parent=Subquery(launcher))
    spends = apps.get_model("validations", "Spend").objects
    for run, campaign in jobs.filter(parent__isnull=False).values_list("uuid", "parent__uuid"):
        spends.filter(job=run).update(parent=campaign)
    # These would spend for a cancelled campaign as soon as a budget was raised.
    orphans = jobs.filter(parent__status="cancelled", status__in=["queued", "running", "paused"])
    orphans.update(status="cancelled", reason="cancelled", detail="", finished_at=F("active_at"))


def copy_labels(apps: Any, _editor: Any) -> None:
    frozen = apps.get_model("evaluations", "FrozenProject").objects
    for sector, language in set(frozen.values_list("project__sector", "project__language")):
        labels = {"sector": sector, "language": language} if sector else {"language": language}
        frozen.filter(project__sector=sector, project__language=language).update(labels=labels)


class Migration(migrations.Migration):
    dependencies = [
        ("evaluations", "0007_costs_labels_and_margins"),
        ("validations", "0009_providers_and_shared_budgets"),
    ]

    operations = [
        migrations.RunPython(adopt_runs, migrations.RunPython.noop),
        migrations.RunPython(copy_labels, migrations.RunPython.noop),
    ]
