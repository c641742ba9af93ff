"""Every page and route over HTTP, and the purge, with a short and a long history."""

import os
import random
import urllib.error
from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone

from tests.benchmarks.measuring import PortalClient, measure_median_seconds, measure_seconds, print_metric
from tests.processes import Portal
from tests.runs import CONFIG, build_standard_versions
from tests.team import list_routes, populate_database
from validations.billing.ledger import get_current_month
from validations.models import (
    Evaluation,
    Job,
    Project,
    Sample,
    ScoreSummary,
    Spend,
    Validation,
    Version,
    Workflow,
)
from validations.runs import retention

SLOWEST_ROUTE_COUNT = int(os.environ.get("BENCH_SHOWN", 6))


def copy_rows(model, rows, **changes):
    fields = [
        field.attname for field in model._meta.concrete_fields if field.attname not in ("id", "job_ptr_id")
    ]
    return [model(**{name: getattr(row, name) for name in fields} | changes) for row in rows]


def store_history(source, count):
    """Store `count` full copies of the run `source`, evaluations included, over 200 projects and 20 workflows."""
    rng, three_days_ago = random.Random(1), timezone.now() - timedelta(days=3)
    projects = Project.objects.bulk_create(Project(slug=f"page-{n}") for n in range(200))
    workflows = [
        source.workflow,
        *Workflow.objects.bulk_create(Workflow(name=f"flow-{n}") for n in range(19)),
    ]
    runs = [
        copy_rows(Validation, [source], uuid=uuid4(), created_at=three_days_ago, active_at=three_days_ago)[0]
        for _ in range(count)
    ]
    for run in runs:
        run.project, run.workflow = rng.choice(projects), rng.choice(workflows)
    Validation.objects.create_many(runs)
    rows_by_model = {Version: list(source.versions.all()), Sample: list(source.samples.all())}
    for model, rows in rows_by_model.items():
        model.objects.bulk_create(row for run in runs for row in copy_rows(model, rows, validation_id=run.pk))
    summaries = list(ScoreSummary.objects.filter(run=source.uuid))
    for run in runs:
        common_fields = {
            "project_id": run.project_id,
            "workflow_id": run.workflow_id,
            "created_at": three_days_ago,
        }
        ScoreSummary.objects.bulk_create(copy_rows(ScoreSummary, summaries, run=run.uuid, **common_fields))
    Spend.objects.bulk_create(
        Spend(job=run.uuid, month=get_current_month(), model="m", workflow=run.workflow.name, calls=1)
        for run in runs
    )
    copied_columns = "element, criterion, repeat, score, justification, error, reused"
    with connection.cursor() as cursor:
        cursor.execute(
            "INSERT INTO validations_evaluation "
            f"(job_id, version_id, request, {copied_columns}, input_tokens, output_tokens) "
            f"SELECT new.validation_id, new.id, substr(request, 1, 50) || new.id, {copied_columns}, 0, 0 "
            "FROM validations_version new, validations_version old, validations_evaluation e "
            "WHERE new.validation_id >= %s AND old.validation_id = %s AND old.position = new.position "
            "AND e.version_id = old.id AND e.job_id = old.validation_id",
            [runs[0].pk, source.pk],
        )
    return runs


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("count", [1000, 10_000])
def test_history(admin, count):
    values = populate_database(admin)
    runs = store_history(Validation.objects.get(uuid=values[""]["uuid"]), count)
    paths = [route.path for route in list_routes(values) if not route.is_admin or "changelist" in route.name]
    paths += ["/validations/?q=page-1", "/validations/?page=30&show=degraded"]
    with Portal() as portal:
        caller, times = PortalClient(portal.wait_until_ready(), admin), {}
        for path in paths:
            try:
                caller.request(path)
            except urllib.error.HTTPError:  # POST-only
                continue
            times[path] = measure_median_seconds(lambda path=path: caller.request(path))
        body = {"versions": build_standard_versions(), "config": CONFIG}
        times["POST /api/validation/run"] = measure_median_seconds(lambda: caller.launch(body))
    print_metric(
        f"{count} validations, {Evaluation.objects.count()} evaluations",
        f"{len(times)} addresses; the slowest:",
    )
    for path in sorted(times, key=times.get, reverse=True)[:SLOWEST_ROUTE_COUNT]:
        print_metric(f"  {path}", f"{times[path] * 1000:.0f} ms")
    Job.objects.filter(pk__in=[run.pk for run in runs[:200]]).update(
        active_at=timezone.now() - timedelta(days=8)
    )
    print_metric(
        "  purge of 200", f"{measure_seconds(lambda: retention.purge_expired_runs(timezone.now())):.1f} s"
    )
