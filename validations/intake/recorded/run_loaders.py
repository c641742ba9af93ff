"""Executes deferred run loaders, and reports all their errors in one InputError."""

from collections.abc import Callable, Iterable
from itertools import islice

from django.utils.translation import gettext as _

from validations.domain.errors import InputError
from validations.intake.recorded.recorded_run import RecordedRun

MAX_RUNS = 2_000
MAX_ERRORS_SHOWN = 50

RunLoader = Callable[[], RecordedRun]  # builds one run, or raises its InputError


def collect_runs(loaders: Iterable[RunLoader]) -> list[RecordedRun]:
    loader_list = list(islice(loaders, MAX_RUNS + 1))
    if len(loader_list) > MAX_RUNS:
        raise InputError(_("There are more than %(limit)d runs. Give fewer at a time.") % {"limit": MAX_RUNS})
    runs, error_messages = [], []
    for load_run in loader_list:
        try:
            runs.append(load_run())
        except InputError as error:
            error_messages.append(str(error))
    if len(error_messages) > MAX_ERRORS_SHOWN:
        error_messages[MAX_ERRORS_SHOWN:] = [
            _("Other faults: %(count)d.") % {"count": len(error_messages) - MAX_ERRORS_SHOWN}
        ]
    if error_messages:
        raise InputError("\n".join(error_messages))
    return runs


def build_failing_loader(error: InputError) -> RunLoader:
    """Return a loader that raises `error`, so that `collect_runs` reports it with the other errors."""

    def raise_error() -> RecordedRun:
        raise error

    return raise_error
