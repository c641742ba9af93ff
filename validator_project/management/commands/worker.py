"""`validator worker`: the process in which `validator start` runs jobs and scheduled tasks."""

import gc
import signal
import time
from typing import Any

from validations.jobs.lease import shutdown_event
from validations.management import base
from validations.runs.warm_up import preload_worker_modules
from validations.runs.worker import open_worker_pool
from validator_project.server.cluster import start_cluster
from validator_project.server.supervisor import SHUTDOWN_GRACE_SECONDS


class Command(base.Command):
    help = "Runs jobs and scheduled tasks. `validator start` runs this for you, and restarts it."

    def handle(self, *args: Any, **options: Any) -> None:
        preload_worker_modules()
        gc.freeze()  # the objects loaded so far are permanent, so exclude them from garbage collection
        gc.set_threshold(100_000)  # lower than a command's threshold, since the worker is long-lived
        for signal_number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(signal_number, lambda *_: shutdown_event.set())
        with open_worker_pool() as pool:
            start_cluster(stop_event=shutdown_event)
            while not shutdown_event.is_set():
                time.sleep(0.2)
            pool.wait_until_idle(SHUTDOWN_GRACE_SECONDS)
