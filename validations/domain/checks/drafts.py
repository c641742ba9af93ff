"""Checks a first version, which has no previous text, against its source and its context."""

from collections.abc import Iterator
from dataclasses import replace

from validations.domain.checks import figures, leftovers, links, markup, notes, truncation
from validations.domain.checks.replacements import is_non_answer
from validations.domain.checks.step import CheckedStep
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.text.words import split_sentences, split_words

MAX_REQUEST_WORDS = 80
MAX_TOPIC_WORDS = 12
MAX_REFUSAL_SENTENCES = 3  # a longer answer may legitimately decline one part of a request


def is_request(text: str) -> bool:
    """Return True if `text` asks for content instead of providing material: a question or an instruction."""
    if len(text) > 10 * MAX_REQUEST_WORDS or len(split_words(text)) > MAX_REQUEST_WORDS:
        return False
    sentences = split_sentences(text)
    return bool(sentences) and (sentences[-1].endswith("?") or leftovers.is_instruction(text))


def find_draft_alerts(step: CheckedStep) -> Iterator[Alert]:
    text = step.after.text
    if not split_words(text):
        yield Alert(AlertKind.BROKEN, "empty_draft", "", edit=0 if step.changes else None, sure=True)
        return
    if step.after.texts and all(map(is_non_answer, text.splitlines())):
        yield step.changes[0].build_alert(AlertKind.BROKEN, "empty_draft", sure=True)
        return
    if leftovers.is_instruction(text) and text.strip() in step.provided.text:
        yield step.changes[0].build_alert(AlertKind.BROKEN, "replaced_by_prompt", after=text, sure=True)
        return
    is_short = step.after.sentences.total() <= MAX_REFUSAL_SENTENCES
    for alert in leftovers.find_leftovers(step):
        # A first version may be a reply, in which an assistant's voice is expected, or may itself be a prompt.
        if alert.reason != "prompt":
            yield replace(alert, sure=alert.sure and (alert.reason != "refusal" or is_short))
    yield from notes.find_notes(step)
    yield from truncation.find_truncations(step)
    yield from markup.find_markup_alerts(step)
    if has_material(step):
        yield from figures.find_unsupported_facts(step)
        yield from links.find_unsupported_links(step)


def has_material(step: CheckedStep) -> bool:
    """Return True if there is a context, or a source that is more than a topic."""
    text = step.source.text
    is_topic = len(split_words(text)) <= MAX_TOPIC_WORDS and not text.rstrip().endswith(".")
    return bool(step.context.strip()) or not is_topic
