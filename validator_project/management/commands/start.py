"""`validator start`: the web server and the worker."""

import socket
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection

from validations.domain.errors import InputError
from validations.management import base
from validator_project.server import bootstrap
from validator_project.server.supervisor import SupervisorConfig, exec_supervisor


class Command(base.Command):
    help = "Starts the web server and the worker, and restarts either if it dies or stalls."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--only", choices=["web", "worker"], help="for a host that plays one part")

    def handle(self, *args: Any, host: str, port: int, only: str | None, **options: Any) -> None:
        if only != "worker":
            _check_port_available(host, port)
        bootstrap.migrate_database()
        password = bootstrap.prepare_site()
        if password:
            self.stdout.write(f"Log in as admin with the password {password} (shown once).")
        elif only != "worker":
            self.stdout.write("Log in as admin. To set a new password: validator changepassword admin")
        self.stdout.flush()
        connection.close()
        worker_count = 0 if only == "web" else settings.WORKERS
        exec_supervisor(
            SupervisorConfig(str(settings.DATA_DIR), worker_count, web=only != "worker", host=host, port=port)
        )


def _check_port_available(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Choose another with --port."
        ) from None
