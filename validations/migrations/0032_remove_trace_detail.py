from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("validations", "0031_trace_details"),
    ]

    operations = [
        migrations.RemoveField("trace", "detail"),
        migrations.AlterField("trace", "outcome", models.CharField(default="new", max_length=20)),
    ]
