"""Distinguishes prose elements from bylines, labels, code and metadata fields."""

import re

from validations.domain.content.tags import Json, extract_texts
from validations.domain.text.words import WORD

MIN_WORDS = 6
MIN_UNPUNCTUATED_WORDS = 20
BYLINE_WORD_LIMIT = 25
SAMPLE_LENGTH = 1000
METADATA_DEPTH = 2  # the last words of a path: `meta.description` is metadata, `seo_article.body[0]` is not
METADATA = re.compile(
    r"META|METADATA|SEO|AUTHORS?|AUTEURS?|BYLINE|DATE|SLUG|URL|KEYWORDS?|TAGS|CATEGORY|CATEGORIES|COPYRIGHT|ALT|CAPTION"
)
BYLINE = re.compile(
    r"\W*(?:(?:By|Par|Photos?|Credits?|Crédits?)\W{1,3}[A-ZÉ]|©|Copyright|Filed under|Tags?\s?:|Cat[eé]gor\w+\s?:"
    r"|(?:Posted|Published|(?:Last u|U)pdated|Written|This entry was posted)(?::| on| by| in| at| \w+\.? \d| \d)"
    r"|(?:Publié|Mis à jour|Modifié|Écrit|Rédigé)e? (?:le|par|dans|en) |Dernière (?:mise à jour|modification))"
)
NON_PROSE = re.compile(r"```.*?(?:```|\Z)|!\[[^\]]*\]\([^)]*\)|(?<=\])\([^)]*\)|https?://\S+", re.DOTALL)
SENTENCE_END = re.compile(r"[.!?…。！？](?:\W|$)")


def find_prose_keys(content: Json) -> list[str]:
    return [key for key, text in extract_texts(content).items() if _is_prose(key, text)]


def is_metadata(key: str) -> bool:
    return any(METADATA.fullmatch(part) for part in re.split(r"[\W_]+", key)[-METADATA_DEPTH:])


def _is_prose(key: str, text: str) -> bool:
    if is_metadata(key):
        return False
    prose = NON_PROSE.sub("", text[:SAMPLE_LENGTH])
    words = WORD.findall(prose)
    if len(words) < MIN_WORDS or (len(words) < BYLINE_WORD_LIMIT and BYLINE.match(prose)):
        return False
    # Names, dates and menus are mostly capitals and digits. German prose stays under this share.
    if sum(word[0].isupper() or word[0].isdigit() for word in words) > 0.6 * len(words):
        return False
    return len(words) >= MIN_UNPUNCTUATED_WORDS or bool(SENTENCE_END.search(prose))
