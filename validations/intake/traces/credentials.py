"""Detects credentials by format (an API key, a private key block) and by context (an assignment, a URL)."""

import re
from collections.abc import Iterator

type Range = tuple[int, int]

MAX_PASSWORD_WORDS = 6
MAX_RESCANNED_LENGTH = (
    100  # a longer value is not searched for assignments again, which keeps the scan linear
)
MIN_TOKEN_LENGTH = 16
MIN_MIXED_LENGTH = 6
MIN_TRANSITION_RATE = 0.2
MAX_WORD_RATIO = 0.6

# A name only sets how strictly its value is tested, so that `"secret": "A pinch of salt"` is kept.
PASSWORD_NAME = re.compile(r"(?:pass(?:word|wd|phrase|code)|(?<![a-z])pwd?|mot_?de_?passe|(?<![a-z])mdp)s?$")
SECRET_NAME = re.compile(
    r"(?:secret|jwt|(?:api|access|private|secret)_?(?:key|token)|(?:db|sql|mail|smtp|ftp|user|admin)_?pass|_token)s?$"
)
AMBIGUOUS_NAME = re.compile(
    r"(?:(?<![a-z])(?:key|auth|pass|sig|cred|session|sessionid)|token|credential|authorization|cookie|signature)s?$"
    r"|(?:password|(?:api|access|secret)_?key)_?\w+$"
)
WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|[-. ]")
AUTHORIZATION_SCHEME = re.compile(r"^(?:Bearer|Basic|Token) (?=\S+$)", re.IGNORECASE)
PLACEHOLDER = re.compile(r"\$[A-Z_{(].*|[<{%•*].*|(?i:none|null|true|false|your[_-].*)|[\W_]*")
PRODUCT_CODE = re.compile(r"[A-Z\d./-]{1,11}")  # or an amount, such as 180EUR

CREDENTIAL_FORMAT_PATTERN = re.compile(
    r"""-----BEGIN[A-Z ]{0,30}PRIVATE\ KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END[A-Z ]{0,50}-----|\Z)
    | (?<![\w/-]) (?: eyJ[\w-]{10,}(?:\.[\w-]*[\w]){0,4}
        | (?:sk-(?:ant|proj|lf|or|live|test)-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-)[\w-]{8,}
        | (?:sk-|hf_|gsk_|xai-|pplx-|whsec_|npm_|AIza|ya29\.|SG\.)(?=[\w-]{0,80}[\dA-Z])[\w.-]{15,}\w
        | (?:AKIA|ASIA)[A-Z\d]{16} )""",
    re.VERBOSE | re.ASCII,
)
# The credential is the pattern's only group.
CREDENTIAL_CONTEXT_PATTERNS = tuple(
    re.compile(pattern)
    for pattern in (
        r"://[^\s/:@\"']{0,100}:(?!\d{1,5}/)([^\s/\"']{1,200}|[^\s@\"']{1,200})@(?=[\w\[])",
        r":([^\s:\"']{1,200})@(?:tcp|unix)\(",
        r"://(\w{20,200})@",
        r"\b(?:Bearer|Basic) ((?=[\w.~+/-]{0,80}[\d=]|[a-zA-Z]{0,80}[a-z][A-Z])[\w.~+/-]{11,}[\w=]=?)",
        r"(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|api\.telegram\.org)/([\w/:-]{20,})",
        r"(?:\s-u|--user) [\"']?[^\s:]{1,100}:([^\s\"']+)",
    )
)
# In JSON that is truncated or escaped, a Python repr, an environment file, a header, a query string, XML or a command.
ASSIGNMENT = re.compile(
    r"""(?<![\w.-])(?P<flag>--)?(?P<name>[Mm]ot\ de\ passe|API\ [Kk]ey|[\w.-]{2,60}+)(?:\\*+["'])?
    (?P<operator>[ \xa0]?(?:=>|[:=>])[ \xa0]{0,3}+|\ (?:is|est)\ |(?(flag)\ |(?!)))""",
    re.VERBOSE,
)
VALUE = re.compile(
    r"""(?:SecretStr\(|b)?(?P<quote>\\{0,7}["'`])(?P<quoted>.{0,4000}?)(?:(?<!\\)(?P=quote)|$)
    | (?P<collection>[\[{(][^\]})]{0,500})
    | (?P<bare>(?:(?:Bearer|Basic|Token)\ )?[^\s"'\\&;,<>)\]}]*[^\s"'\\&;,<>)\]}.])""",
    re.VERBOSE | re.MULTILINE,
)
COLLECTION_ITEM = re.compile(r"""["']([^\s"'\\,:][^\s"'\\]*+)(?:\\*+["'](?!\s*:)|$)""")
# The first alternative consumes URLs and file names, whose random identifiers are content.
TOKEN = re.compile(
    r"(?:://|data:|www\.|\]\(|(?:src|href|srcset)=\\?[\"'])[^\s\"']*+"
    r"|(?<![\w+/-])([\w+/-]{20,}+={0,2})(?!\.[a-z]{2,4}\b)",
    re.ASCII,
)
CLASS_TRANSITION = re.compile(r"[a-z](?=[A-Z\d])|[A-Z](?=\d)|\d(?=[A-Za-z])")
IDENTIFIER_WORD = re.compile(r"[A-Z]?[a-z]{3,}|[_/-]")
PREFIXED_HEX = re.compile(r"[A-Za-z][\w-]{0,20}?[_-]?[\da-f]{32,}")


