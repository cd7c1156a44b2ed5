"""Finds the secret in `name=value` and `name: value`, and tells such a setting from SQL and from prose."""

import re
from collections.abc import Iterator
from functools import cache

Span = tuple[int, int]

SECRET_ENDING = (
    r"pass(?:word|wd|phrase)|(?:db|pg|sql|smtp|ftp|user|admin|redis|ssh|store|key)[_.-]?pass|pwd|secret"
    r"|credentials?|[_.-]token|(?:access|session|auth|refresh)token|odbc_connect"
    r"|(?:access|api|account|private|secret|master|symmetric|encryption|subscription)[_.-]?key(?:[_.-]?id)?"
)
"""How the name of a setting that holds a secret ends."""

VALUE = (
    r"""(?:[enrb]?'(?P<single>(?:[^'\\]|\\.|'')*+)|"(?P<double>(?:[^"\\]|\\.)*+)|\\"(?P<escaped>[^"\\]*+)"""
    r"""|\$\$(?P<dollars>[^$]++)(?=\$\$)|\{(?!\{)(?P<braced>(?:[^{}]|\}\})++)(?=\})|(?P<bare>[^\s;'"]++))"""
)
"""A value in any kind of quotes, or in none. The last group that matched is the value without them."""

_WORDS = ("pass", "pwd", "secret", "token", "credential", "key", "odbc_connect")
_NAME_LENGTH = 80


class _Patterns:
    """Compiled at their first use, which most processes never come to."""

    def __init__(self) -> None:
        # Each starts with a literal, which is what makes a search of megabytes quick.
        rest = r"""(?:word|wd|phrase|s|(?<=account\.key)\.[\w.]{1,80}+)?(?P<quote>\\?["'])?"""
        sign = r"(?P<sign>[ \t]*+(?:=>|:=|=(?!=)|:(?!:))\s*+|,\s*+(?=\\?['\"])|\s++)"
        self.settings = {word: re.compile(word + rest + sign) for word in _WORDS}
        self.value = re.compile(VALUE, re.DOTALL)
        self.name_backwards = re.compile(r"[\w.-]*+")
        self.secret_name = re.compile(rf"(?:{SECRET_ENDING}|account\.key\.[\w.]+)$")
        self.flag_name = re.compile(r"(?:^|\.)(?:is|has|no|use|ask)[_-]|^--(?:no|ask)-")
        self.keyword = re.compile(
            r"password|secret(?:_access_key)?|(?:session|azure_sas)_token|aws_\w+|master_(?:symmetric_)?key"
        )
        self.no_secret = re.compile(
            r"(?:true|false|null|none|yes|no|[yn01?]|\*+|%s|%\(\w+\)s|\$\w+|\$[({].*|\{[{%].*|<[\w -]+>|)"
            r"[,.)]*|\s*\|\|.*",
            re.DOTALL,
        )
        self.expression = re.compile(r"[\w.]*\(.*|[:@][a-z_]+[,)]*|[\[{|>]", re.DOTALL)
        self.column = re.compile(r"(?:(?P<table>[a-z_]\w*)\.)?(?P<name>[a-z_]\w*|[0-9]+)(?:::\w+|[,)].*)?")
        self.clause = re.compile(r"(?:\b(?:where|and|or|on|when|not|select|\w+\s+set)[\s(]+|,\s*)$")
        self.query = re.compile(r"\b(?:select|update|delete|merge)\s")
        self.random = re.compile(r"(?!0x)(?=.*[0-9!#$%&*+@^~])\S{6,}")
        self.setter = re.compile(r"""\.(?:set\w*|config|option|put)\(\s*\\?["']$""")
        self.folder = re.compile(r"[a-z_-]+/")


_patterns = cache(_Patterns)


def secret_values(lower: str) -> Iterator[Span]:
    """Where the values of secret settings are, in text that is in lower case."""
    query_at = None
    for word in filter(lower.__contains__, _WORDS):
        patterns, at = _patterns(), 0
        while setting := patterns.settings[word].search(lower, at):
            at = setting.end()
            if query_at is None:
                query_at = query.start() if (query := patterns.query.search(lower)) else len(lower)
            if span := _secret(lower, setting, in_query=query_at < at):
                yield span
                at = span[1]


def is_secret_value(value: str) -> bool:
    """False for a placeholder such as `$PASSWORD`, and for a switch such as `true`."""
    return not _patterns().no_secret.fullmatch(value)


def _secret(lower: str, setting: re.Match[str], *, in_query: bool) -> Span | None:
    patterns = _patterns()
    end = setting.start("quote" if setting["quote"] else "sign")
    backwards = patterns.name_backwards.match(lower[max(0, end - _NAME_LENGTH) : end][::-1])
    name = backwards[0][::-1] if backwards else ""
    # These are also plain words and columns, so only their value can show that it is a secret.
    is_weak = name in ("token", "pass")
    is_flag = name.startswith("-")
    if not (is_weak or patterns.secret_name.search(name)) or patterns.flag_name.search(name):
        return None
    start = end - len(name)
    before, sign = lower[max(0, start - 40) : start], setting["sign"].strip()
    is_pair = is_flag or (name.count(".") > 1 and not in_query) or patterns.setter.search(before)
    if sign == "," and not (setting["quote"] and is_pair):
        return None
    if not sign and (setting["quote"] or not (is_flag or patterns.keyword.fullmatch(name))):
        return None
    # Most values are turned down by their start. Reading each to its end could take quadratic time.
    if not (found := patterns.value.match(lower, setting.end(), setting.end() + 256)) or not found.lastgroup:
        return None
    value = found[found.lastgroup]
    if not is_secret_value(value) or (is_weak and not patterns.random.fullmatch(value)):
        return None
    if name.endswith(("credentials", "pwd")) and value.startswith("/"):
        return None
    if found.lastgroup == "bare" and not _is_bare_secret(name, setting["sign"], value, before, in_query):
        return None
    whole = patterns.value.match(lower, setting.end()) or found
    start, end = whole.span(whole.lastgroup or 0)
    if whole.lastgroup == "bare" and before.endswith(("?", "&")) and (cut := lower.find("&", start, end)) > 0:
        return start, cut
    return start, end


def _is_bare_secret(name: str, sign: str, value: str, before: str, in_query: bool) -> bool:
    patterns = _patterns()
    if patterns.expression.fullmatch(value) and (in_query or sign != "="):
        return False
    if name.startswith("-"):
        return not value.startswith("-")
    if not sign.strip():
        return name.startswith("aws_") and len(value) >= 8 and bool(patterns.random.fullmatch(value))
    if sign.strip() == ":":
        is_header = "-" in name and sign != ":"
        return sign != ":" and (is_header or bool(patterns.random.fullmatch(value)))
    if before.endswith("/"):
        is_likely = name.startswith("pass") or (
            name != "token" and patterns.random.fullmatch(value.partition("/")[0])
        )
        return bool(is_likely) and not patterns.folder.match(value)
    if (column := patterns.column.fullmatch(value)) and name.count(".") < 2:
        if column["table"] and ("." in name or column["name"] == name or sign != "="):
            return False
        if patterns.clause.search(before) and (in_query or sign != "="):
            return False
    return sign == "=" or bool(patterns.random.fullmatch(value))
