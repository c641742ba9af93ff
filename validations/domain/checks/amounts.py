"""Recognizes equivalent forms of a figure: "half" for 50%, "a decade" for 10 years, "about 50" for 49.95."""

import re
from collections.abc import Hashable
from decimal import Decimal
from functools import lru_cache

from validations.domain.text.mentions import Mention, extract_mentions
from validations.domain.text.words import fold_text

HOUR, DAY = 3600, 86400
# Folded words, and the amounts that each can stand for, in the base units of `units.py`.
AMOUNTS_BY_PHRASE: dict[str, list[tuple[int, str]]] = {
    r"half|halve\w*|moitie|demie?|mi-temps": [(50, "%"), (2, ""), (6, "month"), (HOUR // 2, "s")],
    r"third|tiers": [(33, "%"), (3, "")],
    r"two.thirds|deux tiers": [(66, "%"), (67, "%")],
    r"quarter(?:ly)?|quart|trimestr\w+": [(25, "%"), (4, ""), (3, "month"), (HOUR // 4, "s")],
    r"three.quarters|trois.quarts": [(75, "%"), (45 * 60, "s")],
    r"fifth|cinquieme": [(20, "%"), (5, "")],
    r"tenth|dixieme|dizaine": [(10, "")],
    r"all|entire\w*|full\w*|whole|total\w*|complete\w*|integral\w*|entier\w*|tous|toute?s?": [(100, "%")],
    r"twice|doubl\w+|pair|both|second\w?|deuxieme": [(2, ""), (100, "%"), (200, "%")],
    r"free|gratuit\w*": [(0, "")],
    r"dozen|douzaine|twelfth|douzieme|noon|midday|midi": [(12, "")],
    r"fortnight|quinzaine|(?:two|deux|2) (?:weeks|semaines)": [
        (14, ""),
        (15, ""),
        (14 * DAY, "s"),
        (15 * DAY, "s"),
    ],
    r"(?:quinze|15) jours": [(14 * DAY, "s")],
    r"vingtaine|twentieth|vingtieme": [(20, "")],
    r"trentaine": [(30, "")],
    r"quarantaine": [(40, "")],
    r"cinquantaine": [(50, "")],
    r"centaine": [(100, "")],
    r"millier": [(1000, "")],
    r"decade|decennie": [(120, "month")],
    r"(?:two|deux) (?:decades|decennies)": [(240, "month")],
    r"(?:three|trois) (?:decades|decennies)": [(360, "month")],
    r"century|siecle": [(1200, "month")],
    r"semestr\w+": [(6, "month")],
    r"year(?:ly)?|annual(?:ly)?|annee|annuel\w*": [(12, "month"), (365 * DAY, "s")],
    r"month(?:ly)?|mois|mensuel\w*": [(1, "month"), (30 * DAY, "s")],
    r"(?:30|thirty|trente) (?:days|jours)": [(1, "month")],
    r"week(?:ly)?|semaine|hebdomadaire": [(7 * DAY, "s")],
    r"day|daily|journee|lendemain|veille|clock|minuit|midnight": [(DAY, "s")],
    r"hour(?:ly)?|heure": [(HOUR, "s")],
    r"half a kilo\w*|demi-kilo\w*": [(500, "g")],
    r"hour and a half|heure et demie": [(HOUR * 3 // 2, "s")],
    r"year and a half|an et demi": [(18, "month")],
    r"adults?|majeure?s?|majorite|minors?|mineure?s?": [(18 * 12, "month")],
}
AMOUNT_PHRASE = re.compile(rf"\b(?:{'|'.join(f'({words})' for words in reversed(AMOUNTS_BY_PHRASE))})\b")
AMOUNTS_BY_GROUP = list(reversed(AMOUNTS_BY_PHRASE.values()))
PROPORTION = re.compile(r"\b\w{1,10}\s(?:\w{1,20}\s)?(?:in|out of|sur)\s(?:every\s)?\w{1,10}")
TWELVE_HOUR_TIME = re.compile(r"\b(\d\d?)(?::(\d\d))?\s?([ap])\.?m\b")
APPROXIMATION = re.compile(
    r"\b(?:about|around|roughly|nearly|almost|approximately|some|over|under|more than|less than|close to"
    r"|environ|pres de?|presque|quelque|plus de?|moins de?|autour de?|quasiment)\b"
)
MAX_ROUNDING_ERROR = Decimal("0.05")
DIGITS = re.compile(r"\d{1,3}(?:[\s.,]\d{3})+(?!\d)|\d+")


def extract_digit_groups(text: str) -> set[str]:
    """Return the digit groups of `text` without separators, which a translation preserves."""
    return {re.sub(r"\D", "", group).lstrip("0") or "0" for group in DIGITS.findall(text)}


@lru_cache(maxsize=256)
def extract_verbal_amounts(text: str, language: str) -> frozenset[tuple[Hashable, str]]:
    """Return each (value, unit) that `text` may express in words. The unit "" matches any unit."""
    folded_text = fold_text(text)
    amounts: set[tuple[Hashable, str]] = set()
    for match in AMOUNT_PHRASE.finditer(folded_text):
        amounts.update(AMOUNTS_BY_GROUP[(match.lastindex or 1) - 1])
    for hours, minutes, meridiem in TWELVE_HOUR_TIME.findall(folded_text):
        amounts.add(((int(hours) % 12 + 12 * (meridiem == "p")) * HOUR + int(minutes or 0) * 60, "s"))
    amounts.update(
        (mention.value, mention.unit) for mention in extract_mentions(text, language) if mention.in_words
    )
    for proportion in PROPORTION.findall(text):
        numbers = [
            operand.value
            for operand in extract_mentions(proportion, language)
            if isinstance(operand.value, Decimal)
        ]
        if len(numbers) >= 2 and numbers[-1]:
            amounts.add((round(100 * numbers[-2] / numbers[-1]), "%"))
    return frozenset(amounts)


def is_rounding(old_mention: Mention, new_mention: Mention, sentence: str) -> bool:
    """Return True if `new_mention` rounds `old_mention`, and `sentence` marks it as approximate."""
    if (
        not isinstance(old_mention.value, Decimal)
        or not isinstance(new_mention.value, Decimal)
        or old_mention.unit != new_mention.unit
    ):
        return False
    old_precision, new_precision = (
        len(value.normalize().as_tuple().digits) for value in (old_mention.value, new_mention.value)
    )
    is_near = abs(old_mention.value - new_mention.value) <= MAX_ROUNDING_ERROR * abs(old_mention.value)
    return new_precision < old_precision and is_near and bool(APPROXIMATION.search(fold_text(sentence)))
