"""Adds the rows through which an import owns its criterion, workflows, runs and project values."""

import django.db.models.deletion
from django.db import migrations, models

import validations.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("evaluations", "0021_deleted_variants"),
        ("validations", "0027_backfill_version_roles"),
    ]

    operations = [
        migrations.AddField(
            model_name="import",
            name="criterion",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="imports",
                to="evaluations.importedcriterion",
            ),
        ),
        migrations.AddField(
            model_name="import",
            name="digest",
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name="import",
            name="null_references",
            field=validations.models.fields.OrderedJSONField(default=list),
        ),
        migrations.AddField(
            model_name="import",
            name="runs",
            field=models.ManyToManyField(related_name="imports", to="validations.validation"),
        ),
        migrations.AddField(
            model_name="import",
            name="warnings",
            field=validations.models.fields.OrderedJSONField(default=list),
        ),
        migrations.AddField(
            model_name="import",
            name="workflows",
            field=models.ManyToManyField(related_name="imports", to="validations.workflow"),
        ),
        migrations.CreateModel(
            name="ProjectValues",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("values", validations.models.fields.OrderedJSONField()),
                (
                    "imported_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="project_values",
                        to="evaluations.import",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="validations.project",
                    ),
                ),
            ],
        ),
    ]
