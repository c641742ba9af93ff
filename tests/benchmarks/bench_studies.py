"""Studies: how often their verdicts are wrong, a whole process against the double, and a thousand runs."""

import json
import os
import random
import resource
import time

import pytest

from tests.benchmarks.measuring import (
    CALL_SECONDS,
    PortalClient,
    generate_pages,
    measure_median_seconds,
    measure_seconds,
    print_metric,
)
from tests.processes import Portal, run_validator
from tests.runs import write_run
from tests.studies.simulation import (
    measure_false_verdict_rate,
    measure_harm_detection_rate,
    measure_leans_worse_rate,
)
from tests.studies.studies import STEPS, build_config, build_versions

STUDY_COUNT = 1000
EDIT_COUNT_RANGES = [(1, 1), (2, 6), (8, 16), (20, 40)]
PAGE_COUNT, EDITS_PER_STEP = 37, (2, 3, 2, 5, 1)


@pytest.mark.parametrize("projects", [6, 12, 37])
def test_verdicts_in_simulation(projects):
    for edits in EDIT_COUNT_RANGES:
        options = {"projects": projects, "edits": edits, "spread": 0.5}
        false_verdict_rate, detection_rate = (
            measure_false_verdict_rate(STUDY_COUNT, **options),
            measure_harm_detection_rate(STUDY_COUNT, harm=1 / 3, **options),
        )
        print_metric(
            f"{projects} projects, {edits[0]} to {edits[1]} edits",
            f"{false_verdict_rate:.1%} false, {detection_rate:.0%} found",
        )
        harmless, harmful = (
            measure_leans_worse_rate(STUDY_COUNT, harm=harm, **options) for harm in (0, 1 / 3)
        )
        print_metric(
            "  steps that lean worse", f"{harmless:.1%} of the harmless, {harmful:.0%} of the harmful"
        )
    false_verdict_rate = measure_false_verdict_rate(
        STUDY_COUNT, projects=projects, edits=EDIT_COUNT_RANGES[-1], spread=1
    )
    print_metric(f"{projects} projects that differ as much as they can", f"{false_verdict_rate:.1%} false")


def write_study(directory):
    """Write generated runs to `directory` and return it. If BENCH_STUDY is set, return that directory instead."""
    if provided_directory := os.environ.get("BENCH_STUDY"):
        return provided_directory
    generated_pages, rng = generate_pages(), random.Random(1)
    for number in range(PAGE_COUNT):
        pages = [next(generated_pages)]
        for count in EDITS_PER_STEP:
            tags, other = rng.sample(sorted(pages[-1]), count), next(generated_pages)
            added = {tag: f"{pages[-1][tag]} {other[tag].partition('.')[0]}." for tag in tags}
            pages.append(pages[-1] | added)
        versions = {f"v1.{position}": page for position, page in enumerate(pages)}
        write_run(directory / f"page-{number}", versions, {"name": "five-steps", "language": "fr"})
    return directory


def time_study(directory):
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    report = json.loads(run_validator("validate", directory, "--json").stdout)
    elapsed, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    assert report["status"] == "completed"
    return report, elapsed, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


@pytest.mark.django_db(transaction=True)
def test_a_study_as_a_whole_process(claude, tmp_path):
    claude.latency = CALL_SECONDS
    claude.limit(per_minute=1000, burst=1000)
    report, elapsed, cpu = time_study(write_study(tmp_path))
    edits = sum(step["edits"]["judged"] for step in report["steps"])
    assert len(claude.billed) <= 2 * edits
    print_metric(
        f"{report['runs']} pages, {edits} distinct edits",
        f"{len(claude.billed)} calls, {elapsed:.1f} s, CPU {cpu:.1f} s",
    )


@pytest.mark.django_db(transaction=True)
def test_a_study_under_a_rate_limit(claude, tmp_path):
    claude.latency, per_minute, burst = CALL_SECONDS, 600, 100
    claude.limit(per_minute=per_minute, burst=burst)
    _report, elapsed, _cpu = time_study(write_study(tmp_path))
    min_seconds = (len(claude.billed) - burst) * 60 / per_minute + CALL_SECONDS
    print_metric(
        f"{per_minute} requests a minute (floor {min_seconds:.0f} s)",
        f"{elapsed:.0f} s, {elapsed / min_seconds:.2f} × the floor",
    )


@pytest.mark.django_db(transaction=True)
def test_a_thousand_runs(member):
    steps = STEPS | {"Idle": str, "Back": lambda text: text.replace("Soil", "soil")}
    trees = [f"tree{number}" for number in range(int(os.environ.get("BENCH_RUNS", 1000)))]
    runs = [{"versions": build_versions(tree, steps), "config": build_config(tree, steps)} for tree in trees]
    with Portal() as portal:
        caller, start = PortalClient(portal.wait_until_ready(), member), time.perf_counter()
        uuid = json.loads(caller.request("/api/studies", {"runs": runs}))["uuid"]
        print_metric(f"{len(runs)} runs: creating the study", f"{time.perf_counter() - start:.1f} s")
        worker, megabytes = portal.find_child("worker"), {}
        while (state := json.loads(caller.request(f"/api/studies/{uuid}")))["status"] in (
            "queued",
            "running",
        ):
            megabytes[state["percent"] // 25] = worker.memory_info().rss / 1e6
            time.sleep(1)
        assert state["runs"] == len(runs)
        print_metric(
            "its end, with the local judge",
            f"{time.perf_counter() - start:.0f} s, CPU {worker.cpu_times().user:.0f} s",
        )
        sizes = [*megabytes.values(), worker.memory_info().rss / 1e6]
        print_metric(
            "the worker's memory by quarter, then at the end",
            " → ".join(f"{size:.0f}" for size in sizes) + " MB",
        )
        server = portal.find_child("daphne")
        for path in (f"/studies/{uuid}/", f"/api/studies/{uuid}", f"/studies/{uuid}/export.csv"):
            first, cpu = measure_seconds(lambda path=path: caller.request(path)), server.cpu_times().user
            elapsed = measure_median_seconds(lambda path=path: caller.request(path))
            cpu = (server.cpu_times().user - cpu) / 5
            print_metric(
                path.replace(uuid, "…"),
                f"{1000 * elapsed:.0f} ms, CPU {1000 * cpu:.0f} ms, first {1000 * first:.0f} ms",
            )
