"""Hides the credentials in SQL and in prose, and leaves the rest as it was written."""

import re

from airflow_lineage_provider.redaction.text import is_secret_key, redact

MASK = "***"

# `redact` would take `api_key = b.api_key` for a secret, so these are the forms of COPY and dblink only.
_SECRETS = re.compile(
    r"""(\b(?:aws_secret_access_key|master_symmetric_key)=|(?<=;)token=)[^;'"\s]++"""
    r"|(\b(?:secret_access_key|session_token|aws_secret_key|aws_token|azure_sas_token|master_key|password"
    r"""|identified\s++by)(?:['"]\s*+[=:]\s*+|\s*+=\s*+|\s++)')(?!\s*+\|\|)[^']++"""
    r"|(\b(?:host|hostaddr|dbname|server)=[^']{0,256}?\b(?:password|pwd)=)[^;'\s]++"
    r"|(://[^\s:/@]{1,128}+:)[^\s/@]{1,256}+(?=@)",
    re.IGNORECASE,
)
# Where SQL holds settings: a literal with the word before it, a comment, a URL, and the bare value of SET.
_SETTINGS = re.compile(
    r"(?P<label>(?<![\w.])(?P<word>[\w.]++)\s*+(?:=>?\s*+)?)?'(?P<literal>(?:[^'\\]|\\.|'')*+)(?P<end>'?)"
    r"|--[^\n]*+|/\*.*?(?:\*/|\Z)|(?<![\w+])[\w+]++://\S++|(?:\A|;)\s*+SET\s[^;]*+",
    re.IGNORECASE | re.DOTALL,
)


def mask_secrets(text: str) -> str:
    """SQL or prose with each password and key replaced by `***`. It is quick enough for every row."""
    lower = text.lower()
    if not (
        "_key" in lower
        or "token" in lower
        or "passw" in lower
        or "pwd" in lower
        or "://" in text
        or "identified" in lower
    ):
        return text
    return _SECRETS.sub(lambda match: f"{match[match.lastindex or 0]}{MASK}", text)


def redact_sql(text: str) -> str:
    """Like `mask_secrets`, and also removes settings from literals and comments. Comparisons stay."""
    return _SETTINGS.sub(_redact_setting, mask_secrets(text))


def _redact_setting(match: re.Match[str]) -> str:
    if match["literal"] is None:
        return redact(match[0])
    is_secret = match["word"] and is_secret_key(match["word"])
    return f"{match['label'] or ''}'{MASK if is_secret else redact(match['literal'])}{match['end']}"
