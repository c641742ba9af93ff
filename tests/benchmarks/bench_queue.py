"""The resource usage of an idle portal, and how fast a command runs the children of one job."""

import time
from contextlib import suppress

import psutil
import pytest

from tests.benchmarks.measuring import CALL_SECONDS, print_metric
from tests.processes import Portal, spawn_validator
from validations.models import Project, Status, Validation, Workflow

pytestmark = pytest.mark.django_db(transaction=True)

SETTLE_SECONDS = 15
IDLE_SECONDS = 30


def sum_cpu_seconds(processes):
    return sum(process.cpu_times().user + process.cpu_times().system for process in processes)


def test_an_idle_portal():
    with Portal() as portal:
        portal.wait_until_ready()
        time.sleep(SETTLE_SECONDS)
        processes = [psutil.Process(portal.process.pid), *portal.list_descendants()]
        before = sum_cpu_seconds(processes)
        time.sleep(IDLE_SECONDS)
        cpu_share = (sum_cpu_seconds(processes) - before) / IDLE_SECONDS
        megabytes = sum(process.memory_full_info().pss for process in processes) / 2**20
    print_metric(
        "An idle portal", f"{len(processes)} processes, {megabytes:.0f} MB, {cpu_share:.1%} of a core"
    )


@pytest.mark.parametrize(("runs", "latency"), [(38, CALL_SECONDS), (100, 0), (500, 0)])
def test_a_command_with_many_runs(claude, runs, latency):
    claude.latency = latency
    slugs = [f"p{number}" for number in range(runs // 2)]
    for slug in slugs:
        content = {f"|T{number}|": f"Barrel {number} of {slug}" for number in range(3)}
        Project.objects.create(slug=slug, keyword="rain", language="en", content=content, golden=True)
    for name in ("tank", "butt"):
        Workflow.objects.create(
            name=name, steps=[{"type": "replace", "rules": [{"find": "of", "with": name}]}]
        )

    start, peak = time.perf_counter(), 0
    arguments = ("--workflows", "tank", "butt", "--projects", *slugs, "--run-missing", "--budget", 1000)
    command = spawn_validator("compare", *arguments, stderr=None)
    process = psutil.Process(command.pid)
    while command.poll() is None:
        with suppress(psutil.Error):
            peak, cpu = max(peak, process.memory_info().rss), sum_cpu_seconds([process])
        time.sleep(0.05)
    seconds = time.perf_counter() - start
    command.communicate()

    assert Validation.objects.filter(status=Status.COMPLETED).count() == runs
    print_metric(
        f"{runs} runs under one command, with {len(claude.billed)} calls of {latency} s",
        f"{seconds:.1f} s, {cpu:.1f} s of CPU, {peak / 2**20:.0f} MB",
    )
