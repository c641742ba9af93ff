"""Whether a run's edits were judged follows from its readings, and an unknown cost is always null."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("validations", "0037_reset_run_counts")]

    operations = [
        migrations.RemoveField("validation", "reads_edits"),
        migrations.RemoveField("validation", "before_reading"),
        migrations.RemoveField("version", "usd_was_zero"),
    ]
