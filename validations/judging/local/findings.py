"""Converts a text's findings to a score and a justification."""

import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import exp, floor
from pathlib import Path

from validations.domain.scoring.subject import Judgement

# An absence of findings does not prove that a text is excellent, so 10 is never given.
MAX_SCORE = 9.0
# Below this value the score decays exponentially, so that bad texts still get different scores.
DECAY_THRESHOLD = 3.0
MAX_JUSTIFICATION_SENTENCES = 3
MAX_QUOTES = 3
MAX_QUOTE_LENGTH = 70


@dataclass(frozen=True)
class Finding:
    message: str  # a key of `messages.toml`
    penalty: float
    quotes: Sequence[str] = ()
    message_params: Mapping[str, int] = field(default_factory=dict)
    is_positive: bool = False
    occurrence_counts: Sequence[int] = ()  # one for each quote; empty to omit them from the message


def build_count_finding(message: str, quotes: Sequence[str], penalty_per_quote: float) -> Finding:
    return Finding(message, len(quotes) * penalty_per_quote, quotes)


def build_judgement(criterion: str, findings: Iterable[Finding], language: str) -> Judgement:
    """Return the score, justified by the findings with the highest penalties. Penalties <= 0 are not counted."""
    sorted_findings = sorted(findings, key=lambda finding: -finding.penalty)
    penalized_findings = [finding for finding in sorted_findings if finding.penalty > 0]
    score = _compute_score(sum(penalized.penalty for penalized in penalized_findings))
    if score == MAX_SCORE:
        reported_findings = [
            *(finding for finding in sorted_findings if finding.is_positive),
            Finding(f"clean_{criterion}", 0),
        ]
    else:
        reported_findings = [
            penalized
            for penalized in penalized_findings[:MAX_JUSTIFICATION_SENTENCES]
            if penalized.penalty >= min(0.25, penalized_findings[0].penalty)
        ]
    return Judgement(score, " ".join(format_finding(finding, language) for finding in reported_findings))


def build_empty_text_judgement(language: str) -> Judgement:
    return Judgement(0.0, format_finding(Finding("no_words", MAX_SCORE), language))


def _compute_score(total_penalty: float) -> float:
    score = MAX_SCORE - total_penalty
    if score < DECAY_THRESHOLD:
        score = DECAY_THRESHOLD * exp((score - DECAY_THRESHOLD) / (2 * DECAY_THRESHOLD))
    return floor(2 * score + 0.5) / 2


def format_finding(finding: Finding, language: str) -> str:
    messages = _load_messages()[language]
    quotes = [messages["quote"].format(quote) for quote in _select_distinct_quotes(finding.quotes)]
    if finding.occurrence_counts:
        quotes = [
            messages["uses"].format(*pair) for pair in zip(quotes, finding.occurrence_counts, strict=False)
        ]
    overflow_suffix = messages["more"].format(len(finding.quotes)) if len(finding.quotes) > MAX_QUOTES else ""
    return messages[finding.message].format(
        quotes=", ".join(quotes) + overflow_suffix, **finding.message_params
    )


def _select_distinct_quotes(quotes: Sequence[str]) -> list[str]:
    """Return up to `MAX_QUOTES` truncated quotes, skipping any that is contained in an earlier one."""
    selected_quotes: list[str] = []
    for quote in map(_truncate_quote, quotes):
        if len(selected_quotes) < MAX_QUOTES and not any(
            f" {quote} ".lower() in f" {selected} ".lower() for selected in selected_quotes
        ):
            selected_quotes.append(quote)
    return selected_quotes


def _truncate_quote(quote: str) -> str:
    line = quote.replace("\n", " ").strip()
    return (
        line
        if len(line) <= MAX_QUOTE_LENGTH
        else line[:MAX_QUOTE_LENGTH].rsplit(" ", 1)[0].rstrip(",;: ") + "…"
    )


@cache
def _load_messages() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("messages.toml").read_text(encoding="utf-8"))
