"""What every judge does: it scores one text, and compares two."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NoReturn

from django.utils.translation import gettext as _

from validations.domain.errors import InputError
from validations.domain.readings import Comparison, Pair
from validations.domain.subject import Judgement, Subject
from validations.judging.rubrics import Rubric
from validations.llm.request import Request


@dataclass(frozen=True)
class PaidQuestion[Answer]:
    key: str  # covers all that the answer depends on, so two setups never share one by accident
    request: Request
    read: Callable[[str], Answer]  # raises ValueError if the reply holds no answer


@dataclass(frozen=True)
class FreeQuestion[Answer]:
    key: str
    answer: Callable[[], Answer]  # raises InputError if there can be none


type Question[Answer] = PaidQuestion[Answer] | FreeQuestion[Answer]


class Judge(ABC):
    name: str
    is_llm = False

    @property
    def models(self) -> list[str]:
        """Those that it calls, which need a key and a price."""
        return []

    @property
    def revision(self) -> str:
        """Scores from different revisions are never pooled."""
        return ""

    @property
    @abstractmethod
    def label(self) -> str: ...

    @property
    def caveat(self) -> str:
        """What its answers are worth, for a reader of the report."""
        return ""

    def refusal(self, rubric: Rubric) -> str:
        """Why it cannot score this criterion; empty if it can."""
        return ""

    def language_refusal(self, language: str) -> str:
        """Why it cannot score a text in this language; empty if it can."""
        return ""

    def pair_refusal(self, first: str, second: str) -> str:
        """Why it cannot compare texts in these two languages; empty if it can."""
        return self.language_refusal(first) or self.language_refusal(second)

    def may_favour(self, writer: str) -> bool:
        """Whether it could prefer the style of this model."""
        return False

    @abstractmethod
    def score(self, subject: Subject, rubric: Rubric, repeat: int = 0) -> Question[Judgement]: ...

    @abstractmethod
    def compare(self, pair: Pair) -> Question[Comparison]: ...


class NoJudge(Judge):
    """Stands for the judge of an output that was only imported."""

    name = ""

    @property
    def label(self) -> str:
        return _("Not judged")

    def score(self, *_question: object, **_options: object) -> NoReturn:
        raise InputError(_("This output was imported, and has not been judged."))

    compare = score
