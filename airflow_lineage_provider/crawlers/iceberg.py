"""Lists the tables of an Iceberg catalog, through pyiceberg."""

from collections.abc import Iterator

from pyiceberg.catalog import Catalog
from pyiceberg.exceptions import BadRequestError
from pyiceberg.typedef import Identifier

from airflow_lineage_provider.crawlers.crawl import Crawl, connection_at
from airflow_lineage_provider.crawlers.selection import Selection
from airflow_lineage_provider.model import Connection


def crawl(catalog: Catalog, name: str, namespace: str | None, selection: Selection) -> Iterator[Crawl]:
    connection = connection_at(name, "iceberg", namespace)
    if not namespace and (glue := getattr(catalog, "glue", None)):
        connection = Connection(name, "iceberg", properties={"aws.region": glue.meta.region_name})
    yield Crawl.of(connection, _tables(catalog, selection))


def _tables(catalog: Catalog, selection: Selection) -> Iterator[str]:
    waiting = list(catalog.list_namespaces())
    # A server without nesting may answer with the top level, whatever parent it is asked about.
    seen = set(waiting)
    while waiting:
        parent = waiting.pop()
        if selection.reaches(".".join(parent) + "."):
            yield from map(".".join, catalog.list_tables(parent))
            waiting += (children := set(_children(catalog, parent)) - seen)
            seen |= children


def _children(catalog: Catalog, parent: Identifier) -> list[Identifier]:
    try:
        return catalog.list_namespaces(parent)
    except BadRequestError:  # the other answer of a server without nesting
        return []
