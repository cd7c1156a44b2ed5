"""Lists the tables, columns and views of an AWS Glue Data Catalog."""

import json
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from airflow_lineage_provider.crawlers.crawl import (
    VIEWS,
    Crawl,
    CrawledColumn,
    Entry,
    View,
    connection_at,
    if_readable,
)
from airflow_lineage_provider.crawlers.selection import Selection


def crawl(
    client: Any, account_id: str, name: str, iceberg_name: str, selection: Selection
) -> Iterator[Crawl]:
    """`client` is boto's. Iceberg tables link only to a connection of their own type, so there are two."""
    namespace = f"arn:{client.meta.partition}:glue:{client.meta.region_name}:{account_id}"
    connections = connection_at(name, "glue", namespace), connection_at(iceberg_name, "iceberg", namespace)
    entries = (
        (iceberg_name if _is_iceberg(table) else name, entry)
        for database, table in _tables(client, account_id, selection)
        for entry in _entries(database, table)
    )
    yield Crawl(connections, entries)


def _tables(client: Any, account_id: str, selection: Selection) -> Iterator[tuple[str, dict[str, Any]]]:
    databases = client.get_paginator("get_databases").paginate(CatalogId=account_id)
    for database in databases.search("DatabaseList[].Name"):
        if not selection.reaches(f"{database}."):
            continue
        # It was dropped during the crawl, or is a link to one that is no longer shared.
        with suppress(client.exceptions.EntityNotFoundException):
            pages = client.get_paginator("get_tables").paginate(CatalogId=account_id, DatabaseName=database)
            yield from ((database, table) for page in pages for table in page["TableList"])


def _entries(database: str, table: dict[str, Any]) -> Iterator[Entry]:
    asset = f"{database}.{table['Name']}"
    yield asset
    columns = (*table.get("StorageDescriptor", {}).get("Columns", ()), *table.get("PartitionKeys", ()))
    # Spark keeps the real columns of a Delta table elsewhere, and gives Glue this one in their place.
    if [(each["Name"], each.get("Type")) for each in columns[:1]] != [("col", "array<string>")]:
        for position, column in enumerate(columns):
            if column.get("Parameters", {}).get("iceberg.field.current") != "false":
                yield CrawledColumn(asset, column["Name"], position, column.get("Type"))
    if table.get("TableType") == "VIRTUAL_VIEW":
        yield from if_readable(VIEWS, _view(asset, database, table))


def _view(asset: str, database: str, table: dict[str, Any]) -> Iterator[View]:
    if encoded := re.fullmatch(r"/\* Presto View: (\S+) \*/", table.get("ViewOriginalText", "").strip()):
        view = json.loads(b64decode(encoded[1]))
        catalog = (view.get("catalog") or "").lower()
        other = catalog if catalog not in ("", "awsdatacatalog", "hive") else None
        yield View(asset, view["originalSql"], other, view.get("schema"), "athena")
    else:
        sql = table.get("ViewExpandedText") or table.get("ViewOriginalText")
        yield View(asset, sql, None, database, "spark")


def _is_iceberg(table: dict[str, Any]) -> bool:
    return bool(table.get("Parameters", {}).get("table_type", "").upper() == "ICEBERG")
