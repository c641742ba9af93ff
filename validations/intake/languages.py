"""Language code parsing, language names and language detection."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from django.conf import settings
from django.conf.locale import LANG_INFO
from django.utils import translation
from django.utils.text import slugify
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
lazy from py3langid.langid import MODEL_FILE, LanguageIdentifier

DEFAULT_LANGUAGE = "fr"
ENGLISH_NAMES = {code: info["name"] for code, info in LANG_INFO.items() if "-" not in code} | {
    "zh": "Chinese"
}
# Django has no French for these. Marking them puts them in our catalogue.
UNTRANSLATED_NAMES = (gettext_noop("Chinese"), gettext_noop("Norwegian"), gettext_noop("Norwegian Bokmal"))
LANGUAGE_ALIASES = {
    "francais": "fr",
    "fra": "fr",
    "fre": "fr",
    "eng": "en",
    "deu": "de",
    "ger": "de",
    "spa": "es",
}

NON_WORD_PATTERN = re.compile(r"\]\([^\s)]*\)|\S*(?:://|@)\S*|\{[^{}]*\}|[\d_]+")
SAMPLE_LENGTH = 2_000
MIN_CONFIDENCE = 0.8

# Frequent words that related languages lack. On plain prose they avoid loading the identifier (0.5 s).
MARKER_WORDS = {
    "en": re.compile("the|and|of|to|that|with|this|are|you|your|it|from|have|which|they|their|not|be"),
    "fr": re.compile("et|les|des|est|une|pour|dans|du|sur|vous|votre|avec|au|aux|ce|cette|sont|pas|à|ou"),
}
MIN_MARKER_WORDS, MIN_MARKER_RATIO = 7, 0.12


def parse_language_code(text: str) -> str:
    """Return the ISO 639 code for `text`: `de` for `DE`, `de-CH`, `German` or `Deutsch`.

    Raise ValueError if `text` is neither a code nor a known name.
    """
    name = re.split(r"[-_(]", text.strip().lower())[0].strip() or DEFAULT_LANGUAGE
    if name in LANGUAGE_ALIASES:
        return LANGUAGE_ALIASES[name]
    if re.fullmatch("[a-z]{2,3}", name):
        return name
    if name in _get_codes_by_name():
        return _get_codes_by_name()[name]
    message = _("“%(name)s” is not a language that we know. Give its code, such as fr, en or de.")
    raise ValueError(message % {"name": text[:50]})


def get_language_name(code: str) -> str:
    """Return the name of the language `code`, in the active UI language."""
    return _(ENGLISH_NAMES[code]) if code in ENGLISH_NAMES else code


def get_english_language_name(code: str) -> str:
    """Return the English name of the language `code`, for use in prompts."""
    return ENGLISH_NAMES.get(code, f"the language whose ISO 639 code is “{code}”")


def list_language_choices(current_code: str) -> list[tuple[str, str]]:
    """Return (code, name) choices: the UI languages first, then the others sorted by name."""
    ui_codes = [code for code, _name in settings.LANGUAGES]
    other_codes = sorted(
        {*ENGLISH_NAMES, current_code} - {*ui_codes}, key=lambda code: slugify(get_language_name(code))
    )
    return [(code, get_language_name(code)) for code in (*ui_codes, *other_codes)]


@cache
def _get_codes_by_name() -> dict[str, str]:
    codes = {LANG_INFO[code]["name_local"].lower(): code for code in ENGLISH_NAMES if code in LANG_INFO}
    for ui_language, _name in settings.LANGUAGES:
        with translation.override(ui_language):
            codes |= {get_language_name(code).lower(): code for code in ENGLISH_NAMES}
    return codes


def detect_language(texts: Iterable[str]) -> str | None:
    """Return the language code of `texts`, or None if confidence is low, as for a few words or a list of names."""
    sample = NON_WORD_PATTERN.sub(" ", "\n".join(text[:SAMPLE_LENGTH] for text in texts)[:SAMPLE_LENGTH])
    if marker_language := _detect_by_marker_words(sample):
        return marker_language
    code, probability = _load_identifier().classify(sample)
    return str(code) if probability >= MIN_CONFIDENCE else None


def _detect_by_marker_words(sample: str) -> str | None:
    words = re.findall(r"\w+", sample.lower())
    markers_by_code = {
        code: [word for word in words if pattern.fullmatch(word)] for code, pattern in MARKER_WORDS.items()
    }
    best_code, other_code = sorted(markers_by_code, key=lambda code: len(markers_by_code[code]), reverse=True)
    has_enough_markers = len(set(markers_by_code[best_code])) >= MIN_MARKER_WORDS and len(
        markers_by_code[best_code]
    ) >= MIN_MARKER_RATIO * len(words)
    return (
        best_code
        if has_enough_markers and len(markers_by_code[best_code]) > 10 * len(markers_by_code[other_code])
        else None
    )


@cache
def _load_identifier() -> Any:
    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # The other languages are mostly close relatives of these, and would split the probability.
    identifier.set_languages([code for code in identifier.labels if code in ENGLISH_NAMES])
    return identifier
