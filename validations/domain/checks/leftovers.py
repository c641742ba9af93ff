"""Detects an assistant's refusal, preamble or comment in the content. The patterns are in `leftovers.toml`."""

import re
import tomllib
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from itertools import takewhile
from pathlib import Path

from validations.domain.checks.step import CheckedEdit, CheckedStep, compute_word_similarity
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.text.similarity import Stems
from validations.domain.text.terms import extract_terms, is_promotional
from validations.domain.text.words import extract_stems, fold_text, split_sentences, split_words

QUOTED = re.compile(r"«[^»]{0,400}»|“[^”]{0,400}”|\"[^\"]{0,400}\"|^[«“\"].*")
LIST_ITEM = re.compile(r"[-–•*+|]\s|\d+[.)]\s")
LEAD_IN = re.compile(r"[^:]{0,200}:")
SAMPLE_LENGTH = 400  # characters of a sentence: an assistant's remark is at the start
MAX_REMARK_WORDS = 30
MIN_REWORDING_SIMILARITY = 0.4
MAX_GROWTH_FACTOR = 1.5  # a text that grew more was rewritten, so new sentences are expected
# The weight of each signal of a remark: the cues of `leftovers.toml`, then the position signals.
WEIGHTS = {
    "work": 2.0,
    "hint": 1.0,
    "self": 1.0,
    "unable": 1.5,
    "denial": 1.0,
    "address": 0.75,
    "reply": 1.5,
    "report": 0.5,
    "offer": 1.5,
    "introduces": 1.5,
    "apart": 1.0,
    "new_voice": 0.5,
    "unasked": 0.5,
    "alone": 0.5,
}
# "self" and "hint" also occur in content. A remark needs a strong signal, or an action and a supporting signal.
STRONG_SIGNALS = {"work", "unable", "address", "reply", "offer"}
ACTION_SIGNALS, SUPPORTING_SIGNALS = {"denial", "report"}, {"hint", "apart", "introduces"}
UNPROMPTED_SIGNALS = {"new_voice", "unasked"}  # together, these count as an action signal
APOLOGY_SIGNALS = {"self", "unable", "denial"}
PER_WORD_SIGNALS = {"work", "hint", "offer"}  # each matching word counts separately
MAX_WORDS_PER_SIGNAL = 2
KNOWN_WORD_FACTOR = 0.5  # multiplies a word's weight if the page already uses it
NEW_TERM_PENALTY, PAGE_TERM_PENALTY = 0.5, 0.75  # subtracted per non-cue term, by whether the page has it
PENALTY_ALLOWANCE = 0.75  # deducted from the total penalty, since a remark has a few unlisted words
MIN_REMARK_SCORE = 3.0
MAX_REFUSAL_SENTENCES = 3


def find_leftovers(step: CheckedStep) -> Iterator[Alert]:
    for change in step.changes:
        if alert := _check_known_phrases(change) or _check_remarks(change):
            yield alert


def is_leftover(sentence: str, language: str) -> bool:
    """Return True if `sentence` is an assistant's remark, regardless of its position."""
    if _classify_sentence(sentence):
        return True
    return (
        len(split_words(sentence)) <= MAX_REMARK_WORDS / 2
        and _compute_remark_score(sentence, language) >= MIN_REMARK_SCORE
    )


def is_prompt(text: str) -> bool:
    """Return True if `text` opens with an instruction to a model about a text, or is the slot for its answer."""
    return any(_classify_sentence(sentence) == "prompt" for sentence in split_sentences(text)[:2])


def is_instruction(text: str) -> bool:
    """Return True if `text` opens with a request to write or explain something."""
    return is_prompt(text) or bool(_load_patterns("idioms")["instruction"].match(_normalize_sentence(text)))


def _check_known_phrases(change: CheckedEdit) -> Alert | None:
    for sentence in change.added_sentences:
        reason = _classify_sentence(sentence)
        # A page may quote an assistant, or speak to its reader in the same words.
        if reason and not any(
            _load_patterns("reasons")[reason].search(_normalize_sentence(old))
            for old in change.removed_sentences
        ):
            return change.build_alert(
                AlertKind.LEFTOVER, reason, after=sentence, sure=_is_sure(reason, sentence, change)
            )
    return None


