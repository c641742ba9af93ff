from django.db import migrations

from validations.models.fields import OrderedJSONField


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0028_vacuum_sqlite")]

    operations = [migrations.AddField("frozenproject", "sample", OrderedJSONField(null=True))]
