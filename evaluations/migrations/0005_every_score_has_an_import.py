import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0004_earlier_imports")]

    operations = [
        migrations.AlterField(
            model_name="importedscore",
            name="imported_by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="scores", to="evaluations.import"
            ),
        ),
    ]
