"""Tells at a glance that most text holds no secret. Every form that is redacted has one of these marks."""

import re

import msgspec

_FLAG = re.compile(r"""-(?<=[\s"']-)-?[a-z]""")
# ASCII is put into lower case many times as fast as other text.
_TO_ASCII = bytes(range(128)).ljust(256, b"?")
_pack = msgspec.msgpack.Encoder().encode


def may_hold_secret(text: str) -> bool:
    # Written out, this is several times as fast as a regular expression or a loop.
    lower = text.lower()
    return (
        "@" in lower
        or "pass" in lower
        or "key" in lower
        or "token" in lower
        or "secret" in lower
        or "pwd" in lower
        or "auth" in lower
        or "sig" in lower
        or "bearer" in lower
        or "credential" in lower
        or "identified" in lower
        or "cookie" in lower
        or "odbc_" in lower
        or ".login" in lower
        or ("/" in lower and ("sqlplus" in lower or "sqlldr" in lower or "pdp " in lower or "hooks" in lower))
        or ("-" in lower and _FLAG.search(lower) is not None)
    )


def tree_may_hold_secret(value: object) -> bool:
    """One look at all the text in a struct or in parsed JSON, which MessagePack lays out unescaped."""
    try:
        return may_hold_secret(_pack(value).translate(_TO_ASCII).decode())
    except (UnicodeError, TypeError, OverflowError):
        return True
