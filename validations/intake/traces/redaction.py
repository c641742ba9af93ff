"""Removes credentials from spans, before they are stored or made into a run."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from django.utils.crypto import salted_hmac

from validations.domain.content.tags import Json
from validations.intake.traces.credentials import (
    MIN_MIXED_LENGTH,
    find_credentials,
    is_credential_field,
    is_credential_name,
    is_password_like,
)
from validations.intake.traces.payloads import parse_structure
from validations.intake.traces.span import Span

# The same for every credential, so that key rotation is not an edit. Checks parse it as neither word nor markup.
MASK = "••••••"
MAX_DIGESTS_PER_SPAN = 50
REDACTED_FIELDS = ("name", "model", "goal", "input", "output", "brief", "resource_brief")
SECRET_GROUP = re.compile(r"\w*(?:secret|credential|password|key|cookie)s|auth", re.IGNORECASE)
POSITIONAL_ARGUMENT = re.compile(r"arg(?:ument)?_?\d+|args")
CANDIDATE_TOKEN = re.compile(r"""[^\s"'`<>()\[\]{},;:=\\]{6,}""")


@dataclass
class Redactor:
    credentials: set[str] = field(default_factory=set)  # those found so far
    keeps_fields: bool = False  # mask a field that holds only a credential, instead of removing it

    def redact(self, value: Json, name: str = "") -> Json:
        """Return `value` with credentials masked. A field that holds nothing else is removed.

        `name` is that of the field that holds `value`, or of an enclosing one such as `secrets`.
        """
        if isinstance(value, str):
            if SECRET_GROUP.fullmatch(name) and isinstance(group := parse_structure(value), dict | list):
                redacted = self.redact(group, name)
                return value if redacted == group else json.dumps(redacted)
            return self._redact_text(value)
        if isinstance(value, list):
            if self._is_credential_pair(value):
                return [value[0], MASK]
            # A top-level list with a text may be a function's arguments, or else content such as headings.
            has_arguments = not name and any(isinstance(item, str) and " " in item for item in value)
            names = ["args" if has_arguments and _is_mixed_case_token(item) else name for item in value]
            items = [
                MASK if self._is_credential(item_name, item) else self.redact(item, name or "item")
                for item_name, item in zip(names, value, strict=True)
            ]
            return [item for item in items if item != MASK or self.keeps_fields]
        if not isinstance(value, dict):
            return value
        fields = {}
        for key, item in value.items():
            item_name = _resolve_field_name(key, value, name)
            redacted = MASK if self._is_credential(item_name, item) else self.redact(item, item_name)
            if self.keeps_fields:
                fields[key] = redacted
            elif redacted != MASK and (redacted not in ([], {}) or redacted == item):
                fields[self._redact_text(key)] = redacted
        return fields

    def _is_credential_pair(self, items: list[Json]) -> bool:
        """Return True for `[name, credential]`. Two words, such as column titles, are not one."""
        match items:
            case [str(name), str(value)]:
                return (
                    is_credential_name(name) and is_password_like(value) and self._is_credential(name, value)
                )
        return False

    def _is_credential(self, name: str, value: Json) -> bool:
        if isinstance(value, bool) or not isinstance(value, str | int):
            return False
        text = str(value)
        if is_credential_field(name, text):
            self.credentials.add(text)
            return True
        # Passwords have no fixed format, so a positional argument is kept only if it is prose, a number or a URL.
        is_token = len(text) >= MIN_MIXED_LENGTH and text.isascii() and len(text.split()) == 1
        is_opaque = is_token and "://" not in text and any(map(str.isalpha, text))
        is_argument = is_opaque and bool(POSITIONAL_ARGUMENT.fullmatch(name))
        if is_argument and self.keeps_fields:  # the value may also occur in other fields
            self.credentials.add(text)
        return is_argument

    def _redact_text(self, text: str) -> str:
        parts, offset = [], 0
        for start, end in find_credentials(text):
            self.credentials.add(text[start:end])
            if start >= offset:
                parts += [text[offset:start], MASK]
            offset = max(offset, end)
        return "".join([*parts, text[offset:]])

    def get_distinctive_credentials(self) -> list[str]:
        """Return the credentials that are safe to mask everywhere, because they cannot be ordinary words."""
        return sorted(filter(is_password_like, self.credentials))


def redact_span(span: Span) -> None:
    redactor = Redactor()
    _transform_fields(span, redactor.redact)
    credentials = redactor.get_distinctive_credentials()[:MAX_DIGESTS_PER_SPAN]
    span.credential_digests = [_compute_digest(span.trace_id, credential) for credential in credentials]


def redact_repeated_credentials(spans: Sequence[Span]) -> list[Span]:
    """Mask, in all the `spans` of one trace, each credential that any of them revealed. Return those that changed.

    Otherwise a password that is labelled in one step's output and bare in the next would leak, and look like an edit.
    """
    digests = {digest for span in spans for digest in span.credential_digests}
    if not digests:
        return []

    @cache
    def is_known(token: str) -> bool:
        return is_password_like(token) and _compute_digest(spans[0].trace_id, token) in digests

    def mask_token(match: re.Match[str]) -> str:
        token = next(filter(is_known, (match[0], match[0].rstrip(".?"), match[0].strip(".?!*_"))), None)
        return match[0].replace(token, MASK) if token else match[0]

    mask_tokens = partial(map_texts, transform=partial(CANDIDATE_TOKEN.sub, mask_token))
    return [span for span in spans if _transform_fields(span, mask_tokens)]


def map_texts(value: Json, transform: Callable[[str], str]) -> Json:
    """Return `value` with `transform` applied to each string in it, but not to its keys."""
    if isinstance(value, dict):
        return {key: map_texts(item, transform) for key, item in value.items()}
    if isinstance(value, list):
        return [map_texts(item, transform) for item in value]
    return transform(value) if isinstance(value, str) else value


def _is_mixed_case_token(value: Json) -> bool:
    return isinstance(value, str) and is_password_like(value) and value not in (value.lower(), value.upper())


def _resolve_field_name(key: str, fields: dict[str, Json], parent_name: str) -> str:
    """Return the name that describes `fields[key]`: `key`, a sibling's value, or `parent_name`."""
    if SECRET_GROUP.fullmatch(parent_name) and not is_credential_name(key):
        return parent_name
    if key.lower() != "value":
        return key
    names = (item for sibling, item in fields.items() if sibling.lower() in ("name", "key"))
    return next((item for item in names if isinstance(item, str)), parent_name)


def _transform_fields(span: Span, transform: Callable[[Json], Json]) -> bool:
    """Return True if a field changed."""
    changes = {
        name: transformed
        for name in REDACTED_FIELDS
        if (value := getattr(span, name)) and (transformed := transform(value)) != value
    }
    vars(span).update(changes)
    span.is_redacted |= bool(changes)
    return bool(changes)


def _compute_digest(trace_id: str, credential: str) -> str:
    """Keyed with SECRET_KEY, so that a copy of the database cannot be used to test guesses."""
    return salted_hmac(f"trace credential {trace_id}", credential, algorithm="sha256").hexdigest()[:16]
