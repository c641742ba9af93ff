from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0030_convert_first_release_campaigns")]

    operations = [migrations.RemoveField("campaign", "samples_from_top")]
