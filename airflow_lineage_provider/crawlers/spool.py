"""Holds a crawl on disk until it is complete."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import msgspec

from airflow_lineage_provider.crawlers.crawl import COLUMNS, CrawledColumn, Defined, Entry, Unread, View
from airflow_lineage_provider.model import Column, Job

_TABLES = """
    CREATE TABLE asset (owner, name, PRIMARY KEY (owner, name)) WITHOUT ROWID;
    CREATE TABLE field (owner, asset, name, position, type, PRIMARY KEY (owner, asset, name)) WITHOUT ROWID;
    CREATE TABLE query (owner, asset, sql, database, schema, dialect, PRIMARY KEY (owner, asset));
    CREATE TABLE definition (owner, asset, sql, parent);
    CREATE TABLE job (owner, body);
"""
_INSERTS = {
    str: "INSERT OR IGNORE INTO asset VALUES (?, ?)",
    CrawledColumn: "INSERT OR IGNORE INTO field VALUES (?, ?, ?, ?, ?)",
    View: "INSERT OR IGNORE INTO query VALUES (?, ?, ?, ?, ?, ?)",
    Defined: "INSERT INTO definition VALUES (?, ?, ?, ?)",
}
_OF_AN_ASSET = "EXISTS (SELECT 1 FROM asset a WHERE a.owner = t.owner AND a.name = t.asset)"


class Spool:
    """A temporary SQLite file, which vanishes with the process, even a killed one."""

    def __init__(self) -> None:
        self._file = sqlite3.connect("")
        self._file.executescript(_TABLES)
        self.unread: dict[str, dict[str, str]] = {}
        """By connection, what could not be read and the first reason."""

    def close(self) -> None:
        self._file.close()

    def add(self, entries: Iterable[tuple[str, Entry]]) -> None:
        for connection, entry in entries:
            if isinstance(entry, Unread):
                self.unread.setdefault(connection, {}).setdefault(*entry)
                if entry.what == COLUMNS:
                    self._file.execute("DELETE FROM field WHERE owner = ?", [connection])
            elif isinstance(entry, str):
                self._file.execute(_INSERTS[str], (connection, entry))
            else:
                self._file.execute(_INSERTS[type(entry)], (connection, *entry))

    def names(self, connection: str) -> Iterator[str]:
        return self._values("SELECT name FROM asset WHERE owner = ?", connection)

    def count(self, connection: str) -> int:
        return int(next(self._values("SELECT count(*) FROM asset WHERE owner = ?", connection)))

    def has(self, connection: str, name: str) -> bool:
        return any(self._values("SELECT 1 FROM asset WHERE owner = ? AND name = ?", connection, name))

    def alike(self, connection: str, name: str) -> list[str]:
        """The asset of this name, or else those that differ from it only in case."""
        if self.has(connection, name):
            return [name]
        self._file.execute("CREATE INDEX IF NOT EXISTS caseless ON asset (owner, name COLLATE NOCASE)")
        query = "SELECT name FROM asset INDEXED BY caseless WHERE owner = ? AND name = ? COLLATE NOCASE"
        return list(self._values(query, connection, name))

    def columns(self, connection: str, asset: str | None = None) -> Iterator[tuple[str, list[Column]]]:
        """Of one asset or of all, where their order is known."""
        query = (
            f"SELECT asset, name, position, type FROM field t WHERE owner = :owner AND {_OF_AN_ASSET} "
            f"{'AND asset = :asset' if asset else ''} ORDER BY asset, position"
        )
        rows = self._file.execute(query, {"owner": connection, "asset": asset})
        for name, group in groupby(map(CrawledColumn._make, rows), lambda column: column.asset):
            columns = list(group)
            if len({column.position for column in columns} - {None}) == len(columns):
                yield name, [Column(column.name, column.type) for column in columns]

    def views(self, connection: str) -> Iterator[View]:
        query = f"SELECT * FROM query t WHERE owner = ? AND {_OF_AN_ASSET} ORDER BY asset"
        return (View(*view) for _, *view in self._file.execute(query, [connection]))

    def definitions(self, connection: str) -> Iterator[Defined]:
        query = "SELECT asset, sql, parent FROM definition WHERE owner = ?"
        return map(Defined._make, self._file.execute(query, [connection]))

    def add_job(self, connection: str, job: Job) -> None:
        self._file.execute("INSERT INTO job VALUES (?, ?)", [connection, msgspec.json.encode(job)])

    def jobs(self, connection: str) -> Iterator[Job]:
        bodies = self._values("SELECT body FROM job WHERE owner = ?", connection)
        return (msgspec.json.decode(body, type=Job) for body in bodies)

    def _values(self, query: str, *parameters: str) -> Iterator[Any]:
        return (value for (value,) in self._file.execute(query, parameters))
