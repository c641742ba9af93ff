"""Builds messages in every UI language, for a worker to store and any user to view later."""

from collections.abc import Callable

from django.conf import settings
from django.db.models import Q
from django.utils import translation

from validations.domain.errors import InputError
from validations.models import Trace, Validation

MAX_DETAIL_LENGTH = 1_000


def localize_message(build_message: Callable[[], str]) -> dict[str, str]:
    """Return the result of `build_message` by language, without blank ones."""
    messages = {}
    for language, _name in settings.LANGUAGES:
        with translation.override(language):
            messages[language] = build_message()[:MAX_DETAIL_LENGTH]
    return {language: message for language, message in messages.items() if message}


def localize_error(action: Callable[[], object]) -> dict[str, str]:
    """Return the message of the InputError that `action` raises, by language. `action` must store nothing."""

    def build_message() -> str:
        try:
            action()
        except InputError as error:
            return str(error)
        return ""

    return localize_message(build_message)


def list_trace_warnings(run: Validation) -> list[str]:
    """Return the warnings about redacted or skipped data in the trace of `run`, until that trace is purged."""
    return [trace.detail for trace in Trace.objects.filter(Q(run=run) | Q(judged_run=run)) if trace.detail]
