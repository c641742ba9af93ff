"""Parses a field's value as a number, with its currency or percent sign."""

import re
import unicodedata
from collections import defaultdict
from decimal import Decimal
from functools import cache
from typing import NamedTuple

lazy from price_parser._currencies import CURRENCIES

from validations.domain.text.numbers import parse_number_interpretations

PERCENT = frozenset("%")
# A leading zero or plus, or a letter as in "12E3", marks an identifier.
IDENTIFIER = re.compile(r"^(?:\+?0\d|\+\d{8})|[eE]")
AMOUNT = re.compile(
    r"(?P<sign>[-+]?) ?(?P<before>[^-+\d]{0,24}?) ?(?P<inner_sign>[-+]?)"
    r"(?P<digits>(?:(?<!\w)[.,])?\d(?:[\d.,' ]*\d)?)(?:[.,]-{1,2})?(?P<last_sign>-?) ?(?P<after>[^-+\d]{0,24})"
)
SYMBOL_AS_DECIMAL_MARK = re.compile(r"(?<=\d) ?€ ?(\d\d)$")  # 12€50
LAKHS = re.compile(r"\d\d?(?:,\d\d)+,\d{3}(?:\.\d+)?")  # 1,23,456.00
LETTER = re.compile(r"[a-z]\.?")
CENTS = re.compile(r"[.,]\d\d$")
# Aliases that are missing from price_parser's table.
EXTRA_CURRENCY_ALIASES = {
    "¥": "CNY",
    "元": "CNY",
    "rmb": "CNY",
    "dh": "MAD",
    "dhs": "MAD",
    "fcfa": "XOF",
    "rs": "PKR",
}
# Everyday words that are a currency's code only in capitals: "2 cup", "top 10".
CURRENCY_CODE_HOMOGRAPH = re.compile(r"\b(?:[Aa]ll|[Cc]up|[Gg]el|[Kk]gs|[Mm]op|[Pp]en|[Tt]op|[Tt]ry)\b")
TAX = r"(?:vat|tva|gst|tax(?:es)?|mwst|iva|btw)\.?"
TAX_MARKS = {
    "included": rf"t\.?t\.?c\.?|tvac|toutes taxes comprises|(?:in[ck]l?\.?|including|with) ?{TAX}"
    rf"|{TAX} (?:incl?\.?|included|inclusive|incluses?|comprises?)",
    "excluded": rf"h\.?t\.?|htva|(?:exc?l?\.?|excluding|without|before|plus|\+|hors|zzgl\.?) ?{TAX}"
    rf"|{TAX} (?:excl?\.?|excluded|exclusive|en sus|non comprises?)",
}
# The mark follows the amount or leads it, perhaps in brackets.
TAX_PATTERNS = {
    tax: re.compile(rf",? ?\(?(?<![a-z])(?:{mark})\)?$|^\(?(?:{mark})(?![a-z])\)? ?:? ?")
    for tax, mark in TAX_MARKS.items()
}
MAX_LENGTH = 100


class Amount(NamedTuple):
    """A parsed amount. `unit` has each currency that the symbol can denote (many for `$`), or the percent sign."""

    by_mark: dict[str, Decimal]
    unit: frozenset[str] = frozenset()
    tax: str = ""  # a key of TAX_MARKS, if the text specifies one


NO_AMOUNT = Amount({})


def parse_amount(text: str) -> Amount:
    """Parse the lower-case `text` under each valid decimal mark."""
    if len(text) > MAX_LENGTH:
        return NO_AMOUNT
    for tax, pattern in TAX_PATTERNS.items():
        if match := pattern.search(text):
            return _parse_untaxed_amount(text[: match.start()] + text[match.end() :])._replace(tax=tax)
    return _parse_untaxed_amount(text)


def _parse_untaxed_amount(text: str) -> Amount:
    in_brackets = text.startswith("(") and text.endswith(")")
    if not (
        parts := AMOUNT.fullmatch(SYMBOL_AS_DECIMAL_MARK.sub(r",\1 €", text[1:-1] if in_brackets else text))
    ):
        return NO_AMOUNT
    digits, sign = parts["digits"], parts["sign"] + parts["inner_sign"] + parts["last_sign"]
    has_cents = bool(CENTS.search(digits))
    unit = _parse_unit([word for word in (parts["before"], parts["after"]) if word], has_cents)
    if unit is None or (IDENTIFIER.search(sign + digits) and not (unit and has_cents)):
        return NO_AMOUNT
    # Accounts put a negative amount in brackets. "(1972)" and "1972-" are not negative amounts.
    if (in_brackets or parts["last_sign"]) and not (unit or has_cents):
        return NO_AMOUNT
    if LAKHS.fullmatch(digits):
        digits = digits.replace(",", "")
    return Amount(parse_number_interpretations(("-" if in_brackets else "") + sign + digits), unit)


def _parse_unit(words: list[str], has_cents: bool) -> frozenset[str] | None:
    """Return the unit that `words` denote, or None.

    A single letter requires `has_cents`, or "R12" would be rand and "194 p." roubles.
    """
    if not words:
        return frozenset()
    if words in (["%"], ["percent"], ["per cent"], ["pour cent"]):
        return PERCENT
    if not has_cents and any(LETTER.fullmatch(word) for word in words):
        return None
    code_sets = [_load_currency_aliases().get(_normalize_alias(word), frozenset()) for word in words]
    return frozenset.intersection(*code_sets) or None


def _normalize_alias(alias: str) -> str:
    return re.sub(r"[ .\u200f]", "", unicodedata.normalize("NFKC", alias).casefold())


@cache
def _load_currency_aliases() -> dict[str, frozenset[str]]:
    """Map each normalized symbol, code or name to the currency codes that it can denote."""
    # Only the table of price_parser is used: its parser finds a price in any text, and guesses the decimal mark.
    codes: dict[str, set[str]] = defaultdict(set)
    for code, currency in CURRENCIES.items():
        names = [currency["n"], currency["np"]]
        aliases = [code, currency["s"], currency["sn"], *currency.get("sn2", ()), *names]
        aliases += [name.split()[-1] for name in names]
        if "$" in currency["s"] + currency["sn"]:
            aliases += ["$", *(form for start in (code, code[:2]) for form in (f"{start}$", f"${start}"))]
        if code in ("AUD", "CAD"):
            aliases.append(f"{code[0]}$")
        for alias in aliases:
            codes[_normalize_alias(alias)].add(code)
    for alias, code in EXTRA_CURRENCY_ALIASES.items():
        codes[alias].add(code)
    return {alias: frozenset(alias_codes) for alias, alias_codes in codes.items()}
