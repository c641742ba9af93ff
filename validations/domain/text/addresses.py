"""Redacts URLs, hosts and paths from exported text, since they can expose a private host or a token."""

import re

ADDRESS_PATTERNS = (
    r"[a-z][a-z\d+.-]*://",
    r"(mailto|data|tel|urn):\w",
    r"www\.",
    r"[\w.+:-]+@[\w-]+\.\w",  # an e-mail address, or user:password@host
    r"(//)?([\w-]+\.)+[a-z]{2,}(:\d|[/?#]\w)",  # a host with a port, a path or a query
    r"(//)?([\w-]{2,}\.){2,}[a-z]{2,}\b",  # staging.example.org, unlike the brand Booking.com
    r"\d{1,3}(\.\d{1,3}){3}\b",
    r"\[[\da-f]*:[\da-f:]+\][:/]",  # IPv6
    r"localhost\b|[a-z][\w-]*:\d{2,5}/",
    r"(?<![\d€$£%]\s)\.{0,2}/+[a-z_~]",  # a path, unlike "10 € /month"
    r"[\w./~%:-]*[?&#][\w%.\[\]-]+=",  # anything with a parameter
)
# A match starts only at a word boundary, which excludes "and/or" and keeps the search fast.
ADDRESS = re.compile(rf"(?<![\w./~%+€$£-])(?<!<(?=/))(?:{'|'.join(ADDRESS_PATTERNS)})\S*", re.IGNORECASE)
# A URL with no delimiter before it.
UNDELIMITED_URL = re.compile(r"(https?://|www\.)\S+", re.IGNORECASE)


def redact_addresses(text: str, placeholder: str) -> str:
    return UNDELIMITED_URL.sub(placeholder, ADDRESS.sub(placeholder, text))
