"""Splits a URL without validating it. `urllib` refuses bad ports and misreads JDBC URLs."""

import re
from typing import NamedTuple

_SCHEME = re.compile(r"[A-Za-z][\w+.:-]{0,63}", re.ASCII)
_HOSTLESS = re.compile(r"(file|dbfs|hdfs):(?=/(?!/)|$)", re.IGNORECASE)
_ORACLE = re.compile(r"((?:jdbc:)?oracle:[a-z]+):@(?:(?:tcps?:)?//)?", re.IGNORECASE)
_QUERY = re.compile(r"\?(?:[\w.%-]+=|$)")
_PROPERTIES = re.compile(r"[?;]|:[A-Za-z]\w*=")


class Url(NamedTuple):
    scheme: str
    """As written, such as `jdbc:redshift:iam` or `postgresql+psycopg2`."""
    authority: str
    path: str
    query: str
    """With the `?` or `;` that starts it."""

    @property
    def is_jdbc(self) -> bool:
        """Producers that cut off `jdbc:` leave Oracle's driver in the scheme."""
        return self.scheme.lower().startswith(("jdbc:", "oracle:"))

    @property
    def dialect(self) -> str:
        """The scheme in lower case, without `jdbc:` or a driver."""
        return self.scheme.lower().removeprefix("jdbc:").partition(":")[0].partition("+")[0]

    def as_connection(self) -> "Url":
        """The same URL, with a driver's properties cut from its path. An object key may hold `;` and `?`."""
        rest = self.path + self.query
        cut = match.start() if (match := _PROPERTIES.search(rest)) else len(rest)
        return self._replace(path=rest[:cut], query=rest[cut:])

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}{self.path}{self.query}"


def split_url(text: str) -> Url | None:
    if match := _ORACLE.match(text):
        scheme, rest = match[1], _oracle_address(text[match.end() :])
    elif match := _HOSTLESS.match(text):
        scheme, rest = match[1], text[match.end() :]
    else:
        scheme, separator, rest = text.partition("://")
        if not separator or not _SCHEME.fullmatch(scheme):
            return None
    authority = re.split(r"[/?;]", rest, maxsplit=1)[0]
    rest = rest[len(authority) :]
    cut = query.start() if (query := _QUERY.search(rest)) else len(rest)
    url = Url(scheme, authority, rest[:cut], rest[cut:])
    return url.as_connection() if url.is_jdbc or not rest.startswith("/") else url


def _oracle_address(text: str) -> str:
    """`host:port/service`, which Oracle also writes as `host[:port]:SID` and as a TNS descriptor."""
    if not text.startswith("("):
        return re.sub(r"^([^:/]+(?::[0-9]+)?):(?=[A-Za-z])", r"\1/", text)
    hosts, ports, services = (
        re.findall(rf"(?i)\( ?(?:{key}) ?= ?([\w.-]+) ?\)", text)
        for key in ("host", "port", "service_name|sid")
    )
    if not hosts or len(hosts) != len(ports):
        return text
    return "/".join([",".join(map(":".join, zip(hosts, ports, strict=True))), *services[:1]])


def split_host(address: str) -> tuple[str, str | None]:
    """A host and its port as written. The port is None where there is no colon."""
    host, colon, port = address.rpartition(":")
    return (host, port) if colon and not address.endswith("]") else (address, None)


def is_port(text: str) -> bool:
    return re.fullmatch("[0-9]{1,5}", text) is not None and 0 < int(text) < 65536


def query_values(query: str) -> dict[str, str]:
    """The parameters of a query string, or a JDBC URL's properties, by lower-case name."""
    pairs = (pair.partition("=") for pair in re.split(r"[&;]", query[1:]))
    return {key.strip().lower(): value.strip() for key, _, value in pairs}
