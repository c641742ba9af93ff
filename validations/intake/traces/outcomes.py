"""User-facing messages for trace outcomes and unreadable step outputs."""

from django.utils.translation import gettext_lazy as _

from validations.domain.trace_outcome import TraceOutcome
from validations.intake.traces.span import Unreadable
from validations.intake.traces.tree import SpanNode

OUTCOME_MESSAGES = {
    TraceOutcome.NEW: _("Waiting to be read."),
    TraceOutcome.RUN: _("It gave a run."),
    TraceOutcome.NO_ROOT: _("Its root span has not arrived. That span is sent last, when the pipeline ends."),
    TraceOutcome.NO_CONTENT: _(
        "No content was recorded. Turn on the capture of inputs and outputs in your instrumentation."
    ),
    TraceOutcome.NO_STEPS: _("It has no steps. Each step must be a span under the root, and write a text."),
    TraceOutcome.STEP_WITHOUT_CONTENT: _("No step’s output could be read."),
    TraceOutcome.FAILED: _("Its root span ended in an error, so the pipeline did not finish."),
    TraceOutcome.TOO_LARGE: _("It has too many spans. Send one trace for each page or document."),
    TraceOutcome.REFUSED: _("Its run was refused:"),
    TraceOutcome.CRASHED: _("An unexpected error stopped its reading. The server’s log has the details."),
    TraceOutcome.REQUEST_REJECTED: _("A request gave no trace:"),
}
UNREADABLE_MESSAGES = {
    Unreadable.TRUNCATED: _(
        "The output of “%(step)s” was cut short. "
        "Raise your exporter’s limit, such as OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT."
    ),
    Unreadable.MASKED: _("The output of “%(step)s” was masked by your instrumentation."),
    Unreadable.UNKNOWN_ATTRIBUTE: _(
        "“%(step)s” has text under “%(attribute)s”, which is not read. Record its output as output.value."
    ),
    Unreadable.NOT_RECORDED: _(
        "“%(step)s” recorded no output. Record it, or untick the step if it changes no text."
    ),
}


def describe_unreadable(step_name: str, node: SpanNode) -> str:
    attribute = (node.output_span or node.span).unknown_attribute
    return UNREADABLE_MESSAGES[Unreadable(node.unreadable)] % {"step": step_name, "attribute": attribute}
