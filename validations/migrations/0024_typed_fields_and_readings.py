from django.db import migrations

import validations.models.fields


class Migration(migrations.Migration):
    dependencies = [("validations", "0023_earlier_step_costs")]

    operations = [
        migrations.AddField(
            model_name="project",
            name="typed_fields",
            field=validations.models.fields.OrderedJSONField(blank=True, default=list, editable=False),
        ),
        migrations.AddField(
            model_name="validation",
            name="before_reading",
            field=validations.models.fields.OrderedJSONField(blank=True, editable=False, null=True),
        ),
    ]
