"""Finds the login in a URL."""

import re

# In these schemes an `@` is usual in the path, as in a folder named after an e-mail address.
_FILE_SCHEMES = re.compile(r"(?:s3[an]?|gc?s|file|hdfs|dbfs|abfss?|wasbs?|https?|s?ftp|box)$", re.IGNORECASE)
# In these, what stands before the `@` is a container.
_CONTAINER_SCHEMES = ("abfs", "abfss", "wasb", "wasbs", "az", "oci")


def login_length(scheme: str, rest: str) -> int:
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
