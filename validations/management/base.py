"""The base class of the commands: exit codes, errors without tracebacks, and running a job with progress output."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NoReturn

from django.core.management.base import BaseCommand, CommandError
from django.db import OperationalError, ProgrammingError

from validations.billing.cost import compute_job_cost
from validations.domain.errors import InputError
from validations.jobs.completion import compute_progress
from validations.jobs.control import explain_status
from validations.jobs.foreground import run_in_foreground
from validations.jobs.handler import get_handler
from validations.llm.batch_billing import close_abandoned_batches
from validations.llm.rate_limiter import is_any_limiter_saturated
from validations.management.database import describe_database
from validations.models import Job, Reason, Reservation, Status
from validations.rendering.exporters.json import JsonExporter
from validations.rendering.exporters.text import TextExporter
from validations.rendering.numbers import format_dollars
from validations.runs.warm_up import preload_prices


class ExitCode(IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    STOPPED = 3


class Command(BaseCommand):
    requires_system_checks: list[str] = []  # the checks would import every URL and view
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except InputError as error:
            self.exit_with_error(ExitCode.BAD_INPUT, str(error))
        except OperationalError as error:
            self.exit_with_error(ExitCode.FAILED, f"The database cannot be used: {error}")
        except ProgrammingError:
            self.exit_with_error(
                ExitCode.FAILED, "The database is not set up for this version. Run: validator migrate"
            )
        except Job.DoesNotExist:
            self.exit_with_error(ExitCode.FAILED, "The run was deleted.")

    def exit_with_error(self, code: ExitCode, message: str) -> NoReturn:
        raise CommandError(message, returncode=code)

    def print_note(self, line: str) -> None:
        self.stderr.write(line, style_func=str)

    def run_job[JobType: Job](self, job: JobType, notes: Sequence[str] = ()) -> JobType:
        """Run `job` in this process, and print its UUID, `notes` and its progress on stderr."""
        self.print_note(str(job.uuid))
        self.print_note(f"Database: {describe_database()}")
        for note in notes:
            self.print_note(note)
        last_line, had_calls_in_flight = "", False

        def print_progress(job: Job) -> None:
            nonlocal last_line, had_calls_in_flight
            line = _format_progress(job)
            if job.is_active and line != last_line:
                self.print_note(line)
                last_line = line
            # Preload the report's dependencies while calls are in flight. Any earlier, it would delay the requests.
            if had_calls_in_flight:
                preload_prices()
            had_calls_in_flight = bool(job.lease) and Reservation.objects.filter(lease=job.lease).exists()

        try:
            close_abandoned_batches()  # without a server, no worker does this
            return run_in_foreground(job, print_progress, is_saturated=is_any_limiter_saturated)
        except KeyboardInterrupt:
            close_abandoned_batches()
            self.exit_with_error(ExitCode.FAILED, f"Cancelled. To go on: validator resume {job.uuid}")

    def report_result(self, job: Job, *, as_json: bool) -> None:
        """Print the report of `job`. Raise CommandError unless the job has completed and passes its gate."""
        failures = None
        if report := get_handler(job).build_report(job):
            self.stdout.write((JsonExporter() if as_json else TextExporter()).render_report(report))
            failures = report.get_gate_failures()
        gate_messages = ["The gate failed.", *failures] if failures else []
        self.exit_unless_completed(job, extra_lines=gate_messages)
        if gate_messages:
            self.exit_with_error(ExitCode.STOPPED, "\n".join(gate_messages))

    def exit_unless_completed(self, job: Job, *, extra_lines: Sequence[str] = ()) -> None:
        """Raise CommandError, with `extra_lines` in its message, unless `job` has completed."""
        if job.status == Status.COMPLETED:
            return
        lines = [explain_status(job), *extra_lines]
        if get_handler(job).can_make_progress(job):
            lines.append(f"To go on: validator resume {job.uuid}")
        self.exit_with_error(
            ExitCode.STOPPED if job.status == Status.PAUSED else ExitCode.FAILED, "\n".join(lines)
        )


def _format_progress(job: Job) -> str:
    progress, cost = compute_progress(job), compute_job_cost(job)
    parts = [f"{progress.percent:3}% {job.phase} {progress.succeeded}/{progress.total}"]
    if progress.failed:
        parts.append(f"{progress.failed} failed")
    if cost.calls:
        parts.append(f"{format_dollars(cost.usd)} for {cost.calls} calls")
    if cost.pending_calls:
        parts.append(f"{cost.pending_calls} calls in flight")
    explanation = "" if job.reason == Reason.OTHER_JOBS else explain_status(job)
    return f"{', '.join(parts)} {explanation}".rstrip()
