"""Campaigns that exist keep the elements that they began to score. New ones sample across the page."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0016_free_the_name_pairs")]

    operations = [
        migrations.AddField(
            "campaign", "samples_from_top", models.BooleanField(default=True, editable=False)
        ),
        migrations.AlterField(
            "campaign", "samples_from_top", models.BooleanField(default=False, editable=False)
        ),
    ]
