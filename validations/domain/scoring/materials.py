"""The source, context and reference that a criterion can read in addition to the text."""

import json
from dataclasses import dataclass, replace
from typing import Literal
from unicodedata import normalize

from validations.domain.content.tags import Json, Kind, classify_tag, is_page_tag, iter_leaves
from validations.domain.scoring.subject import Subject
from validations.domain.text.similarity import IdfWeights
from validations.domain.text.words import extract_stems, split_sentences, truncate_text

CriterionScope = Literal["element", "page"]
MaterialKind = Literal[
    "", "source", "context", "sources", "reference"
]  # "sources" is the source, the context or both

MAX_PASSAGE_LENGTH = 1_000


@dataclass(frozen=True)
class Materials:
    source: str = ""
    context: str = ""
    reference: str = ""

    def select_texts(self, against: MaterialKind) -> dict[str, str]:
        """Return the non-empty materials that `against` selects, by name."""
        names = ("source", "context") if against == "sources" else (against,)
        return {name: text for name, text in vars(self).items() if name in names and text}

    def is_missing(self, against: MaterialKind) -> bool:
        return bool(against) and not self.select_texts(against)

    def attach_to_subject(self, subject: Subject, against: MaterialKind) -> Subject:
        if not against:
            return subject
        return replace(subject, **vars(Materials(**self.select_texts(against))))


NO_MATERIALS = Materials()


def format_page_text(content: Json) -> str:
    """Return `content` as one text. Page tags are omitted, so renumbering them does not change the result."""
    texts = [(tag, format_leaf(value)) for tag, value in iter_leaves(content)]
    return "\n\n".join(_format_element(tag, text) for tag, text in texts if text)


def format_leaf(value: Json) -> str:
    if value is None:
        return ""
    return normalize("NFC", value).strip() if isinstance(value, str) else json.dumps(value)


def _format_element(tag: str, text: str) -> str:
    if classify_tag(tag) is Kind.TITLE:
        return f"# {text}"
    return text if is_page_tag(tag) else f"{tag.strip('|')}: {text}"


class ExcerptSelector:
    """Selects the sentences of `text` that are most relevant to a passage, up to `max_length` characters."""

    def __init__(self, text: str, max_length: int) -> None:
        self.text, self.max_length = text, max_length
        sentences = split_sentences(text) if len(text) > max_length else ()
        self.sentences = list(
            dict.fromkeys(truncate_text(sentence, MAX_PASSAGE_LENGTH) for sentence in sentences)
        )
        self.idf = IdfWeights(self.sentences)

    def get_window(self, offset: float) -> str:
        """Return the part of the text centred on the fraction `offset`, for a passage in another language."""
        start = max(
            0, min(round(offset * len(self.text)) - self.max_length // 2, len(self.text) - self.max_length)
        )
        return self.text[start : start + self.max_length]

    def select_excerpt(self, passage: str) -> str:
        """Return the sentences most relevant to `passage`, or the whole text if it fits in `max_length`."""
        if len(self.text) <= self.max_length:
            return self.text
        passage_stems, stems = extract_stems(passage), self.idf.stems
        selected, remaining_length = set(), self.max_length
        for sentence in sorted(
            self.sentences, key=lambda candidate: -self.idf.sum_weights(passage_stems & stems[candidate])
        ):
            remaining_length -= len(sentence) + 1
            if remaining_length < 0 or not passage_stems & stems[sentence]:
                break
            selected.add(sentence)
        return "\n".join(sentence for sentence in self.sentences if sentence in selected)
