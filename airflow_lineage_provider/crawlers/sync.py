"""Runs crawls to their end, and only then replaces their connections, in one transaction."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count, islice

from more_itertools import flatten, map_reduce
from msgspec.structs import replace

from airflow_lineage_provider.catalog import Catalog, Inventory, MissingCatalogError
from airflow_lineage_provider.crawlers.crawl import Crawl, CrawledColumn, Entry, Unread, explained
from airflow_lineage_provider.crawlers.selection import Selection
from airflow_lineage_provider.crawlers.spool import Spool
from airflow_lineage_provider.crawlers.views import derive_views
from airflow_lineage_provider.model import Connection
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.sql.definitions import name_parts
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.validation.engine.identity import validate_name

NAMED_REMOVALS = 20
FOUND_NOTHING = (
    "The crawl found nothing. Check what the credentials may read, that a prefix has no wildcard, and that "
    "a pattern fits an asset's whole name, such as 'shop.public.*' for shop.public.orders."
)
_EVERYTHING = Selection()


@dataclass(frozen=True)
class Synced:
    connection: Connection
    assets: int
    added: int
    removed: int
    some_removed: tuple[str, ...]
    warnings: tuple[str, ...]
    columns: int = 0
    views: int = 0
    """Those whose lineage was stored."""


@dataclass(frozen=True)
class SyncResult:
    crawled_at: datetime
    synced: tuple[Synced, ...] = ()
    refused: tuple[tuple[str, int], ...] = ()
    """Connections whose crawl found nothing, with how many assets they have. If any, nothing was written."""


def sync(
    location: str,
    crawls: Iterable[Crawl],
    selection: Selection = _EVERYTHING,
    *,
    force: bool = False,
    progress: Progress = no_progress,
) -> SyncResult:
    """The catalog is opened after the crawl, so a slow one holds no lock and a failed one creates none."""
    # The start, because a table that was made during the crawl may be missing from it.
    started = datetime.now(UTC).replace(microsecond=0)
    with closing(Spool()) as spool:
        with explained("The crawl failed, so the catalog is unchanged"):
            listings = _spooled(crawls, selection, spool, progress)
        gaps = {each.name: derive_views(each, some, spool) for some in listings for each in some}
        with Catalog(location, create=True) as catalog, catalog.transaction():
            if not force and (refused := tuple(_emptied(listings, spool, catalog.inventory))):
                return SyncResult(started, refused=refused)
            declared = {each.name: each for each in catalog.inventory.connections()}
            crawled = [_completed(each, declared.get(each.name), started) for each in flatten(listings)]
            # One empty connection among others is usual, such as a BI tool's in Atlan.
            advice = [] if force or any(spool.count(each.name) for each in crawled) else [FOUND_NOTHING]
            synced = (_write(each, spool, catalog, advice + gaps[each.name]) for each in crawled)
            return SyncResult(started, tuple(synced))


def declared_namespaces(location: str) -> dict[str, str]:
    """By connection. A sync keeps these where its source has none to give, or datasets would be renamed."""
    try:
        with Catalog(location) as catalog:
            return {each.name: each.namespace for each in catalog.inventory.connections() if each.namespace}
    except MissingCatalogError:
        return {}


def _spooled(
    crawls: Iterable[Crawl], selection: Selection, spool: Spool, progress: Progress
) -> list[tuple[Connection, ...]]:
    numbers = count(1)

    def selected(crawl: Crawl) -> Iterator[tuple[str, Entry]]:
        for connection, entry in crawl.entries:
            if isinstance(entry, str) and (seen := next(numbers)) % 500 == 0:
                progress("Assets crawled", seen, None)
            if isinstance(entry, Unread) or (entry if isinstance(entry, str) else entry.asset) in selection:
                yield connection, entry

    listings = []
    for crawl in crawls:
        spool.add(selected(crawl))
        listings.append(crawl.connections)
    return listings


def _emptied(
    listings: list[tuple[Connection, ...]], spool: Spool, inventory: Inventory
) -> Iterator[tuple[str, int]]:
    for connections in listings:
        names = [connection.name for connection in connections]
        if not any(map(spool.count, names)):
            yield from ((name, held) for name in names if (held := inventory.count(name)))


def _completed(connection: Connection, declared: Connection | None, started: datetime) -> Connection:
    """With what the user has declared of it and the source does not say."""
    declared = declared or connection
    return replace(
        connection,
        crawled=True,
        crawled_at=started,
        default_database=connection.default_database or declared.default_database,
        default_schema=connection.default_schema or declared.default_schema,
        airflow_conn_ids=tuple(dict.fromkeys(declared.airflow_conn_ids + connection.airflow_conn_ids)),
    )


def _write(connection: Connection, spool: Spool, catalog: Catalog, warnings: list[str]) -> Synced:
    name, inventory = connection.name, catalog.inventory
    unread = spool.unread.get(name, {})
    if not unread and not any(spool.columns(name)):  # the source has none, so those of a catalog file stay
        spool.add(
            (name, CrawledColumn(asset, column.name, position, column.type))
            for asset, columns in inventory.columns(name)
            for position, column in enumerate(columns)
        )
    gone = (asset for asset in inventory.assets(name) if not spool.has(name, asset))
    some_removed = tuple(islice(gone, NAMED_REMOVALS))
    removed = len(some_removed) + sum(1 for _ in gone)
    kept, assets = inventory.count(name) - removed, spool.count(name)
    defined = map_reduce(
        spool.definitions(name), lambda each: name_parts(each.asset)[-1], lambda each: each.sql
    )
    inventory.replace(connection, spool.names(name), spool.columns(name), defined.items())
    views = catalog.observed.replace_views(name, spool.jobs(name))
    warnings += [f"{what} could not be read. {reason}" for what, reason in unread.items()]
    warnings += _warnings(connection, assets)
    columns = sum(len(each) for _, each in spool.columns(name))
    return Synced(connection, assets, assets - kept, removed, some_removed, tuple(warnings), columns, views)


def _warnings(connection: Connection, assets: int) -> Iterator[str]:
    """What is likely to be wrong, though the sync succeeded."""
    if connection.namespace:
        # A check passes a dataset whose namespace no connection has, so a misspelt one would go unseen.
        for finding in validate_name(redact(connection.namespace), "any", Policy()).of_namespace[:1]:
            yield f"Its {finding.message}. Only datasets with just that namespace link to it: {finding.fix}."
    if connection.type == "s3" or (connection.type == "redshift" and connection.namespace):
        return  # a bucket, or the namespace, is all that a check needs
    if unknown := connection.unknown_properties:
        yield f"The source did not reveal {', '.join(unknown)}. A check reports that as unknown."
    elif assets and not (connection.namespace or connection.properties):
        yield (
            "It has no namespace, so no dataset links to its assets, and its views give no lineage. "
            "Pass the namespace that its datasets have in your events, as with --namespace."
        )