def is_credential_field(name: str, value: str) -> bool:
    """Return True if `value` is a credential, given that it is assigned to `name`."""
    name = _normalize_name(name)
    value = AUTHORIZATION_SCHEME.sub("", value.strip())
    if PLACEHOLDER.fullmatch(value) and not is_password_like(value):
        return False
    if PASSWORD_NAME.search(name):
        return len(value.split()) <= MAX_PASSWORD_WORDS
    if len(value.replace("; ", ";").split()) > 1 or not (value.isascii() or is_password_like(value)):
        return False
    if SECRET_NAME.search(name):
        return len(value) >= (MIN_TOKEN_LENGTH if value.isdigit() else MIN_MIXED_LENGTH)
    if value.isdigit() or PRODUCT_CODE.fullmatch(value):
        return False
    if name in ("key", "keys", "session", "signature"):
        return len(value) >= MIN_TOKEN_LENGTH and _compute_transition_rate(value) >= MIN_TRANSITION_RATE
    return bool(AMBIGUOUS_NAME.search(name)) and (is_password_like(value) or len(value) >= MIN_TOKEN_LENGTH)


def is_credential_name(name: str) -> bool:
    name = _normalize_name(name)
    return any(pattern.search(name) for pattern in (PASSWORD_NAME, SECRET_NAME, AMBIGUOUS_NAME))


def is_password_like(value: str) -> bool:
    """Return True for one token that mixes letters with digits or symbols, unlike a word or a number."""
    return (
        len(value) >= MIN_MIXED_LENGTH
        and not re.search(r"[\s•{}<>\u0e00-\U0003ffff]", value)
        and bool(re.search(r"[A-Za-z]", value) and re.search(r"[\d@#%^&+=]|[!$*]\w", value[1:]))
    )


def find_credentials(text: str) -> list[Range]:
    """Return the ranges of `text` that are credentials, sorted. They may overlap."""
    ranges = [match.span() for match in CREDENTIAL_FORMAT_PATTERN.finditer(text)]
    ranges += [match.span(1) for pattern in CREDENTIAL_CONTEXT_PATTERNS for match in pattern.finditer(text)]
    ranges += [match.span(1) for match in TOKEN.finditer(text) if match[1] and _is_random(match[1])]
    return sorted([*ranges, *_find_assigned_credentials(text)])


def _find_assigned_credentials(text: str) -> Iterator[Range]:
    end = 0
    for assignment in ASSIGNMENT.finditer(text):
        name = assignment["name"]
        if assignment.start() < end or not is_credential_name(name):
            continue
        if not (value := VALUE.match(text, assignment.end(), assignment.end() + 4_020)):
            continue
        if len(value[0]) > MAX_RESCANNED_LENGTH and value["bare"]:
            end = value.end()
        if value["collection"]:
            items = COLLECTION_ITEM.finditer(text, *value.span())
            yield from (item.span(1) for item in items if is_credential_field(name, item[1]))
            continue
        group = "bare" if value["bare"] else "quoted"
        # After "Password:" or "the key is", a plain word continues a sentence.
        is_prose = group == "bare" and "=" not in assignment["operator"]
        if is_credential_field(name, value[group]) and (
            not is_prose or is_password_like(value[group].split()[-1])
        ):
            end = value.end()
            yield value.span(group)


def _normalize_name(name: str) -> str:
    return WORD_BOUNDARY.sub("_", name[-60:]).lower()


def _is_random(token: str) -> bool:
    """Return True if `token` looks randomly generated. IBANs, UUIDs, hashes and slugs do not: they are single-case."""
    if PREFIXED_HEX.fullmatch(token) and not re.fullmatch(r"[\da-f]+", token):
        return True
    has_both_cases = token not in (token.lower(), token.upper())
    is_identifier = sum(map(len, IDENTIFIER_WORD.findall(token))) > MAX_WORD_RATIO * len(token)
    return has_both_cases and not is_identifier and _compute_transition_rate(token) >= MIN_TRANSITION_RATE


def _compute_transition_rate(token: str) -> float:
    """Return the fraction of characters followed by one of another class. It is 0.45 for random base 62."""
    return len(CLASS_TRANSITION.findall(token)) / len(token)
