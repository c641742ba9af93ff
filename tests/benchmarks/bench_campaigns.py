"""Campaigns at 1,000 projects by 20 workflows.

Run with: pytest -s tests/benchmarks/bench_campaigns.py
"""

import random

import pytest

from evaluations.campaigns.importing import (
    WorkflowOutputs,
    import_outputs,
    import_references,
    import_scores,
    read_scores,
)
from tests.benchmarks.measuring import PortalClient, measure_median_seconds, print_metric, report_elapsed_time
from tests.campaigns import queue_campaign
from tests.processes import Portal
from tests.runs import run_queued_jobs

PROJECTS = [f"project-{n:04}" for n in range(1000)]
WORKFLOWS = [f"workflow-{n:02}" for n in range(20)]


@pytest.fixture
def caller(transactional_db, member):
    with Portal("--only", "web") as portal:
        portal.wait_for_address()
        yield PortalClient(portal, member)


def time_pages(caller, imported):
    campaign = report_elapsed_time("create", lambda: queue_campaign(*WORKFLOWS))
    url = report_elapsed_time("score", lambda: run_queued_jobs(campaign)).get_absolute_url()
    query = "&".join(f"workflows={workflow.pk}" for workflow in imported.workflows)
    pages = {
        "matrix": f"/campaigns/coverage/?{query}",
        "creation page": f"/campaigns/new/?{query}",
        "campaign page": url,
        **{extension: f"{url}export.{extension}" for extension in ("json", "csv", "pdf")},
    }
    for label, path in pages.items():
        print_metric(label, f"{measure_median_seconds(lambda path=path: caller.request(path)):.2f} s")


def test_imported_scores(caller):
    rng = random.Random(1)
    cells = [f"{p},{w},{rng.random():.4f}" for p in PROJECTS for w in WORKFLOWS if rng.random() > 0.002]
    data = "\n".join(["project,workflow,score", *cells]).encode()
    time_pages(
        caller,
        report_elapsed_time("import scores", lambda: import_scores(read_scores(data, "s.csv"), "s.csv")),
    )


def test_five_slices_with_costs(caller):
    """Every workflow ties with every other, which is the most work for the margin."""
    rng = random.Random(1)
    cells = [
        f"{project},{workflow},{rng.random():.4f},{rng.random():.4f},{rng.random():.2f},type-{n % 5}"
        for n, project in enumerate(PROJECTS)
        for workflow in WORKFLOWS
    ]
    data = "\n".join(["project,workflow,score,usd,seconds,doc_type", *cells]).encode()
    import_scores(read_scores(data, "s.csv"), "s.csv")
    url = run_queued_jobs(queue_campaign(*WORKFLOWS, margin=0.05, by="doc_type")).get_absolute_url()
    assert b"type-4" in caller.request(url)
    print_metric("page with five slices", f"{measure_median_seconds(lambda: caller.request(url)):.2f} s")


def test_imported_outputs(caller):
    rng = random.Random(1)

    def generate_documents():
        return {project: {f"field{n}": rng.random() > 0.1 for n in range(10)} for project in PROJECTS}

    import_references(generate_documents(), "golden.json")
    files = [WorkflowOutputs(name, generate_documents(), name) for name in WORKFLOWS]
    time_pages(caller, report_elapsed_time("import outputs", lambda: import_outputs(files)))
