"""The input and output of a judge that scores one text."""

from dataclasses import dataclass

from validations.domain.content.tags import Kind
from validations.domain.stored_json import stored_keys


@stored_keys(
    "text kind language keyword topic personality is_question question is_page source context reference"
)
@dataclass(frozen=True)
class Subject:
    """One text in its context. It holds no version, step or workflow, so a judge cannot see them."""

    text: str
    kind: Kind
    language: str  # a language code
    keyword: str = ""
    topic: str = ""
    personality: str = ""
    is_question: bool = False  # a FAQ question
    question: str = ""  # for a FAQ answer
    is_page: bool = False  # the whole content, whatever `kind` says
    # Each is given only to a criterion that reads it.
    source: str = ""
    context: str = ""
    reference: str = ""


@dataclass(frozen=True)
class Judgement:
    score: float  # 0 to 10, in half points
    justification: str
