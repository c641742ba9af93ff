from typing import Any

from django.db import migrations

import validations.models.fields

RENAMED_SPAN_FIELDS = {"role": "kind", "has_remote_parent": "is_local_root"}
SUFFIX = " (traces)"


def convert_traces(apps: Any, schema_editor: Any) -> None:
    traces = apps.get_model("validations", "Trace").objects
    for detail in set(traces.exclude(detail="").values_list("detail", flat=True)):
        traces.filter(detail=detail).update(details={"en": detail})
    spans = apps.get_model("validations", "StoredSpan").objects
    for pk, fields in spans.values_list("pk", "fields").iterator():
        renamed = {RENAMED_SPAN_FIELDS.get(name, name): value for name, value in fields.items()}
        spans.filter(pk=pk).update(fields=renamed)


def rename_shadowing_workflows(apps: Any, schema_editor: Any) -> None:
    """Move the revisions that traces added to a workflow of the portal under their own name."""
    workflows = apps.get_model("validations", "Workflow").objects
    traced_ids = apps.get_model("validations", "Trace").objects.values("run__workflow")
    shadowing = workflows.filter(
        steps__isnull=True, name__in=workflows.filter(steps__isnull=False).values("name")
    )
    traced = shadowing.filter(pk__in=traced_ids) | shadowing.filter(validation__project__is_anonymous=True)
    for workflow in list(traced.distinct().order_by("revision")):
        name = workflow.name[: 200 - len(SUFFIX)] + SUFFIX
        revision = max(workflows.filter(name=name).values_list("revision", flat=True), default=0) + 1
        workflows.filter(pk=workflow.pk).update(name=name, revision=revision)


class Migration(migrations.Migration):
    dependencies = [("validations", "0030_workflow_step_roles")]

    operations = [
        migrations.AddField("trace", "details", validations.models.fields.OrderedJSONField(default=dict)),
        migrations.RunPython(convert_traces, migrations.RunPython.noop),
        migrations.RunPython(rename_shadowing_workflows, migrations.RunPython.noop),
    ]
