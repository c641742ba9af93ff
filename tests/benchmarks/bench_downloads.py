"""A CSV download adds little to the web server's memory, however large the file and slow the reader."""

import time
import urllib.request

import psutil
import pytest

from tests.benchmarks.measuring import PortalClient, print_metric
from tests.processes import Portal
from tests.runs import judge_versions

MEGABYTE = 1024 * 1024


@pytest.mark.django_db(transaction=True)
def test_a_large_csv_takes_little_memory(claude, viewer):
    page = {f"|MC+{n}|": f"Paragraph {n}. " + "Un été sans pluie. " * 1000 for n in range(20)}
    run = judge_versions({f"v1.{n}": page for n in range(50)}, preset="full")
    with Portal("--only", "web") as portal:
        portal.wait_for_address()
        server = portal.find_child("daphne") or portal.process
        memory = psutil.Process(server.pid).memory_info
        request = urllib.request.Request(
            f"{portal.url}{run.get_absolute_url()}export.csv", headers=PortalClient(portal, viewer).headers
        )
        before = peak = memory().rss
        size = 0
        with urllib.request.urlopen(request) as response:
            time.sleep(10)  # simulates a slow client
            while chunk := response.read(MEGABYTE):
                size += len(chunk)
                peak = max(peak, memory().rss)
    print_metric(f"Memory added by a CSV of {size // MEGABYTE} MB", f"{(peak - before) // MEGABYTE} MB")
    assert peak - before < size / 2
