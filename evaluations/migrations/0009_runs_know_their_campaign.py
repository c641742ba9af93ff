"""Drops what `Job.parent` replaces."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0008_campaigns_adopt_their_runs")]

    operations = [
        migrations.RemoveField(model_name="campaign", name="runs_stopped"),
        migrations.RemoveField(model_name="entry", name="launched"),
    ]
