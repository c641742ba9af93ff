"""Notes which ratings each stored import holds, so that deleting a later one gives them back."""

from typing import Any

from django.db import migrations

from validations.domain.digest import compute_digest


def note_ratings(apps: Any, _editor: Any) -> None:
    for job in apps.get_model("evaluations", "RatingImport").objects.all():
        scores = dict(job.reviews.values_list("request", "score"))
        job.groups.create(scores=scores, unsaved=None)
        job.digest = compute_digest(sorted(scores.items()))
        job.save(update_fields=["digest"])


class Migration(migrations.Migration):
    dependencies = [("evaluations", "0013_rating_groups")]

    operations = [migrations.RunPython(note_ratings, migrations.RunPython.noop)]
