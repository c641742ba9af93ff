from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("validations", "0025_earlier_typed_fields"),
    ]

    operations = [
        migrations.AddField(
            model_name="version",
            name="derives_from",
            field=models.PositiveIntegerField(blank=True, null=True, verbose_name="derives from"),
        ),
        migrations.AddField(
            model_name="version",
            name="goal",
            field=models.TextField(blank=True, verbose_name="goal"),
        ),
        migrations.AddField(
            model_name="version",
            name="role",
            field=models.CharField(
                blank=True,
                choices=[
                    ("draft", "Draft"),
                    ("rewrite", "Rewrite"),
                    ("context", "Context"),
                    ("auxiliary", "Auxiliary"),
                ],
                max_length=10,
                verbose_name="role",
            ),
        ),
        migrations.AddField(
            model_name="version",
            name="unreadable",
            field=models.CharField(blank=True, max_length=30, verbose_name="unreadable"),
        ),
    ]
