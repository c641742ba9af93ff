from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("validations", "0034_convert_judgments"),
    ]

    operations = [
        migrations.AddField(
            model_name="validation",
            name="is_from_text",
            field=models.BooleanField(default=False, editable=False),
        ),
    ]
