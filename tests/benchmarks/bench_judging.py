"""Judging through the real server, worker and command, against a double whose calls take 2.5 s."""

import itertools
import os
import time

import pytest
from django.db import connection

from tests.benchmarks.measuring import (
    CALL_SECONDS,
    PortalClient,
    measure_median_seconds,
    measure_seconds,
    print_metric,
)
from tests.processes import Portal, run_validator, wait_until
from tests.runs import CONFIG, TAGS, build_standard_versions, write_run
from validations.models import Job, Version

pytestmark = pytest.mark.django_db(transaction=True)
salts = (f" {n}" for n in itertools.count())


def build_standard_body():
    return {"versions": build_standard_versions(next(salts)), "config": CONFIG}


def build_distinct_body(tags=TAGS, **options):
    salt = next(salts)
    text = "Rain runs off the roof and into the barrel, where it keeps until the garden needs it. " * 3
    labels = ("v1.0", "v1.1", "v1.2", "v2.0")
    versions = {label: {tag: f"{text}{tag}{n}{salt}" for tag in tags} for n, label in enumerate(labels)}
    return {"versions": versions, "config": CONFIG, **options}


def measure_worker_megabytes(portal):
    return portal.find_child("worker").memory_info().rss / 1e6


@pytest.fixture
def caller(claude, member):
    claude.latency = CALL_SECONDS
    claude.limit(per_minute=1000, burst=1000)
    with Portal() as portal:
        yield PortalClient(portal.wait_until_ready(), member)


@pytest.mark.parametrize(
    ("name", "body"), [("Standard run", build_standard_body), ("All distinct", build_distinct_body)]
)
def test_launch_to_report(caller, claude, name, body):
    elapsed = measure_median_seconds(lambda: caller.run(body()), repeat_count=3)
    print_metric(
        name, f"{elapsed:.2f} s, {elapsed / CALL_SECONDS:.2f} × one call, {len(claude.billed) // 3} calls"
    )


def test_the_command_as_a_whole_process(claude, tmp_path):
    claude.latency = CALL_SECONDS
    for judge in ("claude-sonnet-5-6", "local"):

        def validate(judge=judge):
            directory = write_run(tmp_path / (salt := next(salts)), build_standard_versions(salt))
            assert run_validator("validate", directory, "--judge", judge).returncode == 0

        print_metric(
            f"validator validate, {judge}", f"{measure_median_seconds(validate, repeat_count=3):.2f} s"
        )


def test_a_tight_rate_limit(caller, claude):
    claude.limit(per_minute=300, burst=50)
    elapsed = measure_seconds(lambda: caller.run(build_standard_body()))
    print_metric(
        "300 requests a minute (floor 26.5 s)",
        f"{elapsed:.1f} s, {claude.rate_limited_count} refused with 429",
    )


def test_four_claude_steps(caller):
    steps = [{"type": "generate"}, *({"type": "rewrite", "prompt": f"Pass {n}."} for n in range(3))]

    def build_body():
        project = {"slug": "p", "keyword": f"rain{next(salts)}"}
        return {"workflow": {"name": "four", "steps": steps}, "project": project}

    elapsed = measure_median_seconds(lambda: caller.run(build_body()), repeat_count=3)
    print_metric("Four Claude steps, beyond their five calls in a row", f"{elapsed - 5 * CALL_SECONDS:.2f} s")


def test_ten_times_the_page(caller, claude):
    claude.limit(per_minute=10**6, burst=10**6)
    claude.latency = 0
    for size in (13, 130):
        elapsed = measure_seconds(
            lambda size=size: caller.run(
                build_distinct_body([f"|L+{n}|" for n in range(size)], preset="full")
            )
        )
        print_metric(
            f"{size} elements, instant replies",
            f"{elapsed:.2f} s, worker {measure_worker_megabytes(caller.portal):.0f} MB",
        )


def test_storage(caller):
    def measure_database_size():
        with connection.cursor() as cursor:
            sqlite_query = (
                "SELECT (page_count - freelist_count) * page_size "
                "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            )
            cursor.execute(
                sqlite_query
                if connection.vendor == "sqlite"
                else "SELECT pg_database_size(current_database())"
            )
            return cursor.fetchone()[0]

    before = measure_database_size()
    for _ in range(3):
        caller.run(build_standard_body())
    print_metric("Storage of a standard validation", f"{(measure_database_size() - before) / 3e6:.2f} MB")
    assert Version.objects.count() == 12


def test_a_long_queue(caller, claude):
    """At 1,000 requests a minute, 200 standard runs take 27 minutes; the default limit here is 4,000."""
    per_minute = int(os.environ.get("BENCH_PER_MINUTE", 4000))
    claude.limit(per_minute=per_minute, burst=per_minute)
    start = time.monotonic()
    for _ in range(200):
        caller.launch(build_standard_body())
    time.sleep(20)
    single_run_seconds = measure_seconds(lambda: caller.wait(caller.launch(build_standard_body()), every=0.5))
    wait_until(lambda: time.sleep(0.5) or not Job.objects.exclude(status="completed").exists(), 3600)
    elapsed, min_seconds = (
        time.monotonic() - start,
        (len(claude.billed) - per_minute) / per_minute * 60 + CALL_SECONDS,
    )
    print_metric(
        f"200 runs at {per_minute} a minute", f"{elapsed:.0f} s, {min_seconds / elapsed:.0%} of the limit"
    )
    print_metric("  a single run launched meanwhile", f"{single_run_seconds:.0f} s")
    print_metric(
        "  calls, paid twice, refused with 429",
        f"{len(claude.billed)}, {claude.duplicate_answer_count}, {claude.rate_limited_count}",
    )
    print_metric("  largest worker", f"{measure_worker_megabytes(caller.portal):.0f} MB")
