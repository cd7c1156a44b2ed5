"""What to crawl, as the operator and the command line both say it."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any, Self

from airflow_lineage_provider.errors import LineageError


@dataclass(frozen=True)
class Kind:
    summary: str
    required: tuple[str, ...]
    optional: tuple[str, ...]


KINDS = {
    "acceldata": Kind("Acceldata ADOC's assemblies and assets.", ("conn_id",), ("connections", "namespaces")),
    "atlan": Kind("Atlan's connections and assets.", (), ("conn_id", "connections", "namespaces")),
    "glue": Kind(
        "The tables of an AWS Glue Data Catalog.",
        ("connection",),
        ("conn_id", "region", "account_id", "iceberg_connection"),
    ),
    "iceberg": Kind(
        "The tables of an Iceberg catalog.", ("connection",), ("conn_id", "iceberg_catalog", "namespace")
    ),
    "sql": Kind("The tables and views of a SQL database.", ("connection", "conn_id"), ("namespace",)),
    "s3": Kind("The objects under S3 prefixes.", ("connection", "prefix"), ("conn_id", "region")),
}


@dataclass(frozen=True)
class CrawlSource:
    """`CatalogSyncOperator` documents the fields."""

    kind: str
    conn_id: str | None = None
    connection: str | None = None
    namespace: str | None = None
    connections: tuple[str, ...] = ()
    namespaces: Mapping[str, str] = field(default_factory=dict)
    prefix: tuple[str, ...] = ()
    region: str | None = None
    account_id: str | None = None
    iceberg_connection: str | None = None
    iceberg_catalog: str | None = None

    @classmethod
    def of(cls, kind: str, options: Mapping[str, Any]) -> Self:
        """From a user's values. An empty one, which is what a template renders for nothing, is absent."""
        given = {name: read for name, value in options.items() if value and (read := _read(name, value))}
        check_options(kind, set(given))
        if "connection" in given and given["connection"] == given.get("iceberg_connection"):
            raise LineageError("Iceberg tables need a connection of their own. Give it another name.")
        return cls(kind, **given)


OPTIONS = tuple(option.name for option in fields(CrawlSource) if option.name != "kind")


def check_options(kind: str, given: set[str]) -> None:
    if kind not in KINDS:
        raise LineageError(f"There is no source {kind!r}. Choose from {', '.join(KINDS)}.")
    required, optional = KINDS[kind].required, KINDS[kind].optional
    if missing := [name for name in required if name not in given]:
        raise LineageError(f"The source {kind!r} needs `{missing[0]}`.")
    if unused := sorted(given - {*required, *optional}):
        taken = ", ".join(f"`{name}`" for name in (*required, *optional))
        raise LineageError(f"The source {kind!r} has no use for `{unused[0]}`. It takes {taken}.")


def texts(value: object, name: str) -> tuple[str, ...]:
    """One string, or any collection of them."""
    items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if value and not all(isinstance(item, str) for item in items):
        raise LineageError(f"`{name}` must be a string or a list of strings.")
    return tuple(filter(None, items))


def _read(name: str, value: Any) -> Any:
    if name in {"connections", "prefix"}:
        return texts(value, name)
    if name != "namespaces":
        return str(value).strip()
    with suppress(TypeError, ValueError):
        if all(isinstance(text, str) and text for pair in dict(value).items() for text in pair):
            return dict(value)
    raise LineageError("`namespaces` must map the name of each connection to its namespace.")
