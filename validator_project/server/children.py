"""The child processes that `validator start` supervises, each with a liveness check."""

import os
import signal
import subprocess
import sys
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from validations.jobs.heartbeat_file import HeartbeatFile

STARTUP_TIMEOUT_SECONDS = 45
WILDCARD_LOOPBACKS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class ChildProcess(ABC):
    name: str
    timeout_seconds: float  # how long it can be unresponsive before a restart

    def __init__(self, *arguments: str, **variables: str) -> None:
        self.arguments = arguments
        self.environment = os.environ | variables
        self.start()

    @abstractmethod
    def is_responsive(self) -> bool: ...

    def start(self) -> None:
        # Its standard input is a pipe that closes when the supervisor exits, even if it is killed.
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "validator_project.server.exit_with_parent", *self.arguments],
            stdin=subprocess.PIPE,
            env=self.environment,
            start_new_session=True,
        )
        self.response_deadline = time.monotonic() + STARTUP_TIMEOUT_SECONDS

    @property
    def is_alive(self) -> bool:
        return self.process.poll() is None

    def has_stalled(self) -> bool:
        if self.is_responsive():
            self.response_deadline = time.monotonic() + self.timeout_seconds
        return time.monotonic() > self.response_deadline

    def kill(self, grace_seconds: float = 0) -> None:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(grace_seconds)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()


class WebServer(ChildProcess):
    name = "web server"
    timeout_seconds = 30

    def __init__(self, host: str, port: int) -> None:
        self.host = WILDCARD_LOOPBACKS.get(host, host)
        self.port = port
        self.address = f"[{self.host}]" if ":" in self.host else self.host
        allowed_hosts = ",".join(filter(None, [self.address, os.environ.get("VALIDATOR_ALLOWED_HOSTS")]))
        arguments = ("-b", host, "-p", str(port), "-v", "0", "validator_project.asgi:application")
        super().__init__("daphne", *arguments, VALIDATOR_ALLOWED_HOSTS=allowed_hosts)

    def is_responsive(self) -> bool:
        """Return True if the server answers a request for a static file, which needs no database."""
        client = HTTPConnection(self.host, self.port, timeout=3)
        try:
            client.request("HEAD", "/static/icon.svg", headers={"Host": "localhost"})
            return bool(client.getresponse().status)
        except OSError, HTTPException:
            return False
        finally:
            client.close()


class WorkerProcess(ChildProcess):
    name = "worker"
    timeout_seconds = 6  # after a late heartbeat; allows one more, in case the host was suspended

    def __init__(self, data_directory: Path) -> None:
        self.data_directory = data_directory
        # It polls the queue, which must not open a connection each time.
        super().__init__("validator_project", "worker", VALIDATOR_CONNECTION_SECONDS="600")

    def is_responsive(self) -> bool:
        """Return True if the heartbeat file is fresh. It stays so in a database outage, which no restart fixes."""
        return any(file.is_fresh for file in HeartbeatFile.find(self.data_directory, self.process.pid))