def _is_sure(reason: str, sentence: str, change: CheckedEdit) -> bool:
    """Return True unless the match may be legitimate: a letter's closing, a narrator's apology, a guide's exercise."""
    sentences = split_sentences(change.edit.after)
    if reason == "comment" or sentence not in (*sentences[:2], *sentences[-2:]):
        return False
    if reason == "preamble":
        return True
    negative = (old for old in change.removed_sentences if _find_cues(old).keys() & {"unable", "denial"})
    is_reworded = any(compute_word_similarity(old, sentence) >= MIN_REWORDING_SIMILARITY for old in negative)
    is_alone = len(change.added_sentences) == len(sentences) <= MAX_REFUSAL_SENTENCES
    return not is_reworded and (is_alone or not _has_first_person(change.step.before.text))


def _check_remarks(change: CheckedEdit) -> Alert | None:
    """Return an alert if `change` adds a first or last sentence about the task instead of the page's subject."""
    step = change.step
    for remark in _list_remark_candidates(change):
        if len(split_words(remark)) > MAX_REMARK_WORDS or not (cues := _find_cues(remark).keys()):
            continue
        if change.is_translated and "work" not in cues:
            continue  # the voice may be that of the original
        if "self" in cues and cues & {"unable", "denial"} and _has_promotional_word(remark, step.language):
            continue
        if cues <= APOLOGY_SIGNALS and remark not in map(str.strip, change.edit.after.splitlines()):
            continue  # inside a paragraph, an inability that names no task is the writer's
        if (
            _compute_remark_score(
                remark, step.language, step.before.stems, {*_find_position_signals(remark, change)}
            )
            < MIN_REMARK_SCORE
        ):
            continue
        replaced = (old for old in change.removed_sentences if old not in change.edit.after)
        if not any(
            compute_word_similarity(old, remark) >= MIN_REWORDING_SIMILARITY or cues <= _find_cues(old).keys()
            for old in replaced
        ):
            is_first = change.edit.after.lstrip().startswith(remark)
            reason = "refusal" if "unable" in cues else "preamble" if is_first else "comment"
            return change.build_alert(AlertKind.LEFTOVER, reason, after=remark)
    return None


def _has_promotional_word(remark: str, language: str) -> bool:
    return any(is_promotional(word, language) for word in split_words(_strip_cues(remark)))


def _compute_remark_score(
    remark: str, language: str, page_stems: Stems = frozenset(), position_signals: Collection[str] = ()
) -> float:
    """Return the total weight of the assistant signals in `remark`, minus a penalty for its other terms."""
    signals = {*_find_cues(remark), *position_signals}
    is_action = bool(signals & ACTION_SIGNALS) or signals >= UNPROMPTED_SIGNALS
    if not (signals & STRONG_SIGNALS or (is_action and signals & SUPPORTING_SIGNALS)):
        return 0
    score = sum(WEIGHTS[signal] for signal in position_signals)
    for cue, cue_words in _find_cues(remark).items():
        if cue in PER_WORD_SIGNALS:
            factors = sorted(
                KNOWN_WORD_FACTOR if extract_stems(words) <= page_stems else 1 for words in cue_words
            )
            score += WEIGHTS[cue] * sum(factors[-MAX_WORDS_PER_SIGNAL:])
        else:
            score += WEIGHTS[cue]
    other_terms = extract_terms(remark, language) & extract_stems(_strip_cues(remark))
    return score - max(
        0,
        sum(PAGE_TERM_PENALTY if term in page_stems else NEW_TERM_PENALTY for term in other_terms)
        - PENALTY_ALLOWANCE,
    )


def _list_remark_candidates(change: CheckedEdit) -> list[str]:
    """Return the lead-in up to a colon, then the new sentences at each end, singly and in pairs."""
    sentences = split_sentences(change.edit.after)
    new = {
        sentence
        for sentence in change.added_sentences
        if split_words(sentence) not in change.step.before.sentence_counts
    }
    candidates = []
    if lead_in := LEAD_IN.match(" ".join(takewhile(new.__contains__, sentences[:2]))):
        candidates.append(lead_in[0])
    for edge_sentences in (sentences[:2], sentences[-2:]):
        candidates += [sentence for sentence in edge_sentences if sentence in new]
        if len(edge_sentences) == 2 and new.issuperset(edge_sentences):
            candidates.append(" ".join(edge_sentences))
    return list(dict.fromkeys(candidates))


