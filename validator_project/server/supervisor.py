"""Restarts the web server and the workers when they fail. It does not load Django, to save memory."""

import json
import logging
import os
import signal
import sys
import threading
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NoReturn

from validator_project.server.children import ChildProcess, WebServer, WorkerProcess
from validator_project.server.database_lock import acquire_shared_lock

logger = logging.getLogger("validator_project.server.supervisor")

POLL_INTERVAL_SECONDS = 1
SHUTDOWN_GRACE_SECONDS = 8  # lets the calls in flight complete


@dataclass(frozen=True)
class SupervisorConfig:
    data_directory: str
    worker_count: int
    web: bool
    host: str
    port: int


def exec_supervisor(config: SupervisorConfig) -> NoReturn:
    """Replace this process with the supervisor, which frees the memory used during database setup."""
    os.execv(sys.executable, [sys.executable, "-P", "-m", __name__, json.dumps(asdict(config))])


class Supervisor:
    def __init__(self) -> None:
        self.children: list[ChildProcess] = []
        self.stop_event = threading.Event()

    def run(self, config: SupervisorConfig) -> None:
        try:
            for _ in range(config.worker_count):
                self.children.append(WorkerProcess(Path(config.data_directory)))
            if config.web:
                self._start_web_server(config.host, config.port)
            while not self.stop_event.wait(POLL_INTERVAL_SECONDS):
                for child in self.children:
                    self._restart_if_unhealthy(child)
        finally:
            self._stop_children()

    def _start_web_server(self, host: str, port: int) -> None:
        web = WebServer(host, port)
        self.children.append(web)
        while not web.is_responsive():
            if self.stop_event.wait(0.1):
                return
            if not web.is_alive:
                sys.exit("The web server could not start.")
            self._restart_if_unhealthy(web)  # it can stall before its first answer too
        print(f"Pipeline Validator is at http://{web.address}:{port}/ (Ctrl-C stops it).", flush=True)

    def _restart_if_unhealthy(self, child: ChildProcess) -> None:
        if (not child.is_alive or child.has_stalled()) and not self.stop_event.is_set():
            logger.warning("The %s %s. Restarting it.", child.name, "stalled" if child.is_alive else "died")
            child.kill()
            child.start()

    def _stop_children(self) -> None:
        for child in self.children:
            child.process.terminate()
        deadline = time.monotonic() + SHUTDOWN_GRACE_SECONDS + 1
        for child in self.children:
            child.kill(grace_seconds=max(0, deadline - time.monotonic()))


def main() -> None:
    config = SupervisorConfig(**json.loads(sys.argv[1]))
    supervisor = Supervisor()
    for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(signal_number, lambda *_: supervisor.stop_event.set())
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    acquire_shared_lock(Path(config.data_directory))
    supervisor.run(config)


if __name__ == "__main__":
    main()
