"""Traces: the time to a completed run, and 100 a second while pages are read. Set TEST_DATABASE_URL for PostgreSQL."""

import statistics
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from tests.benchmarks.measuring import PortalClient, measure_seconds, print_metric
from tests.processes import Portal, wait_until
from tests.traces.sending import (
    SOURCE,
    build_pipeline_span,
    build_span,
    build_step_span,
    encode_otlp_request,
    flatten_spans,
)
from validations.intake.traces import otlp
from validations.models import Status, Trace, Validation

TRACES_PER_SECOND = 100
DURATION_SECONDS = 20
TRACES_PER_REQUEST = 20


def encode_traces(first, size):
    """Return `size` traces as OTLP protobuf. Each has three steps with a model call: seven spans, 200-word texts."""
    spans = []
    for number in range(first, first + size):
        source = f"Batch {number}. " + f"{SOURCE}\n\n" * 10
        texts = [f"{source}Serve it {way}." for way in ("warm", "with butter", "the same day")]
        calls = [
            build_span("chat", {"gen_ai.request.model": "small", "output.value": text}) for text in texts
        ]
        steps = [build_step_span(f"Step {index}", text, calls[index]) for index, text in enumerate(texts)]
        spans += flatten_spans(build_pipeline_span(*steps, source=source), f"{number:032x}")
    return otlp._parse_json(encode_otlp_request(spans)).SerializeToString()


def post_traces(caller, data):
    headers = caller.headers | {"Content-Type": otlp.PROTOBUF}
    urllib.request.urlopen(urllib.request.Request(f"{caller.portal.url}/v1/traces", data, headers)).close()


def count_completed_runs():
    return Validation.objects.filter(status=Status.COMPLETED).count()


def format_percentiles(times):
    return f"{statistics.median(times) * 1000:.0f} ms, {statistics.quantiles(times, n=20)[-1] * 1000:.0f} ms"


def get_cpu_seconds(process):
    return sum(process.cpu_times()[:2])


def test_a_hundred_traces_a_second(transactional_db, admin):
    requests = [
        encode_traces(first, TRACES_PER_REQUEST)
        for first in range(2, TRACES_PER_SECOND * DURATION_SECONDS + 2, TRACES_PER_REQUEST)
    ]
    with Portal() as portal, ThreadPoolExecutor(8) as senders:
        caller = PortalClient(portal.wait_until_ready(), admin)
        post_traces(caller, encode_traces(1, 1))
        first_run_seconds = measure_seconds(lambda: wait_until(count_completed_runs))
        print_metric(
            f"From a first trace to its completed run, on {connection.vendor}", f"{first_run_seconds:.1f} s"
        )

        processes = [portal.find_child("daphne"), portal.find_child("worker")]
        before, start = list(map(get_cpu_seconds, processes)), time.monotonic()

        def send(index):
            time.sleep(max(0, start + index * TRACES_PER_REQUEST / TRACES_PER_SECOND - time.monotonic()))
            return measure_seconds(lambda: post_traces(caller, requests[index]))

        futures = [senders.submit(send, index) for index in range(len(requests))]
        page_times = []
        while not all(request.done() for request in futures):
            page_times += [
                measure_seconds(lambda path=path: caller.request(path))
                for path in ("/", "/validations/", "/traces/")
            ]
            time.sleep(0.5)
        elapsed, runs = time.monotonic() - start, count_completed_runs() - 1
        web, worker = (
            get_cpu_seconds(process) - initial_seconds
            for process, initial_seconds in zip(processes, before, strict=True)
        )
    assert Trace.objects.count() == TRACES_PER_SECOND * DURATION_SECONDS + 1
    print_metric("Traces stored a second", f"{TRACES_PER_SECOND * DURATION_SECONDS / elapsed:.0f}")
    print_metric(
        "A request of 20 traces: median, 95th percentile",
        format_percentiles([request.result() for request in futures]),
    )
    print_metric("Pages meanwhile: median, 95th percentile", format_percentiles(page_times))
    print_metric(
        "Processor time of the web server for each trace, pages included",
        f"{web / TRACES_PER_SECOND / DURATION_SECONDS * 1000:.1f} ms",
    )
    print_metric(
        "Runs completed a second, and a worker's processor time for each",
        f"{runs / elapsed:.1f}, {worker / runs * 1000:.0f} ms",
    )
