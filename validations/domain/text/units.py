"""The units, multipliers and number words that a figure can be written with."""

import re
from decimal import Decimal

CURRENCIES = {
    "EUR": "€|euro|euros|eur",
    "USD": "$|us$|dollar|dollars|usd",
    "GBP": "£|livre sterling|livres sterling|gbp",
    "CHF": "chf|franc suisse|francs suisses",
}
# For each base unit, the spellings of each multiple. A spelling of three letters or more also takes an s.
MEASURES: dict[str, dict[str, str]] = {
    **{code: {"1": spellings} for code, spellings in CURRENCIES.items()},
    "%": {"1": "%|pour cent|pourcent|percent|per cent"},
    "m": {
        "0.001": "mm|millimètre|millimetre|millimeter",
        "0.01": "cm|centimètre|centimetre|centimeter",
        "1": "m|mètre|metre|meter",
        "1000": "km|kilomètre|kilometre|kilometer",
    },
    "m²": {
        "0.0001": "cm²|cm2",
        "1": "m²|m2|mètre carré|mètres carré|square metre|square meter|sq m|sqm",
        "10000": "ha|hectare",
        "1000000": "km²|km2|kilomètre carré|kilomètres carré|square kilometre|square kilometer",
    },
    "l": {
        "0.001": "ml|millilitre|milliliter|cm³|cm3",
        "0.01": "cl|centilitre",
        "1": "l|litre|liter",
        "1000": "m³|m3|mètre cube|mètres cube|cubic metre|cubic meter",
    },
    "g": {
        "0.001": "mg|milligramme|milligram",
        "1": "g|gramme|gram",
        "1000": "kg|kilo|kilogramme|kilogram",
        "1000000": "t|tonne",
    },
    "s": {
        "1": "s|sec|seconde|second",
        "60": "min|mn|minute",
        "3600": "h|heure|hour",
        "86400": "j|jour|day",
        "604800": "semaine|week",
    },
    "month": {"1": "mois|month", "12": "an|ans|année|year"},
    "W": {"1": "w|watt", "1000": "kw|kilowatt"},
    "V": {"1": "v|volt", "1000": "kv|kilovolt"},
    "Wh": {"1": "wh", "1000": "kwh|kilowattheure", "1000000": "mwh"},
    "B": {"1000": "ko|kb", "1000000": "mo|mb", "1000000000": "go|gb"},
    "km/h": {"1": "km/h"},
    "mile": {"1": "mile"},
    "ft": {"1": "ft|feet"},
    "lb": {"1": "lb|lbs"},
    "°C": {"1": "°c|° c|°|degré|degree|degrés celsius|degrees celsius"},
    "°F": {"1": "°f|degrees fahrenheit"},
}
UNITS = {
    spelling + plural: (base, Decimal(factor))
    for base, multiples in MEASURES.items()
    for factor, spellings in multiples.items()
    for spelling in spellings.split("|")
    for plural in (("", "s") if len(spelling) > 2 else ("",))
}
MULTIPLIERS = {
    **dict.fromkeys(("k", "mille", "thousand"), 10**3),
    **dict.fromkeys(("m", "million", "millions"), 10**6),
    **dict.fromkeys(("md", "mds", "bn", "milliard", "milliards", "billion"), 10**9),
}
SMALL_NUMBER_WORDS = (
    "zéro zero, un une one, deux two, trois three, quatre four, cinq five, six, sept seven, huit eight, "
    "neuf nine, dix ten, onze eleven, douze twelve, treize thirteen, quatorze fourteen, quinze fifteen, "
    "seize sixteen, dix-sept seventeen, dix-huit eighteen, dix-neuf nineteen"
)
TENS_WORDS = (
    "vingt twenty, trente thirty, quarante forty, cinquante fifty, soixante sixty, soixante-dix seventy, "
    "quatre-vingt quatre-vingts eighty, quatre-vingt-dix ninety"
)
NUMBER_WORDS = {
    **{word: value for value, words in enumerate(SMALL_NUMBER_WORDS.split(",")) for word in words.split()},
    **{
        word: 10 * tens for tens, words in enumerate(TENS_WORDS.split(","), start=2) for word in words.split()
    },
    **dict.fromkeys(("cent", "cents", "hundred"), 100),
    **dict.fromkeys(("mille", "thousand"), 1000),
}


def build_alternation(*spellings: str) -> str:
    """Return a regular expression that matches any of `spellings`, longest first, with any kind of space."""
    ordered = sorted(spellings, key=len, reverse=True)
    return "(?:" + "|".join(re.escape(spelling).replace("\\ ", r"\s") for spelling in ordered) + ")"


NUMBER_WORD = build_alternation(*NUMBER_WORDS) + r"\b"


def parse_number_words(words: str) -> int:
    """Return the value of `words`, such as `vingt-cinq` or `two hundred`."""
    thousands = rest = 0
    for word in re.findall(NUMBER_WORD, words.lower()):
        value = NUMBER_WORDS[word]
        if value == 1000:
            thousands, rest = (rest or 1) * value, 0
        else:
            rest = (rest or 1) * value if value == 100 else rest + value
    return thousands + rest
