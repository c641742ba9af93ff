"""Runs the product as subprocesses, on the database of the calling test or benchmark."""

import os
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from django.conf import settings
from django.db import connection

ROOT = Path(__file__).parent.parent


def wait_until(predicate, timeout=60):
    """Poll `predicate` and return its first truthy value. Fail after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (value := predicate()):
        assert time.monotonic() < deadline, f"still false after {timeout} s"
        time.sleep(0.02)
    return value


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def build_environment(**extra):
    database_name = connection.settings_dict["NAME"]
    server_database_url = urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{database_name}").geturl()
    return {key: value for key, value in os.environ.items() if key != "DJANGO_SETTINGS_MODULE"} | {
        "DATABASE_URL": f"sqlite:///{database_name}"
        if connection.vendor == "sqlite"
        else server_database_url,
        "ANTHROPIC_API_KEY": settings.ANTHROPIC_API_KEY,
        "ANTHROPIC_BASE_URL": settings.ANTHROPIC_BASE_URL,
        "VALIDATOR_ADMIN_PASSWORD": "correct horse battery",
        **extra,
    }


def spawn_validator(*arguments, stderr=subprocess.PIPE, **variables):
    # An ignored SIGINT, as in a shell's background job, is inherited across exec. A handler is reset to the default.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    return subprocess.Popen(
        [sys.executable, "-m", "validator_project", *map(str, arguments)],
        cwd=ROOT,
        env=build_environment(**variables),
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
    )


def run_validator(*arguments, **variables):
    process = spawn_validator(*arguments, **variables)
    stdout, stderr = process.communicate(timeout=300)
    return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)


class Portal:
    """Context manager that runs `validator start`."""

    def __init__(self, *arguments, port=None, **variables):
        self.port = port or find_free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = spawn_validator("start", "--port", self.port, *arguments, stderr=None, **variables)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.send_signal(signal.SIGINT)
        self.process.communicate(timeout=30)

    def wait_until_ready(self):
        self.wait_for_address()  # before this, `start` treats a dead web server as a startup failure
        wait_until(self.is_healthy)
        return self

    def wait_for_address(self):
        assert any(self.url in line for line in self.process.stdout), "the portal did not start"

    def is_healthy(self):
        assert self.process.poll() is None, "the portal has stopped"
        with suppress(OSError), urllib.request.urlopen(f"{self.url}/healthz", timeout=5):
            return True
        return False

    def find_child(self, argument):
        """Return the child process whose command line contains `argument` ("daphne" or "worker"), or None."""
        return next((c for c in psutil.Process(self.process.pid).children() if argument in c.cmdline()), None)

    def list_descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)
