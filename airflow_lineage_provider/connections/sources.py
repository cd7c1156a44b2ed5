"""The sources that can be crawled. Each is a function that gives a crawler its client.

Its arguments after the scope are the source's options, and its docstring is its help. Airflow and an SDK are
imported only when a source is crawled.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from inspect import signature
from typing import TYPE_CHECKING, Any, NamedTuple

from airflow_lineage_provider.crawlers.selection import Selection, chosen
from airflow_lineage_provider.errors import LineageError, needs_extra

if TYPE_CHECKING:  # Every command reads this module for its help.
    from airflow_lineage_provider.crawlers.crawl import Crawl


class Scope(NamedTuple):
    selection: Selection
    declared: Mapping[str, str]
    """The namespaces that the catalog knows, by connection."""


def _acceldata(
    scope: Scope, conn_id: str, connections: Sequence[str] = (), namespaces: Mapping[str, str] = {}
) -> Iterator["Crawl"]:
    """Acceldata ADOC's assemblies and assets."""
    from airflow_lineage_provider.connections.acceldata import adoc_client

    client = adoc_client(conn_id)
    from airflow_lineage_provider.crawlers import acceldata

    assemblies = acceldata.assemblies(client)
    names = chosen(assemblies, connections, namespaces, "ADOC")
    yield from acceldata.crawl(client, [assemblies[name] for name in names], {**scope.declared, **namespaces})


def _atlan(
    scope: Scope, conn_id: str = "", connections: Sequence[str] = (), namespaces: Mapping[str, str] = {}
) -> Iterator["Crawl"]:
    """Atlan's connections and assets."""
    from airflow_lineage_provider.connections.atlan import atlan_client
    from airflow_lineage_provider.crawlers import atlan

    with atlan_client(conn_id) as client:
        names = chosen(client.active_names("Connection"), connections, namespaces, "Atlan")
        yield from atlan.crawl(client, names, {**scope.declared, **namespaces})


def _glue(
    scope: Scope,
    connection: str,
    conn_id: str = "",
    region: str = "",
    account_id: str = "",
    iceberg_connection: str = "",
) -> Iterator["Crawl"]:
    """The tables of an AWS Glue Data Catalog."""
    from airflow_lineage_provider.crawlers import glue

    if connection == iceberg_connection:
        raise LineageError("Iceberg tables need a connection of their own. Give it another name.")
    hook, other = _aws_hook("glue", conn_id, region), iceberg_connection or f"{connection}-iceberg"
    yield from glue.crawl(hook.conn, account_id or hook.account_id, connection, other, scope.selection)


def _iceberg(
    scope: Scope, connection: str, conn_id: str = "", iceberg_catalog: str = "", namespace: str = ""
) -> Iterator["Crawl"]:
    """The tables of an Iceberg catalog."""
    from airflow_lineage_provider.connections.iceberg import open_catalog
    from airflow_lineage_provider.crawlers import iceberg

    catalog, url = open_catalog(conn_id, iceberg_catalog)
    with catalog:
        known = namespace or url or scope.declared.get(connection)
        yield from iceberg.crawl(catalog, connection, known, scope.selection)


def _sql(scope: Scope, connection: str, conn_id: str, namespace: str = "") -> Iterator["Crawl"]:
    """The tables and views of a SQL database."""
    from airflow_lineage_provider.connections.sql import sql_database
    from airflow_lineage_provider.crawlers import sql

    database, emitted = sql_database(conn_id)
    known = namespace or emitted or scope.declared.get(connection)
    yield from sql.crawl(database, connection, known, scope.selection)


def _s3(
    scope: Scope, connection: str, prefix: Sequence[str], conn_id: str = "", region: str = ""
) -> Iterator["Crawl"]:
    """The objects under S3 prefixes."""
    from airflow_lineage_provider.crawlers import s3

    yield from s3.crawl(_aws_hook("s3", conn_id, region).conn, connection, prefix)


def _aws_hook(service: str, conn_id: str, region: str) -> Any:
    with needs_extra("amazon", f"The source {service!r}"):
        from airflow.providers.amazon.aws.hooks.base_aws import AwsBaseHook
    from airflow_lineage_provider.connections.lookup import require_aws_connection

    require_aws_connection(conn_id)
    return AwsBaseHook(aws_conn_id=conn_id or None, region_name=region or None, client_type=service)


SOURCES: dict[str, Callable[..., Iterator["Crawl"]]] = {
    each.__name__.lstrip("_"): each for each in (_acceldata, _atlan, _glue, _iceberg, _sql, _s3)
}


def options_of(source: str) -> dict[str, bool]:
    """Its options, and whether each is required."""
    if source not in SOURCES:
        raise LineageError(f"There is no source {source!r}. Choose from {', '.join(SOURCES)}.")
    _, *options = signature(SOURCES[source]).parameters.values()
    return {each.name: each.default is each.empty for each in options}


def check_options(source: str, given: set[str]) -> None:
    options = options_of(source)
    if missing := [name for name, is_required in options.items() if is_required and name not in given]:
        raise LineageError(f"The source {source!r} needs `{missing[0]}`.")
    if unused := sorted(given - options.keys()):
        taken = ", ".join(f"`{name}`" for name in options)
        raise LineageError(f"The source {source!r} has no use for `{unused[0]}`. It takes {taken}.")


def read_options(source: str, options: Mapping[str, Any]) -> dict[str, Any]:
    """From a user's values. An empty one, which is what a template renders for nothing, is absent."""
    given = {name: read for name, value in options.items() if value and (read := _read(name, value))}
    check_options(source, set(given))
    return given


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
