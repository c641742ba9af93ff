"""Detects an editor's notes or a critique: new sentences whose subject is the text itself.

The evidence is the density of editorial vocabulary (`notes.toml`) that the content did not use before.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import groupby
from pathlib import Path

from validations.domain.checks.page import Page
from validations.domain.checks.step import CheckedEdit, CheckedStep, compute_word_similarity
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.text.words import fold_text, split_sentences, split_words, stem_word

WEIGHTS = {"craft": 2, "part": 1, "action": 1, "label": 3}
MAX_ACTIONS = 2  # verbs such as "should" and "kept" prove little without the nouns
MIN_DENSITY = 0.12  # weight per word, in an editorial sentence
MIN_SCORE = 5
MIN_SURE_SCORE = 7  # without a label or a "craft" cue
MIN_CRAFT_TERMS = 4  # content with this many is about writing
APPENDED_WEIGHT = 1  # for a new first or last element
SUBJECT_WEIGHT = 2
SUBJECT = re.compile(
    r"(?:\w{3,12} ?[:,] )?(?:(?:the|this|your|le|la|ce|cet|cette|votre|ton) |l')((?:\w+ ?){1,2})"
)
MAX_CRITIQUE_WORDS = 200  # the number of distinct cues stops growing with length
EDGE_SENTENCE_COUNT = 8
MIN_REWORDING_SIMILARITY = 0.5


def find_notes(step: CheckedStep) -> Iterator[Alert]:
    """Yield one alert for each run of consecutive edits that add notes. A heading and its list form one run."""
    baseline = step.before if step.before.texts else step.provided
    editorial = ((change, _find_new_editorial_sentences(change, baseline)) for change in step.changes)
    for has_notes, group in groupby(
        (pair for pair in editorial if pair[0].added_sentences), key=lambda pair: bool(pair[1])
    ):
        if not has_notes:
            continue
        located = [(change, sentence) for change, sentences in group for sentence in sentences]
        cues = _merge_cues((sentence for _, sentence in located), baseline)
        last = located[-1][0].edit
        is_appended = (
            bool(step.before.texts) and not last.before and last.after_keys[0] in step.after.end_keys
        )
        if (score := _compute_score(cues) + APPENDED_WEIGHT * is_appended) >= MIN_SCORE:
            change, sentence = max(located, key=lambda pair: _compute_score(_find_cues(pair[1], baseline)))
            categories = set(cues.values())
            # A first version may legitimately be a review of some text.
            is_unexpected = bool(step.before.texts) or ("label" in categories and change.index > 0)
            is_clear = score >= MIN_SURE_SCORE or "label" in categories or categories >= {"craft", "action"}
            sure = is_clear and is_unexpected and not _is_about_writing(baseline)
            yield change.build_alert(AlertKind.LEFTOVER, "notes", after=sentence, sure=sure)


def is_critique(text: str, original: Page) -> bool:
    """Return True if `text`, which replaced `original`, comments on it."""
    sentences = [
        sentence
        for sentence in split_sentences(text)
        if split_words(sentence) not in original.sentence_counts
    ]
    cues = {
        cue: category
        for cue, category in _merge_cues(sentences, original).items()
        if cue not in original.stems or category != "action"
    }
    if set(cues.values()) <= {"action"} or set(cues.values()) == {"part"}:
        return False
    # A critique names the text as its subject: "The description is…", "Cette réponse…".
    subjects = (SUBJECT.match(fold_text(sentence)) for sentence in sentences)
    has_subject = any(
        cues.get(stem_word(word), "action") != "action"
        for match in subjects
        if match
        for word in split_words(match[1])
    )
    score = sum(WEIGHTS[category] for category in cues.values()) + SUBJECT_WEIGHT * has_subject
    return score >= max(MIN_SCORE, MIN_DENSITY * min(len(split_words(text)), MAX_CRITIQUE_WORDS))


def _find_new_editorial_sentences(change: CheckedEdit, baseline: Page) -> list[str]:
    edges = dict.fromkeys(
        (*change.added_sentences[:EDGE_SENTENCE_COUNT], *change.added_sentences[-EDGE_SENTENCE_COUNT:])
    )
    return [
        sentence
        for sentence in edges
        if _is_editorial(sentence, baseline)
        and split_words(sentence) not in change.step.before.sentence_counts
        and not change.is_translated
        and all(
            compute_word_similarity(old, sentence) < MIN_REWORDING_SIMILARITY
            for old in change.removed_sentences
        )
    ]


def _is_editorial(sentence: str, baseline: Page) -> bool:
    """Return True if `sentence` is a label, or is dense in cues that include a noun."""
    cues = _find_cues(sentence, baseline)
    categories = set(cues.values())
    if "label" in categories:
        return True
    is_complete = "craft" in categories or (len(cues) >= 2 and "part" in categories)
    return is_complete and _compute_score(cues) >= MIN_DENSITY * len(split_words(sentence))


def _find_cues(sentence: str, baseline: Page) -> dict[str, str]:
    """Map each editorial stem of `sentence` to its category. A noun that `baseline` uses is not a cue."""
    cues = {
        stem_word(word): category
        for word in filter(_classify_word, split_words(sentence))
        if (category := _classify_word(word)) == "action" or word.removesuffix("s") not in baseline.singulars
    }
    if cues and (label := _load_patterns()["label"].match(fold_text(sentence))):
        cues[label[0]] = "label"
    return cues


def _merge_cues(sentences: Iterable[str], baseline: Page) -> dict[str, str]:
    return {
        cue: category for sentence in sentences for cue, category in _find_cues(sentence, baseline).items()
    }


def _compute_score(cues: dict[str, str]) -> int:
    counts = Counter(cues.values())
    counts["action"] = min(counts["action"], MAX_ACTIONS)
    return sum(WEIGHTS[category] * count for category, count in counts.items())


def _is_about_writing(page: Page) -> bool:
    craft_terms = {stem_word(word) for word in page.singulars if word and _classify_word(word) == "craft"}
    return len(craft_terms) >= MIN_CRAFT_TERMS


@lru_cache(maxsize=50_000)
def _classify_word(word: str) -> str:
    match = _load_patterns()["word"].fullmatch(word)
    return (match and match.lastgroup) or ""


@cache
def _load_patterns() -> dict[str, re.Pattern[str]]:
    source = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    groups = (
        f"(?P<{category}>(?:{'|'.join(words.split())})s?)" for category, words in source["words"].items()
    )
    labels = "|".join(source["label"].strip().splitlines())
    return {
        "word": re.compile("|".join(groups)),
        "label": re.compile(rf"\W{{0,6}}(?:{labels})[\s*_\]]{{0,3}}(?::|$)"),
    }
