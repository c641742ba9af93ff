"""The latency from a progress write to its arrival on the browser's WebSocket."""

import asyncio
import re
import statistics
import threading
import time
from collections import defaultdict

import pytest
from django.db import connection
from websockets.asyncio.client import connect

from tests.benchmarks.measuring import CALL_SECONDS, PortalClient, print_metric
from tests.processes import Portal
from validations.models import Job

STEPS = [{"type": "generate"}, *({"type": "rewrite", "prompt": f"Pass {n}."} for n in range(3))]


def record_writes(write_times, stop_event):
    while not stop_event.wait(0.01):
        for uuid, *state in Job.objects.values_list("uuid", "steps_done", "done"):
            write_times[str(uuid)].setdefault(tuple(state), time.monotonic())
    connection.close()


async def receive_progress(caller, uuid):
    portal, updates = caller.portal, []
    url = f"ws://127.0.0.1:{portal.port}/ws/progress/{uuid}/en/"
    async with connect(
        url, origin=portal.url, additional_headers={"Cookie": caller.cookie}, proxy=None
    ) as socket:
        async for fragment in socket:
            state = re.search(r'data-state="(\d+)/(\d+)', fragment).groups()
            updates.append((time.monotonic(), tuple(map(int, state))))
            if 'data-status="completed"' in fragment:
                return uuid, updates
    raise AssertionError("the socket closed before the run ended")


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(("runs", "sockets_each"), [(1, 1), (20, 5)])
def test_progress(claude, member, runs, sockets_each):
    claude.latency = CALL_SECONDS
    write_times, stop_event = defaultdict(dict), threading.Event()
    with Portal() as portal:
        caller = PortalClient(portal.wait_until_ready(), member)
        bodies = [
            {
                "workflow": {"name": "four", "steps": STEPS},
                "project": {"slug": f"p{n}", "keyword": f"rain {n}"},
            }
            for n in range(runs)
        ]
        uuids = list(map(caller.launch, bodies))
        (watcher := threading.Thread(target=record_writes, args=[write_times, stop_event])).start()

        async def receive_all_progress():
            return await asyncio.gather(*(receive_progress(caller, uuid) for uuid in uuids * sockets_each))

        socket_updates = asyncio.run(receive_all_progress())
        stop_event.set()
        watcher.join()
    # Every write counts until a fragment at least as recent arrives; one never shown would raise here.
    delays = [
        max(
            0,
            next(received_at for received_at, received_state in updates if received_state >= state)
            - written_at,
        )
        for uuid, updates in socket_updates
        for state, written_at in write_times[uuid].items()
        if written_at > updates[0][0]
    ]
    summary = f"median {statistics.median(delays) * 1000:.0f} ms, worst {max(delays) * 1000:.0f} ms"
    print_metric(f"Progress: {runs} runs, {len(socket_updates)} sockets", summary)
