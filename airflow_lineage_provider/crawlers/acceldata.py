"""Lists the assemblies of Acceldata ADOC and their assets, or looks up a few, through its SDK."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import count
from typing import Any
from urllib.parse import quote

from acceldata.exceptions import APIError, NotFoundError
from msgspec.structs import replace

from airflow_lineage_provider.crawlers.crawl import Crawl, connection_at
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import Connection
from airflow_lineage_provider.redaction import redact

SOURCE_TYPES = {"REDSHIFT": "redshift", "AWS_GLUE": "glue", "ICEBERG": "iceberg", "PUBSUB": "pubsub"}
"""Those that ADOC documents a correlation rule for."""

# A `0` stands for every index of a list.
_NEEDED = {
    "redshift": ("redshift.url",),
    "glue": ("aws.region",),
    "iceberg": ("iceberg.httpuri", "aws.region"),
    "pubsub": ("projectId", "pubsub.topics.0", "pubsub.assets.0.topic.name"),
}
_MASKED = re.compile(r"\*{3}|•{3}|\$\{|^\W*(?:masked|redacted|hidden|encrypted|x{4,})?\W*$", re.IGNORECASE)

PAGE_SIZE = 500
_NOT_DATASETS = ("COLUMN", "DATABASE", "SCHEMA", "CATALOG", "NAMESPACE", "SOURCE", "SUBSCRIPTION")
_INSTEAD = "CorrelationCheckOperator can ask ADOC directly instead."


def assemblies(client: Any) -> dict[str, Any]:
    """The SDK's data sources by name, without those that are being deleted."""
    return {found.name: found for found in client.get_datasources() if found.assembly.status == "ACTIVE"}


def crawl(client: Any, sources: Iterable[Any], namespaces: Mapping[str, str]) -> Iterator[Crawl]:
    for source in sources:
        namespace = namespaces.get(source.name)
        if source.source_type.name in SOURCE_TYPES:
            connection = _describe(client, source, namespace)
        else:
            connection = connection_at(source.name, source.source_type.name.lower(), namespace)
        yield Crawl.of(connection, _names(_listed(client, source), source))


def look_up(client: Any, wanted: Iterable[tuple[str, str]]) -> Iterator[tuple[Connection, set[str]]]:
    """Each assembly that has a rule, with those of its assets that a (type, suffix) pair may mean.

    A search finds the UIDs that cannot be guessed. It may be cut short, so the likely ones are also fetched.
    """
    now, wanted = datetime.now(UTC), sorted(set(wanted))
    tables = sorted({suffix.rpartition(".")[2] for _, suffix in wanted} - {""})
    searched = [row for table in tables for row in _searched(client, table)]
    for source in assemblies(client).values():
        if source.source_type.name in SOURCE_TYPES:
            connection, names = _describe(client, source), set(_names(searched, source))
            for name in _likely_names(connection, wanted) - names:
                names.update(_names(_fetched(client, f"{source.name}.{name}"), source))
            yield replace(connection, crawled=True, crawled_at=now), names


def _describe(client: Any, source: Any, namespace: str | None = None) -> Connection:
    kind = SOURCE_TYPES[source.source_type.name]
    assembly = client.get_datasource(source.id, properties=True).assembly
    # The SDK has three maps for properties, and does not say which holds what.
    maps = assembly.conn and assembly.conn.configuration, assembly.configuration, assembly.assembly_properties
    found = [pair for properties in maps for pair in _flattened(properties)]
    properties: dict[str, str] = {}
    unknown = []
    for needed in _NEEDED[kind]:
        values = [(key, _clean(key, value)) for key, value in found if re.sub(r"\.\d+", ".0", key) == needed]
        revealed = {key: value for key, value in reversed(values) if not _MASKED.search(value)}
        if values and all(key in revealed for key, _ in values):
            properties |= revealed
        else:
            unknown.append(needed)
    return Connection(source.name, kind, namespace, properties, tuple(unknown))


def _flattened(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(item, (*path, str(key)))
    elif value is not None:
        yield ".".join(path), str(value)


def _clean(key: str, value: str) -> str:
    """The rule reads no JDBC option, and any of them may be a secret."""
    value = redact(value.strip())
    return re.split(r"[?;]", value)[0] if key == "redshift.url" else value


def _likely_names(connection: Connection, wanted: list[tuple[str, str]]) -> set[str]:
    """A Redshift UID has the database, which a two-part name lacks."""
    database = connection.properties.get("redshift.url", "").partition("://")[2].partition("/")[2]
    suffixes = {suffix for kind, suffix in wanted if kind == connection.type}
    return suffixes | {f"{database}.{suffix}" for suffix in suffixes if database and suffix.count(".") == 1}


def _fetched(client: Any, uid: str) -> list[dict[str, Any]]:
    try:
        # The SDK puts the UID into the URL as it is.
        return [client.get_asset(quote(uid, safe="", errors="replace")).to_dict()]
    except APIError as error:
        if error.status_code not in (200, 404):  # it raises with 200 for an empty answer
            raise
        return []


def _searched(client: Any, name: str) -> list[dict[str, Any]]:
    try:
        return _rows(_get(client, "search", name=name))
    except NotFoundError:
        return []


def _listed(client: Any, source: Any) -> Iterator[dict[str, Any]]:
    seen, previous = 0, None
    for page in count():
        try:
            answer = _get(client, "discover", assembly_ids=source.id, page=page, size=PAGE_SIZE)
        except NotFoundError:
            raise LineageError(f"This ADOC does not list the assets of {source.name!r}. {_INSTEAD}") from None
        rows, meta = _rows(answer), answer.get("meta") or {}
        total = meta.get("count", meta.get("total"))
        if rows == previous or (not rows and seen < (total or 0)):
            raise LineageError(f"ADOC's list of {source.name!r} broke off at asset {seen:,}. {_INSTEAD}")
        yield from rows
        seen, previous = seen + len(rows), rows
        # `count` could be the size of one page, so it ends the list only after a page that is not full.
        if not rows or (total is not None and seen >= total and len(rows) < PAGE_SIZE):
            return


def _get(client: Any, endpoint: str, **parameters: object) -> Any:
    """The SDK has no method for these two, but its HTTP client has the address, keys and TLS settings."""
    http = client._http_client
    return http._get(f"{http._catalog_api_base}/assets/{endpoint}", params=parameters)


def _rows(answer: Any) -> list[dict[str, Any]]:
    """ADOC's endpoints and versions wrap a list of assets in different ways."""
    match answer:
        case {"data": {"assets": list(rows)}} | {"data": list(rows)} | {"assets": list(rows)}:
            assets = [row.get("asset", row) for row in rows]
            if all(asset.get("uid") or asset.get("assetUid") for asset in assets):
                return assets
    raise LineageError(
        "ADOC answered with something other than a list of assets. Check the connection's host."
    )


def _names(rows: Iterable[dict[str, Any]], source: Any) -> Iterator[str]:
    """The names within the assembly of those rows that are its live tables or topics."""
    for row in rows:
        uid, kind = row.get("uid") or row["assetUid"], row.get("assetType") or ""
        kind = kind["name"] if isinstance(kind, dict) else kind
        owner = row.get("assemblyId") or (row.get("assembly") or {}).get("id") or source.id
        is_dataset = not row.get("isDeleted") and not kind.upper().endswith(_NOT_DATASETS)
        if is_dataset and owner == source.id and uid.startswith(f"{source.name}."):
            yield uid.removeprefix(f"{source.name}.")
