"""0.1.0 did not note who wrote a project. What no command's run brought is taken as typed, so that it is kept."""

from typing import Any

from django.db import migrations

BRIEF = ("keyword", "topic", "language", "sector")


def mark_typed(apps: Any, _editor: Any) -> None:
    projects = apps.get_model("validations", "Project").objects
    runs = apps.get_model("validations", "Validation")._default_manager.order_by("pk")
    for project in projects.iterator():
        filled = [name for name in (*BRIEF, "content", "context", "reference") if getattr(project, name)]
        brought = _brought_by_commands(runs.filter(project=project).exclude(judge=""))
        typed = [name for name in filled if getattr(project, name) != brought.get(name)]
        if typed and filled != ["language"]:  # an import of scores leaves only that default
            projects.filter(pk=project.pk).update(typed_fields=typed)


def _brought_by_commands(runs: Any) -> dict[str, Any]:
    """The inputs of the last command, if a command was also the first to run the project. It has no owner."""
    if not (first := runs.first()) or first.owner_id:
        return {}
    last = runs.filter(owner=None).last()
    source = last.versions.filter(position=0).first()
    return {**last.brief, "content": source and source.content}


class Migration(migrations.Migration):
    dependencies = [("validations", "0024_typed_fields_and_readings")]

    operations = [migrations.RunPython(mark_typed, migrations.RunPython.noop)]
