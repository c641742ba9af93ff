"""The outcomes of reading a trace."""

from enum import StrEnum, auto


class TraceOutcome(StrEnum):
    NEW = auto()
    RUN = auto()
    NO_ROOT = auto()
    NO_CONTENT = auto()
    NO_STEPS = auto()
    STEP_WITHOUT_CONTENT = auto()
    FAILED = auto()
    TOO_LARGE = auto()
    REFUSED = auto()
    CRASHED = auto()
    REQUEST_REJECTED = auto()
