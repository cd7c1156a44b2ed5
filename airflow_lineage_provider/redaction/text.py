"""Removes credentials from text, in time linear in its length."""

import re
from functools import cache, lru_cache

from airflow_lineage_provider.redaction.hints import may_hold_secret
from airflow_lineage_provider.redaction.logins import login_length
from airflow_lineage_provider.redaction.prose import mask_secrets
from airflow_lineage_provider.redaction.settings import SECRET_ENDING

_ROUNDS = 4
_SECRET_WORD = re.compile(
    "pass|pwd|secret|token|key|bearer|credential|sig|auth|cookie|odbc_connect", re.IGNORECASE
)

_PASSWORD = r"pass(?:word|wd|phrase)|pwd"
_SECRET = rf"[\w.-]{{0,40}}?(?:{SECRET_ENDING})"
# These are also ordinary column names, as in the partition folder `token=ETH`, so they need a query around.
# A short value after `key` is a look-up, since no API key is that short.
_PARAMETER = r"[\w.-]{0,40}?(?:token|signature|authorization)|sig|pass|key(?= ?= ?[^&;\s]{6})|auth|cookie"
_NO_FOLDER = r"(?!(?<![^/])(?-i:[a-z_]++=[a-z_-]++/))"
_USER = r"user(?:[ _]?(?:name|id))?|uid|login"
_QUOTED = (
    r"""["]{3}(?s:.*?)"{3}|'{3}(?s:.*?)'{3}|\{(?:[^{}]|\}\})*+\}|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
)

# With no scheme, only a host after it tells `user:password@` from a name. An address, a time of day and
# BigQuery's `project:table@1700000000` look much the same.
_BARE_LOGIN = (
    r"""(?<![^\s"'(])(?!(?i:oracle:(?:thin|oci8?):@))"""
    r"""(?!jdbc:|mailto:|(?:[\w.-]{0,64}[0-9][T_])?[0-9]{1,2}:[0-5][0-9][:@Z+])"""
    r"[\w.%-]++:[^\s/]{1,256}@(?![0-9-]++$)(?=[\w-]++(?:[.:/]\w|$))"
)


def redact(text: str) -> str:
    """Text without the user names, passwords, keys and tokens that it held. Other text is unchanged.

    They are taken out of a URL or a list of settings, which is then still a name, and masked in other forms.
    """
    if text.isidentifier():
        return text
    for _ in range(_ROUNDS):
        has_words = " " in text or "\n" in text or "\t" in text
        has_marks = has_words or "=" in text or "@" in text or '"' in text or "'" in text
        if not (has_marks and may_hold_secret(text)):
            return text
        # Taking one secret out can join what stood around it into another.
        # Masking comes first, since the name that shows a secret may itself be taken out.
        cleaned = mask_secrets(text) if has_words else text
        cleaned = _without_pairs(_without_logins(cleaned) if "@" in cleaned else cleaned)
        if cleaned == text:
            return text
        text = cleaned
    return "[redacted]"


@lru_cache(maxsize=4096)
def is_secret_key(name: str) -> bool:
    """Whether a setting of this name holds a secret. A bare `key` does not: it is a tag's name."""
    setting = f"?{name}=example"
    return name.lower() != "key" and redact(setting) != setting


def _without_logins(text: str) -> str:
    pieces = text.split("://")
    for index in range(1, len(pieces)):
        pieces[index] = pieces[index][login_length(pieces[index - 1][-8:].lower(), pieces[index]) :]
    text = re.sub(r"(?i)(oracle:[a-z]{1,8}:)[^\s@:/]{1,128}/\S{1,256}@", r"\1@", "://".join(pieces))
    return re.sub(_BARE_LOGIN, "", text)


def _without_pairs(text: str) -> str:
    # Compiling the patterns takes milliseconds, which a task with a mere `dt=2025-03-01` should not pay.
    cleaned = _remove(text, secrets=True) if _SECRET_WORD.search(text) else text
    # A user name alone is a setting. Beside a password it is half of a credential.
    return text if cleaned == text else _remove(cleaned, secrets=False)


def _remove(text: str, *, secrets: bool) -> str:
    for pattern in _patterns(secrets):
        text = pattern.sub(_masked, text)
    return text


def _masked(match: re.Match[str]) -> str:
    """Where the first parameters of a query go, the next one takes over the `?`."""
    return "?" if match[0].startswith("?") and match[0].endswith("&") else ""


@cache
def _patterns(secrets: bool) -> list[re.Pattern[str]]:
    anywhere = _SECRET if secrets else _USER
    in_query = f"{_SECRET}|{_PARAMETER}" if secrets else _USER
    in_json = f"{_SECRET}|token" if secrets else _USER
    parameter = rf"(?:{in_query})=[^&\s]*+"
    patterns = [
        rf"""\\?["'](?:{in_json})\\?["']\s{{0,4}}:\s{{0,4}}(?:{_QUOTED}|[^\s,}}]*+)(?:,\s?)?""",
        rf"\?(?:{parameter}&)++|[?&]{parameter}",
        rf"; ?(?:{in_query}) ?= ?(?:{_QUOTED}|[^;\n]{{0,256}}+(?=;|\Z)|[^;\s]*+)",
        # Teradata parts its properties with commas, which a password may also hold.
        rf",(?:{anywhere})=(?!(?:true|false)\b)(?:{_QUOTED}|(?:(?!,(?:database|dbs_port)=)[^;\s])*+)",
        rf"(?<![\w./-]){_NO_FOLDER}(?:{anywhere}) ?= ?(?!(?:true|false)\b)(?:{_QUOTED}|[^;\s]*+);?",
    ]
    if secrets:
        patterns += [
            # Teradata's first property follows a slash, and so does the folder in `logs/password=reset/x`.
            rf"(?<=/){_NO_FOLDER}(?:{_PASSWORD})=[^;\s]*+",
            r"(?<=\s)token=\S++",
            # It is also a plain word, as in the file `reports/bearer bonds_2024.csv`.
            r"(?<![\w/])(?:(?-i:Bearer) |(?<=: )bearer |bearer (?=\S{20}))"
            r"(?=[\w.~+/-]{0,64}[0-9_.-]\w)[\w.~+/=-]{8,}+",
        ]
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]
