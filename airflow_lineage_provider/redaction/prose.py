"""Masks the credentials in SQL, prose and commands, and leaves the rest as it was written."""

import re
from collections.abc import Iterator

from airflow_lineage_provider.redaction.hints import may_hold_secret
from airflow_lineage_provider.redaction.logins import login_length
from airflow_lineage_provider.redaction.settings import (
    SECRET_ENDING,
    VALUE,
    Span,
    is_secret_value,
    secret_values,
)

MASK = "***"

_TOKEN_LENGTH = 20
"""A login of this length with no password is a token, as in `https://TOKEN@github.com`."""

_WORD = r"""(?P<secret>[^\s'"\\]++)"""
_PARAMETER = r"""=(?P<secret>[^\s&;'"\\)]++)"""
_ARGUMENTS = r"""(?:[^\n|;]|(?<=[\\,])\n){0,400}?(?:\s|(?<=[\s,])["'])"""
_ORACLE_LOGIN = r"""\s*+(?:-\w++\s++)*+(?:userid=)?["']?[\w$#]++/(?P<secret>[^\s@]++)"""
_ACCOUNT = r"""(?:create|alter|grant|connect\s++to)\s[^;]{0,200}?(?<!\sis)(?<!\sare)\s"""
_NAME = rf"(?:{SECRET_ENDING}|(?<![a-z])token)"
_LITERAL = rf"""\s*+(?:[rbuf]{{1,2}}(?=["']))?(?=\\?["']){VALUE}"""

# Each form has a word that it cannot do without, and a pattern for text in lower case. The last group that
# matched is the secret. A form that is added here may need a mark in `hints`.
_FORMS = (
    # URLs
    ("sig=", r"[?&;]sig" + _PARAMETER),
    ("signature=", r"[?&;][\w-]{0,20}signature" + _PARAMETER),
    ("token=", r"(?:[?&][\w-]{0,20}|;)token" + _PARAMETER),
    ("key=", r"[?&]key(?==[^&\s]{6})" + _PARAMETER),
    ("auth", r"[?&]auth(?:orization)?" + _PARAMETER),
    ("pass=", r"[?&;]pass" + _PARAMETER),
    ("hooks", r"(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/(?P<secret>[\w/-]++)"),
    (
        "@",
        r"""(?<![^\s"'(=])(?!mailto:)[\w.-]++:(?!//)(?P<secret>[^\s/]{1,256})"""
        r"""@(?=[a-z][\w.-]*+(?::[0-9]|/\w|\())""",
    ),
    ("jdbc:oracle:", r"jdbc:oracle:\w{1,8}:[^\s@:/]{1,128}/(?P<secret>\S{1,256})@"),
    # Headers
    (
        "authorization",
        r"""authorization\\?["']?\]?\s*+[:=]\s*+\\?["']?(?:(?:basic|bearer|token|apikey|negotiate)\s++"""
        rf"""|(?=[^\s'"]{{0,64}}[0-9])(?=[^\s'"]{{8}})){_WORD}""",
    ),
    ("bearer ", r"(?<![\w/])bearer (?=[\w.~+/-]{0,64}[0-9])(?P<secret>[\w.~+/=-]{20,}+)"),
    ("cookie", r"""cookie\\?["']?:\s*+\\?["']?(?P<secret>[\w.-]++=[^\n'"\\]++)"""),
    ("private key-----", r"begin [a-z ]{0,20}private key-----(?P<secret>(?:[^-]|-(?!----))++)"),
    # A tag is all of its text, or an item of a list.
    *(
        (sign, rf"""(?<![^"']){_NAME}{sign}(?=[^\s'"]*[0-9])(?P<secret>[^\s'"/]{{6,}}+)(?![^"'])""")
        for sign in ":="
    ),
    # Commands
    (
        "curl",
        rf"""curl\b{_ARGUMENTS}(?:-[a-z]{{0,4}}u|--(?:proxy-)?user(?![\w-]))(?:["'],)?[\s=]*+"""
        rf"""["']?[^\s:'"]{{0,128}}+:{_WORD}""",
    ),
    ("mysql", rf"\bmysql(?:dump|admin|import|sh)?\b{_ARGUMENTS}-p(?![0-9]{{1,5}}\b){VALUE}"),
    ("sshpass", rf"sshpass\s++-p\s*+{VALUE}"),
    ("redis-cli", rf"redis-cli\b{_ARGUMENTS}-a\s++{VALUE}"),
    (" -p", rf"\b(?:sqlcmd|bcp|beeline|mongo[a-z]*+|(?:docker|az|oc)\s++login)\b{_ARGUMENTS}-p\s*+{VALUE}"),
    *((tool, tool + _ORACLE_LOGIN) for tool in ("sqlplus ", "sqlldr ", "expdp ", "impdp ")),
    ("@", r"\b(?:conn|connect|target)\s++[\w$#]++/(?P<secret>[^\s@/]++)@\w"),
    # Source code
    ("]", rf"""{_NAME}\\?["']\]\s*+=(?!=){_LITERAL}"""),
    (
        "(",
        rf"""(?:getenv|putenv|get|setdefault|pop)\(\s*+\\?["'][\w.-]{{0,60}}?{_NAME}\\?["']\s*+,"""
        rf"(?:\s*+default\w*+\s*+=)?{_LITERAL}",
    ),
    ("=", rf"{_NAME}_(?:prod(?:uction)?|dev|test|stag(?:e|ing)|uat|qa|old|new|[0-9]++)\s*+=(?!=){_LITERAL}"),
    ("(", rf"{_NAME}\s*+=\s*+\( *+(?:\\n)?{_LITERAL}"),
    (" or ", rf"{_NAME}\s*+=[^\n=]{{1,120}}? or{_LITERAL}"),
    (", ", rf"""\w, \w{{0,40}}?{_NAME} = [^\n,]{{1,80}}+,{_LITERAL}"""),
    ("**", rf"\*\*{_NAME}(?:\*\*:|:\*\*) *+`?(?P<secret>(?=\S*[0-9!#$%&+@^~])[^\s`]{{6,}}+)"),
    (": ", rf"{_NAME}: [\w.|\[\] ]{{1,40}}+=(?!=){_LITERAL}"),
    *((mark, rf"{_NAME}\s*+=\s*+[rbuf]?{mark}(?P<secret>.{{1,4096}}?){mark}") for mark in ('"""', "'''")),
    *(
        (word, re.escape(word) + rf"""(?:\\?["']?\s*+[=:]\s*+)?\([^,()]{{1,128}}+,{_LITERAL}""")
        for word in ("auth", ".login")
    ),
    # SQL
    (
        "identified",
        r"identified\s++(?:with\s++\w++\s++)?(?:by|as)\s++(?:password\s++|values\s++)?(?=')" + VALUE,
    ),
    ("identified", rf"\b{_ACCOUNT}identified\s++by\s++(?!password\s|values\s|random\s){VALUE}"),
)


