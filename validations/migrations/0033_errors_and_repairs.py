"""Store repairs, abstentions and alerts, and mark the runs that an earlier release analysed."""

import django.db.models.deletion
from django.db import migrations, models

import validations.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("validations", "0032_remove_trace_detail"),
    ]

    operations = [
        migrations.AddField(
            model_name="stepsummary",
            name="abstentions",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="stepsummary",
            name="compared",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="stepsummary",
            name="derives_from",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="stepsummary",
            name="repaired",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="stepsummary",
            name="role",
            field=models.CharField(blank=True, max_length=10),
        ),
        migrations.AddField(
            model_name="stepsummary",
            name="surviving_errors",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="stepsummary",
            name="translates",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="stepsummary",
            name="undecided",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="validation",
            name="dismissed_alerts",
            field=validations.models.fields.OrderedJSONField(blank=True, default=list, editable=False),
        ),
        migrations.AddField(
            model_name="validation",
            name="rules_revision",
            field=models.PositiveSmallIntegerField(default=0, editable=False),
        ),
        migrations.AlterField(
            model_name="validation",
            name="rules_revision",
            field=models.PositiveSmallIntegerField(default=1, editable=False),
        ),
        migrations.CreateModel(
            name="StoredAlert",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("kind", models.CharField(max_length=20)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("sure", "Sure"),
                            ("confirmed", "Confirmed by the judge"),
                            ("suspected", "To check"),
                            ("dismissed", "Marked wrong"),
                        ],
                        max_length=10,
                    ),
                ),
                ("survives", models.BooleanField()),
                ("fields", validations.models.fields.OrderedJSONField()),
                (
                    "validation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="stored_alerts",
                        to="validations.validation",
                    ),
                ),
            ],
        ),
    ]
