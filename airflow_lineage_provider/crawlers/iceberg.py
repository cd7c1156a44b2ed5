"""Lists the tables of an Iceberg catalog, through pyiceberg."""

from collections.abc import Iterator
from contextlib import suppress

from pyiceberg.catalog import Catalog
from pyiceberg.exceptions import BadRequestError
from pyiceberg.typedef import Identifier

from airflow_lineage_provider.crawlers.crawl import (
    Crawl,
    CrawledColumn,
    Entry,
    Unread,
    connection_at,
    if_readable,
)
from airflow_lineage_provider.crawlers.selection import Selection
from airflow_lineage_provider.model import Connection

_FAILURES_IN_A_ROW = 10
"""Columns are in a file of each table's own. With no access to those, every further try only wastes time."""


def crawl(catalog: Catalog, name: str, namespace: str | None, selection: Selection) -> Iterator[Crawl]:
    connection = connection_at(name, "iceberg", namespace)
    if not namespace and (glue := getattr(catalog, "glue", None)):
        connection = Connection(name, "iceberg", properties={"aws.region": glue.meta.region_name})
    yield Crawl.of(connection, _entries(catalog, selection))


def _entries(catalog: Catalog, selection: Selection) -> Iterator[Entry]:
    failures = 0
    for table in _tables(catalog, selection):
        yield (asset := ".".join(table))
        if asset in selection and failures < _FAILURES_IN_A_ROW:
            found = list(if_readable("The columns of some tables", _columns(catalog, table)))
            failures = failures + 1 if found and isinstance(found[-1], Unread) else 0
            yield from found


def _columns(catalog: Catalog, table: Identifier) -> Iterator[CrawledColumn]:
    for position, field in enumerate(catalog.load_table(table).schema().fields):
        yield CrawledColumn(".".join(table), field.name, position, str(field.field_type))


def _tables(catalog: Catalog, selection: Selection) -> Iterator[Identifier]:
    waiting = list(catalog.list_namespaces())
    # A server without nesting may answer with the top level, whatever parent it is asked about.
    seen = set(waiting)
    while waiting:
        parent = waiting.pop()
        if selection.reaches(".".join(parent) + "."):
            yield from catalog.list_tables(parent)
            with suppress(BadRequestError):  # the other answer of a server without nesting
                waiting += (children := set(catalog.list_namespaces(parent)) - seen)
                seen |= children