def mask_secrets(text: str) -> str:
    """The text with each password, key and token replaced by `***`. It is quick enough for every row."""
    if "=" in text or ":" in text or "'" in text or "-" in text or "/" in text or '"' in text:
        if not may_hold_secret(text):
            return text
    elif "identified" not in (lower := text.lower()) and "bearer" not in lower and "aws_" not in lower:
        return text
    pieces: list[str] = []
    at = 0
    for start, end in sorted(_secrets(text)):
        if start >= at:
            pieces += (text[at:start], MASK)
        at = max(at, end)
    return "".join([*pieces, text[at:]]) if pieces else text


def _secrets(text: str) -> Iterator[Span]:
    # Outside ASCII, lower case can be longer, and the places would no longer agree.
    lower = text.encode("ascii", "replace").decode().lower()
    yield from secret_values(lower)
    if "@" in lower:
        yield from _url_passwords(lower)
    for word, pattern in _FORMS:
        for match in re.finditer(pattern, lower, re.DOTALL) if word in lower else ():
            if match.lastgroup and is_secret_value(match[match.lastgroup]):
                yield match.span(match.lastgroup)


def _url_passwords(lower: str) -> Iterator[Span]:
    before, *pieces = lower.split("://")
    at = len(before)
    for piece in pieces:
        at += len("://")
        # What follows the URL's closing quote, or the address after it in a sentence, is no part of it.
        url = re.match(r"""[^\s'"]*+(?:['"][^\s'"@,)]*+@)?""", piece)
        if length := login_length(before[-8:], url[0] if url else ""):
            user, colon, password = piece[: length - 1].partition(":")
            if colon and is_secret_value(password):
                yield at + len(user) + 1, at + length - 1
            elif not colon and len(user) >= _TOKEN_LENGTH and "." not in user:
                yield at, at + len(user)
        before, at = piece, at + len(piece)
