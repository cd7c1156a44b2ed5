"""Removes credentials from text, in time linear in its length."""

import re
from functools import cache, lru_cache

_ROUNDS = 4
_HINT = re.compile(r"""[@="']|bearer""", re.IGNORECASE)
_SECRET_WORD = re.compile("pass|pwd|secret|token|key|bearer|credential|sig|auth|odbc_connect", re.IGNORECASE)

_PASSWORD = r"pass(?:word|wd|phrase)|pwd"
_SECRET = (
    rf"[\w.-]{{0,40}}?(?:{_PASSWORD}|secret|credentials?|[_.-]token|(?:access|session|auth|refresh)token"
    r"|(?:access|api|account|private|secret)[_.-]?key(?:[_.-]?id)?|odbc_connect)"
)
# These are also ordinary column names, as in the partition folder `token=ETH`, so they need a query around.
# A short value after `key` is a look-up, since no API key is that short.
_PARAMETER = r"[\w.-]{0,40}?(?:token|signature)|sig|pass|key(?= ?= ?[^&;\s]{6})|auth|authorization"
_USER = r"user(?:[ _]?(?:name|id))?|uid|login"
_QUOTED = r"""\{(?:[^{}]|\}\})*+\}|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""

# With no scheme, only a host after it tells `user:password@` from a name. An address, a time of day and
# BigQuery's `project:table@1700000000` look much the same.
_BARE_LOGIN = (
    r"""(?<![^\s"'(])(?!jdbc:|mailto:|(?:[\w.-]{0,64}[0-9][T_])?[0-9]{1,2}:[0-5][0-9][:@Z+])"""
    r"[\w.%-]++:[^\s/]{1,256}@(?![0-9-]++$)(?=[\w-]++(?:[.:/]\w|$))"
)
# In these schemes an `@` is usual in the path, as in a folder named after an e-mail address.
_FILE_SCHEMES = re.compile(r"(?:s3[an]?|gc?s|file|hdfs|dbfs|abfss?|wasbs?|https?|s?ftp|box)$", re.IGNORECASE)
# In these, what stands before the `@` is a container.
_CONTAINER_SCHEMES = ("abfs", "abfss", "wasb", "wasbs", "az", "oci")


def redact(text: str) -> str:
    """Text without the user names, passwords, keys and tokens that it held. Other text is unchanged."""
    for _ in range(_ROUNDS):
        if not _HINT.search(text):
            return text
        # Taking one secret out can join what stood around it into another.
        cleaned = _without_pairs(_without_logins(text) if "@" in text else text)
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
        pieces[index] = pieces[index][_login_length(pieces[index - 1][-8:].lower(), pieces[index]) :]
    text = re.sub(r"(?i)(jdbc:oracle:[a-z]{1,8}:)[^\s@:/]{1,128}/\S{1,256}@", r"\1@", "://".join(pieces))
    return re.sub(_BARE_LOGIN, "", text)


def _login_length(scheme: str, rest: str) -> int:
    """How much of what follows `://` is a login. A password may hold any character, unescaped."""
    if "@" not in rest:
        return 0
    word = re.split(r"\s", rest, maxsplit=1)[0]
    address = re.split(r"[?;&][\w. -]{1,64}=", word, maxsplit=1)[0]
    authority = address.partition("/")[0]
    holds_files = _FILE_SCHEMES.search(scheme) is not None
    if "@" in authority:
        login = authority.rpartition("@")[0]
        if ":" not in login:
            return 0 if scheme.endswith(_CONTAINER_SCHEMES) else len(login) + 1
        return len(login) + 1 if holds_files else address.rfind("@") + 1
    if ":" not in authority or authority.startswith(("[", "{")):
        return 0
    if re.fullmatch(r"(?:[0-9]{1,5}|None|null|-1|\{\{.*)(?:,.*)?['\").]*", authority.partition(":")[2]):
        return 0 if holds_files else address.rfind("@") + 1
    if "@" in word:
        return (word.find("@") if holds_files else (address if "@" in address else word).rfind("@")) + 1
    return 0 if "/" in word else rest.partition("\n")[0].find("@", 0, len(word) + 64) + 1


def _without_pairs(text: str) -> str:
    # Compiling the patterns takes milliseconds, which a task with a mere `dt=2025-03-01` should not pay.
    cleaned = _remove(text, secrets=True) if _SECRET_WORD.search(text) else text
    # A user name alone is a setting. Beside a password it is half of a credential.
    return text if cleaned == text else _remove(cleaned, secrets=False)


def _remove(text: str, *, secrets: bool) -> str:
    for pattern in _patterns(secrets):
        text = pattern.sub(_mend, text)
    return text


def _mend(match: re.Match[str]) -> str:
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
        rf"(?<![\w./-])(?:{anywhere}) ?= ?(?!(?:true|false)\b)(?:{_QUOTED}|[^;\s]*+);?",
    ]
    if secrets:
        patterns += [
            rf"(?<=/)(?:{_PASSWORD})=[^;\s]*+",
            r"(?<=\s)token=\S++",
            # It is also a plain word, as in the file `reports/bearer bonds_2024.csv`.
            r"(?<![\w/])(?:(?-i:Bearer) |(?<=: )bearer |bearer (?=\S{20}))"
            r"(?=[\w.~+/-]{0,64}[0-9_.-]\w)[\w.~+/=-]{8,}+",
        ]
    return [re.compile(pattern, re.IGNORECASE) for pattern in patterns]
