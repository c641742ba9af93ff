"""Stores the summary rows of a week of runs."""

from uuid import uuid4

from django.utils import timezone

from validations.models import Project, ScoreSummary, StepSummary
from validations.runs.weekly import WEEK


def store_week(workflow, weeks_ago, *, projects=12, score=7, steps=("SEO",), tally=None, **setting):
    """Store one run per project, dated `weeks_ago`, and return the projects.

    `projects` is a list of projects, or the number to create.
    """
    if isinstance(projects, int):
        projects = Project.objects.bulk_create(Project(slug=str(uuid4())) for _ in range(projects))
    timestamp = timezone.now() - weeks_ago * WEEK
    step_fields = {"role": "rewrite", "changed": True, "edits": 4} | (tally or {"better": 2, "same": 2})
    scores, rows = [], []
    for index, project in enumerate(projects):
        common_fields = {"run": uuid4(), "workflow": workflow, "project": project}
        common_fields |= {"judge": "local", "preset": "standard", "rubric": "usual"} | setting
        scores.append(ScoreSummary(score=score + index % 3 / 2 - 0.5, created_at=timestamp, **common_fields))
        rows.append(StepSummary(position=0, label="v1.0", dated_at=timestamp, **common_fields))
        rows += [
            StepSummary(
                position=n, label=f"v1.{n}", name=name, dated_at=timestamp, **step_fields, **common_fields
            )
            for n, name in enumerate(steps, 1)
        ]
    ScoreSummary.objects.bulk_create(scores)
    StepSummary.objects.bulk_create(rows)
    return projects
