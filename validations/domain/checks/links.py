"""Detects links and images that a step lost, broke or invented."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import Indel

from validations.domain.checks.references import compare_with_references
from validations.domain.checks.search import SearchableText
from validations.domain.checks.step import CheckedEdit, CheckedStep
from validations.domain.edits.alerts import Alert, AlertKind
from validations.domain.text.cache import text_cache
from validations.domain.text.mentions import LINK_PREFILTER, extract_mentions
from validations.domain.text.words import extract_snippet

LINK_MARKUP = re.compile(
    r"""(?P<image>!?) \[ (?:[^\[\]\n]|\[[^\[\]\n]{0,200}\]){0,500} \]
        \( <? (?P<markdown>(?:[^\s()<>]|\([^\s()]{0,200}\)){1,2000}) >? (?:\s"[^"\n]{0,200}")? \)
    | <(?P<tag>\w+)\b [^<>]{0,500}? \s(?:href|src)=["'](?P<html>[^"'<>]{1,2000})["'] [^<>]{0,500}>
    | ^\[[^\]\n^]{1,100}\]:\s(?P<reference>\S+)""",
    re.VERBOSE | re.MULTILINE,
)
# A link around an image, as a badge has.
INNER_IMAGE = re.compile(r"(?<=\[)!\[[^\[\]\n]{0,200}\]\([^\s()]{1,2000}\)")
SCHEME = re.compile(r"^(?:https?://|mailto:)?(?:www\.)?", re.IGNORECASE)
MARKUP_RESIDUE = re.compile(r"[\[\]=]\W{0,3}$")
MIN_COPY_SIMILARITY = 0.75


@dataclass(frozen=True)
class Link:
    address: str
    written: str
    kind: str = "link"  # or "image"

    @property
    def is_bare(self) -> bool:
        return self.written == self.address


def find_link_alerts(step: CheckedStep) -> Iterator[Alert]:
    for change in step.changes:
        old, new = (_extract_links(text, step.language) for text in (change.edit.before, change.edit.after))
        added = [address for address in new if address not in old]
        unknown = [address for address in added if not _has_address(address, step.known_text)]
        restored = [address for address in added if not _has_address(address, step.before.searchable)]
        restored = [address for address in restored if address not in unknown]
        for address, link in old.items():
            damage = _check_lost_scheme(change, link, new) or _check_link_markup(
                change, link, new.get(address)
            )
            if alert := damage or _check_lost_link(change, link, new, unknown, restored):
                yield alert
        for address in unknown:
            yield change.build_alert(AlertKind.INVENTED, "link_invented", after=address, sure="/" in address)
        for address in restored:
            if any(_has_address(address, page.searchable) for page in step.earlier[:1]):
                yield change.build_repair(AlertKind.BROKEN, f"{new[address].kind}_lost", new[address].written)


def find_broken_links(step: CheckedStep) -> Iterator[Alert]:
    """Yield an alert for each link whose address remains in broken markup."""
    for change in step.changes:
        old, new = (_extract_links(text, step.language) for text in (change.edit.before, change.edit.after))
        for address, link in old.items():
            alert = _check_lost_scheme(change, link, new) or _check_link_markup(
                change, link, new.get(address)
            )
            if alert:
                yield alert


def find_unsupported_links(step: CheckedStep) -> Iterator[Alert]:
    """Yield an alert for each address of a draft that was not provided. A near copy of an unused one is sure."""
    provided = _extract_links(step.provided.text, step.language)
    unused = [address for address in provided if not _has_address(address, step.after.searchable)]
    for change in step.changes:
        for address, link in _extract_links(change.edit.after, step.language).items():
            if _has_address(address, step.known_text):
                continue
            nearest = process.extractOne(
                address,
                unused,
                scorer=Indel.normalized_similarity,
                processor=_strip_scheme,
                score_cutoff=MIN_COPY_SIMILARITY,
            )
            if nearest:
                yield change.build_alert(
                    AlertKind.BROKEN, f"{link.kind}_changed", nearest[0], address, sure=True
                )
            else:
                yield change.build_alert(AlertKind.INVENTED, "link_invented", after=address)


def _strip_scheme(address: str) -> str:
    return SCHEME.sub("", address)


@text_cache
def _extract_links(text: str, language: str) -> dict[str, Link]:
    """Return the links of `text` by address."""
    prose = LINK_MARKUP.sub(" ", text) if "[" in text or "<" in text else text
    mentions = extract_mentions(prose, language) if LINK_PREFILTER.search(prose) else ()
    links = {
        mention.written: Link(mention.written, mention.written)
        for mention in mentions
        if mention.kind == "link"
    }
    for part in (text, *INNER_IMAGE.findall(text)) if prose != text else ():
        for match in LINK_MARKUP.finditer(part):
            address = match["markdown"] or match["html"] or match["reference"]
            is_image = match["image"] or match["tag"] == "img"
            links[address] = Link(address, match[0], "image" if is_image else "link")
    return links


def _check_lost_scheme(change: CheckedEdit, old_link: Link, new: dict[str, Link]) -> Alert | None:
    """Return an alert if `old_link` lost its scheme, which makes its target a relative path."""
    new_link = new.get(re.sub(r"^(?:https?://|mailto:|tel:)", "", old_link.address))
    if old_link.address in new or not new_link or new_link.is_bare:
        return None
    return change.build_alert(
        AlertKind.BROKEN, f"{old_link.kind}_broken", old_link.written, new_link.written, sure=True
    )


def _check_link_markup(change: CheckedEdit, old_link: Link, new_link: Link | None) -> Alert | None:
    """Return an alert if the address of `old_link` remains and its markup is broken."""
    after = change.edit.after
    is_intact = new_link and not new_link.is_bare and (new_link.kind == "image" or old_link.kind == "link")
    if old_link.is_bare or is_intact or not _has_address(old_link.address, SearchableText(after)):
        return None
    start = max(0, after.find(old_link.address))
    # A bare absolute URL still works, unless residual markup precedes it.
    is_full = bool(re.match(r"https?:|www\.|mailto:", old_link.address))
    if old_link.kind == "link" and is_full and not MARKUP_RESIDUE.search(after[max(0, start - 4) : start]):
        return None
    quote = extract_snippet(after, start, start + len(old_link.address))
    return change.build_alert(AlertKind.BROKEN, f"{old_link.kind}_broken", old_link.written, quote, sure=True)


def _check_lost_link(
    change: CheckedEdit, old_link: Link, new: dict[str, Link], unknown: list[str], restored: list[str]
) -> Alert | None:
    """Report `old_link` if the page no longer has it. Pop its successor from `restored` or `unknown`, if any."""
    step = change.step
    if old_link.address in new or _has_address(old_link.address, step.after.searchable):
        return None
    if restored and _is_corrected(step, old_link.address, restored[0]):
        return change.build_repair(
            AlertKind.BROKEN, f"{old_link.kind}_changed", restored.pop(0), old_link.address
        )
    if unknown:
        return change.build_alert(
            AlertKind.BROKEN, f"{old_link.kind}_changed", old_link.address, unknown.pop(0), sure=True
        )
    is_added = change.is_token_added_earlier(old_link.address)
    if (is_added or step.is_grounded) and not _has_address(old_link.address, step.provided.searchable):
        return change.build_repair(AlertKind.INVENTED, "link_invented", wrong=old_link.address)
    if is_added and not step.is_grounded:
        return None
    is_domain_only = old_link.is_bare and "/" not in old_link.address  # it may be a name, such as Booking.com
    return change.build_alert(
        AlertKind.BROKEN, f"{old_link.kind}_lost", old_link.written, sure=not is_domain_only
    )


def _is_corrected(step: CheckedStep, old: str, new: str) -> bool:
    """Return True if the first reference that has only one of the two addresses has `new`."""
    direction = compare_with_references(
        step, lambda page: _has_address(new, page.searchable) - _has_address(old, page.searchable)
    )
    return direction > 0


def _has_address(address: str, page: SearchableText) -> bool:
    bare = SCHEME.sub("", address)
    text, path = page.find_candidate_lines(bare), bare.partition("/")[2].rstrip("/")
    return path in text and (f"({address})" in text or bool(_compile_address_pattern(address).search(text)))


def _compile_address_pattern(address: str) -> re.Pattern[str]:
    """Compile a pattern for all of `address`, with an optional scheme and final slash, and a case-insensitive host."""
    host, slash, path = SCHEME.sub("", address).partition("/")
    rest = re.escape((slash + path).rstrip("/") or ("" if host else "/"))
    start = rf"(?<![\w-])(?i:{re.escape(host)})" if host else r"(?<![\w./-])"
    return re.compile(rf"{start}{rest}/?(?![\w/%-]|[.?#]\w)")
