"""Reads a table of human ratings made outside the portal."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

from django.utils.text import slugify
from django.utils.translation import gettext as _

from validations.domain.content.tags import Kind
from validations.domain.errors import InputError
from validations.domain.scoring.sampling import CRITERIA
from validations.domain.scoring.subject import Subject
from validations.intake.files import build_input_error
from validations.intake.languages import DEFAULT_LANGUAGE, detect_language, parse_language_code
from validations.intake.tables import Row, read_table
from validations.judging.rubrics import BUILT_IN_RUBRICS
from validations.models import Criterion

MAX_RATINGS = 20_000
MAX_CHARACTERS = 20_000
# This many scores, none above 7, are as likely to be out of 1, 5 or 7 as out of 10.
AMBIGUOUS_SCALE_MIN_COUNT, AMBIGUOUS_SCALE_MAX_SCORE = 10, 7

COLUMNS = {
    "text": ("texte",),
    "criterion": ("critère", "criteria"),
    "score": ("note", "rating"),
    "language": ("langue", "lang"),
    "keyword": ("mot-clé",),
    "topic": ("sujet",),
    "kind": ("type",),
}
KINDS = {
    **dict.fromkeys(("title", "titre"), "title"),
    **dict.fromkeys(("content", "contenu", "paragraph", "paragraphe"), "content"),
    "faq": "faq",
}


@dataclass(frozen=True)
class RatingScale:
    low: float = 0
    high: float = 10

    def __post_init__(self) -> None:
        if not 0 < self.high - self.low < math.inf:
            raise InputError(_("A scale goes from its worst score up to its best, such as 1 to 5."))

    def normalize_score(self, score: float) -> float:
        return 10 * ((score - self.low) / (self.high - self.low))


@dataclass(frozen=True)
class Ratings:
    name: str
    scores: dict[tuple[Subject, str], float]  # by text and criterion: its raters' mean, out of 10
    row_count: int
    blank_row_count: int  # rows left out for having no score
    scale: RatingScale


def read_ratings(data: bytes, name: str, *, scale: RatingScale | None = None, language: str = "") -> Ratings:
    """Parse the ratings in `data`. `language` applies to rows without one; if blank, it is detected."""
    rows = read_table(data, name, columns=COLUMNS, required=("text", "criterion", "score"))
    if len(rows) > MAX_RATINGS:
        raise build_input_error(
            name, _("there are more than %(limit)d ratings. Split it.") % {"limit": MAX_RATINGS}
        )
    rated = [(row, score) for row in rows if (score := row.parse_number("score")) is not None]
    if not rated:
        raise build_input_error(name, _("no row has a score. Give one row for each text and criterion."))
    language = language or _detect_language([row["text"] for row, _score in rated if not row["language"]])
    criteria, effective_scale, scores = _build_criterion_lookup(), scale or RatingScale(), defaultdict(list)
    for row, score in rated:
        row.get_required("criterion")
        rating_key = _parse_subject(row, language), _parse_choice(row, "criterion", criteria)
        scores[rating_key].append(_parse_score(row, score, effective_scale))
    if not scale:
        _check_is_out_of_ten([score for _row, score in rated], name)
    means = {rating_key: fmean(rater_scores) for rating_key, rater_scores in scores.items()}
    return Ratings(name, means, len(rated), len(rows) - len(rated), effective_scale)


def _build_criterion_lookup() -> dict[str, str]:
    """Return criterion keys by normalized key or name. Keys take precedence, and ambiguous names are omitted."""
    # A row has one element, with no source, context or reference, so the other criteria cannot be scored on it.
    named = [(key, rubrics[key].name) for rubrics in BUILT_IN_RUBRICS.values() for key in CRITERIA]
    named += Criterion.objects.filter(reads="element", against="").values_list("key", "name")
    keys_by_name = defaultdict(set)
    for key, name in named:
        keys_by_name[_normalize_word(name)].add(key)
    names = {name: keys.pop() for name, keys in keys_by_name.items() if len(keys) == 1}
    return names | {_normalize_word(key): key for key, _name in named}


def _normalize_word(word: str) -> str:
    return slugify(word).replace("_", "-") or word


def _parse_choice(row: Row, column: str, choices: Mapping[str, str], default: str = "") -> str:
    if choice := choices.get(_normalize_word(row[column])) if row[column] else default:
        return choice
    message = _('"%(text)s" in the column %(column)s is unknown. Use one of: %(known)s.')
    choice_list = ", ".join(dict.fromkeys(choices.values()))
    raise build_input_error(
        row.location, message % {"text": row[column][:80], "column": column, "known": choice_list}
    )


def _parse_language(row: Row) -> str:
    try:
        return parse_language_code(row["language"]) if row["language"] else ""
    except ValueError as error:
        raise build_input_error(row.location, str(error)) from None


def _detect_language(texts: list[str]) -> str:
    return (detect_language(texts) if texts else None) or DEFAULT_LANGUAGE


def _parse_subject(row: Row, language: str) -> Subject:
    text, kind = str(row.get_required("text")), Kind(_parse_choice(row, "kind", KINDS, Kind.CONTENT))
    if len(text + row["keyword"] + row["topic"]) > MAX_CHARACTERS:
        message = _("the text is over %(limit)d characters. Rate one title or paragraph in each row.")
        raise build_input_error(row.location, message % {"limit": MAX_CHARACTERS})
    return Subject(
        text=text,
        kind=kind,
        language=_parse_language(row) or language,
        keyword=str(row["keyword"]),
        topic=str(row["topic"]),
        is_question=kind is Kind.FAQ and text.endswith("?"),
    )


def _parse_score(row: Row, score: float, scale: RatingScale) -> float:
    if row["score"].endswith("%"):
        message = _('"%(text)s" is a percentage. Write plain numbers, and declare a scale from 0 to 100.')
    elif not scale.low <= score <= scale.high:
        message = _(
            "the score %(text)s is outside %(low)g to %(high)g. Correct it, or declare the file’s scale."
        )
    else:
        return scale.normalize_score(score)
    raise build_input_error(row.location, message % {"text": row["score"][:80], **vars(scale)})


def _check_is_out_of_ten(scores: list[float], name: str) -> None:
    if len(scores) >= AMBIGUOUS_SCALE_MIN_COUNT and max(scores) <= AMBIGUOUS_SCALE_MAX_SCORE:
        message = _(
            "the scores only go from %(low)g to %(high)g, so they may not be out of 10. "
            "Declare the file’s scale, even if it is 0 to 10."
        )
        raise build_input_error(name, message % {"low": min(scores), "high": max(scores)})
