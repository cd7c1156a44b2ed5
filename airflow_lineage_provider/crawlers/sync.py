"""Runs crawls to their end, and only then replaces their connections, in one transaction."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count, islice

from msgspec.structs import replace

from airflow_lineage_provider.catalog import Catalog, MissingCatalogError
from airflow_lineage_provider.catalog.mirror import Mirror
from airflow_lineage_provider.crawlers.advice import FOUND_NOTHING, connection_warnings
from airflow_lineage_provider.crawlers.crawl import Crawl, explained
from airflow_lineage_provider.crawlers.selection import Selection
from airflow_lineage_provider.crawlers.spool import Spool
from airflow_lineage_provider.model import Connection
from airflow_lineage_provider.progress import Progress, no_progress

NAMED_REMOVALS = 20
_EVERYTHING = Selection()


@dataclass(frozen=True)
class Synced:
    connection: Connection
    assets: int
    added: int
    removed: int
    some_removed: tuple[str, ...]
    warnings: tuple[str, ...]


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
        with Catalog(location, create=True) as catalog, catalog.transaction():
            if not force and (refused := tuple(_emptied(listings, spool, catalog.mirror))):
                return SyncResult(started, refused=refused)
            crawled = [replace(each, crawled=True, crawled_at=started) for some in listings for each in some]
            # One empty connection among others is usual, such as a BI tool's in Atlan.
            warn = not force and not any(spool.count(each.name) for each in crawled)
            return SyncResult(started, tuple(_write(each, spool, catalog.mirror, warn) for each in crawled))


def declared_namespaces(location: str) -> dict[str, str]:
    """By connection. A sync keeps these where its source has none to give, or datasets would be renamed."""
    try:
        with Catalog(location) as catalog:
            return {each.name: each.namespace for each in catalog.mirror.connections() if each.namespace}
    except MissingCatalogError:
        return {}


def _spooled(
    crawls: Iterable[Crawl], selection: Selection, spool: Spool, progress: Progress
) -> list[tuple[Connection, ...]]:
    numbers = count(1)

    def selected(crawl: Crawl) -> Iterator[tuple[str, str]]:
        for connection, name in crawl.assets:
            if (seen := next(numbers)) % 500 == 0:
                progress("Assets crawled", seen, None)
            if name in selection:
                yield connection, name

    listings = []
    for crawl in crawls:
        spool.add(selected(crawl))
        listings.append(crawl.connections)
    return listings


def _emptied(
    listings: list[tuple[Connection, ...]], spool: Spool, mirror: Mirror
) -> Iterator[tuple[str, int]]:
    for connections in listings:
        names = [connection.name for connection in connections]
        if not any(map(spool.count, names)):
            yield from ((name, held) for name in names if (held := mirror.count(name)))


def _write(connection: Connection, spool: Spool, mirror: Mirror, found_nothing: bool) -> Synced:
    name = connection.name
    gone = (asset for asset in mirror.assets(name) if not spool.has(name, asset))
    some_removed = tuple(islice(gone, NAMED_REMOVALS))
    removed = len(some_removed) + sum(1 for _ in gone)
    kept, assets = mirror.count(name) - removed, spool.count(name)
    mirror.replace(connection, spool.names(name))
    warnings = ([FOUND_NOTHING] if found_nothing else []) + list(connection_warnings(connection, assets))
    return Synced(connection, assets, assets - kept, removed, some_removed, tuple(warnings))
