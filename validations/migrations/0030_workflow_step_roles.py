from django.db import migrations

import validations.models.fields


class Migration(migrations.Migration):
    dependencies = [
        ("validations", "0029_workflow_saved_by"),
    ]

    operations = [
        migrations.AddField(
            model_name="workflow",
            name="step_roles",
            field=validations.models.fields.OrderedJSONField(blank=True, default=dict, editable=False),
        ),
    ]
