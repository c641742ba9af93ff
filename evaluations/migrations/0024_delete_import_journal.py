"""Deletes the journal, in a transaction of its own as PostgreSQL requires after a data migration."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0023_convert_import_journal")]

    operations = [migrations.DeleteModel(name="ImportChange")]
