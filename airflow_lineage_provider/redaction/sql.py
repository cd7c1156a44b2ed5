"""Removes the credentials from the SQL of other tools, whose literals and comments may hold any setting."""

import re

from airflow_lineage_provider.redaction.hints import may_hold_secret
from airflow_lineage_provider.redaction.prose import MASK, mask_secrets
from airflow_lineage_provider.redaction.text import is_secret_key, redact

# Where SQL holds settings: a literal with the word before it, a comment, a URL, and the bare value of SET.
_SETTINGS = re.compile(
    r"(?P<label>(?<![\w.])(?P<word>[\w.]++)\s*+(?:=>?\s*+)?)?'(?P<literal>(?:[^'\\]|\\.|'')*+)(?P<end>'?)"
    r"|--[^\n]*+|/\*.*?(?:\*/|\Z)|(?<![\w+])[\w+]++://\S++|(?:\A|;)\s*+SET\s[^;]*+",
    re.IGNORECASE | re.DOTALL,
)


def redact_sql(text: str) -> str:
    """Like `mask_secrets`, and also removes settings from literals and comments. Comparisons stay."""
    return _SETTINGS.sub(_redact_setting, mask_secrets(text)) if may_hold_secret(text) else text


def _redact_setting(match: re.Match[str]) -> str:
    if match["literal"] is None:
        return redact(match[0])
    is_secret = match["word"] and is_secret_key(match["word"])
    return f"{match['label'] or ''}'{MASK if is_secret else redact(match['literal'])}{match['end']}"