def _find_position_signals(remark: str, change: CheckedEdit) -> Iterator[str]:
    """Yield the signals that come from the position of `remark` in the text."""
    if change.is_heading:
        return
    step, text = change.step, change.edit.after.strip()
    if remark.rstrip("* ").endswith(":") and text.startswith(remark) and _introduces_old_text(remark, change):
        yield "introduces"
    # A paragraph of its own in the middle of a page is the writer's.
    is_at_edge = text != remark or change.edit.after_keys[0] in step.after.end_keys
    if is_at_edge and not LIST_ITEM.match(remark) and remark in (line.strip() for line in text.splitlines()):
        yield "apart"
    if (
        "self" in _find_cues(remark)
        and not _has_first_person(step.before.text)
        and not _is_reworded_in_first_person(change)
    ):
        yield "new_voice"
    is_inserted = len(text) - len(remark) <= MAX_GROWTH_FACTOR * len(change.edit.before)
    if is_inserted and "add" not in step.may and not any(new in remark for _, new in change.reworded_pairs):
        yield "unasked"
        if all(old in text for old in change.removed_sentences):
            yield "alone"  # nothing else in the text changed, so it is not part of a rewording


def _is_reworded_in_first_person(change: CheckedEdit) -> bool:
    """Return True if `change` rewords existing sentences in the first person."""
    return any("self" in _find_cues(new) for old, new in change.reworded_pairs if old not in new)


@lru_cache(maxsize=4)
def _has_first_person(page: str) -> bool:
    """Return True if `page` uses the first person outside quotations and questions."""
    statements = (sentence for sentence in split_sentences(page) if not sentence.endswith("?"))
    return any(
        _load_patterns("cues")["self"].search(_normalize_sentence(sentence)) for sentence in statements
    )


def _introduces_old_text(lead_in: str, change: CheckedEdit) -> bool:
    """Return True if `lead_in` introduces the content. A writer's lead-in opens a list or continues in lower case."""
    rest = change.edit.after.strip().removeprefix(lead_in).lstrip()
    return rest[:1].isupper() or (not change.edit.before_keys and change.index == 0)


@lru_cache(maxsize=256)
def _find_cues(sentence: str) -> dict[str, set[str]]:
    """Map each cue that `sentence` has to its matching words."""
    normalized = _normalize_sentence(sentence)
    words_by_cue = {
        name: set(pattern.findall(normalized)) for name, pattern in _load_patterns("cues").items()
    }
    return {name: words for name, words in words_by_cue.items() if words}


def _strip_cues(sentence: str) -> str:
    text = _normalize_sentence(sentence)
    for pattern in _load_patterns("cues").values():
        text = pattern.sub(" ", text)
    return text


@lru_cache(maxsize=4096)
def _classify_sentence(sentence: str) -> str | None:
    normalized = _normalize_sentence(sentence)
    return next(
        (name for name, pattern in _load_patterns("reasons").items() if pattern.search(normalized)), None
    )


def _normalize_sentence(sentence: str) -> str:
    """Return `sentence` folded, without quotations and without the clauses that negate for emphasis."""
    text = QUOTED.sub("…", fold_text(sentence[:SAMPLE_LENGTH])).lstrip("*_#>-– ")
    return _load_patterns("idioms")["emphasis"].sub("…", text)


@cache
def _load_patterns(table: str) -> dict[str, re.Pattern[str]]:
    source = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))

    def build_alternation(lines: str) -> str:
        choices = "|".join(lines.strip().splitlines())
        return (
            "(?:"
            + re.sub(r"<([A-Z]+)>", lambda name: build_alternation(source["parts"][name[1]]), choices)
            + ")"
        )

    # A pattern may end inside a word; the match extends to the end of that word.
    return {
        name: re.compile(rf"(?<!\w)(?=\S){build_alternation(lines)}\w*")
        for name, lines in source[table].items()
    }
