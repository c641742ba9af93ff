"""A campaign keeps costs, times, alerts and labels."""

import django.db.models.deletion
from django.db import migrations, models

import validations.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("evaluations", "0006_translated_labels"),
    ]

    operations = [
        migrations.AddField(
            model_name="campaign",
            name="earlier",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="later",
                to="evaluations.campaign",
            ),
        ),
        migrations.AddField(
            model_name="campaign",
            name="margin",
            field=models.FloatField(blank=True, null=True, verbose_name="margin"),
        ),
        migrations.AddField(
            model_name="campaign",
            name="sliced_by",
            field=models.CharField(blank=True, max_length=200, verbose_name="broken down by"),
        ),
        migrations.AddField(
            model_name="entry",
            name="alerts",
            field=validations.models.fields.OrderedJSONField(null=True),
        ),
        migrations.AddField(
            model_name="entry",
            name="seconds",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="entry",
            name="usd",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="frozenproject",
            name="labels",
            field=validations.models.fields.OrderedJSONField(default=dict),
        ),
    ]
