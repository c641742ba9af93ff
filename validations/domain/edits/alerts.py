"""The alert: a record of one harm that a step did."""

from dataclasses import dataclass
from enum import StrEnum

from validations.domain.digest import compute_digest
from validations.domain.stored_json import stored_keys

JUDGE_REASON = "judge"  # the reason of an alert that no free check raised


class AlertKind(StrEnum):
    LOST = "lost"
    CONTRADICTED = "contradicted"
    INVENTED = "invented"
    BROKEN = "broken"
    REPEATED = "repeated"
    LEFTOVER = "leftover"
    FELL = "fell"


@stored_keys("kind reason tag before after edit sure delta confirmed")
@dataclass(frozen=True)
class Alert:
    kind: AlertKind
    reason: str  # a finer code, such as "figure_changed" or "emptied"
    tag: str
    before: str = ""  # the affected text, in each version
    after: str = ""
    edit: int | None = None  # an index in the pairing's edits
    sure: bool = False  # a reader would agree with the free check 19 times in 20; it fails a study's gate
    delta: float | None = None  # the change in score, for a regression
    confirmed: bool = False  # an LLM judge raised it, or agreed with a free check's suspicion

    @property
    def is_error(self) -> bool:
        """Whether the alert counts toward a verdict. Otherwise it is a suspicion, for a person to check."""
        return self.sure or self.confirmed

    def get_key(self, position: int) -> str:
        """Return the identifier under which members mark this alert. `position` is that of its step's version."""
        return compute_digest(position, self.kind, self.reason, self.tag, self.edit, self.before, self.after)
