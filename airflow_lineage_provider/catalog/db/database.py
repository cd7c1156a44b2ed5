"""One connection to a catalog's database: its transactions, locks and format version."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from operator import itemgetter
from typing import Any, TypeVar

import msgspec
from more_itertools import constrained_batches
from sqlalchemy import Table, func, literal
from sqlalchemy.exc import SQLAlchemyError
from sqlalchemy.sql.expression import ColumnClause

from airflow_lineage_provider.catalog.db import tables
from airflow_lineage_provider.catalog.db.engines import WAIT_SECONDS, engine_for, missing
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import keys

log = logging.getLogger(__name__)

BATCH = 2000
"""How many records one round of look-ups and inserts takes."""
PAGE_CHARACTERS = 8_000_000
"""How much stored text a reader or a writer holds at once. A larger record goes alone."""

T = TypeVar("T")

_encode = msgspec.json.Encoder().encode


def to_json(value: object) -> str:
    return _encode(value).decode()


def length_of(*columns: Any) -> Any:
    """The characters that these columns of a row hold together."""
    return sum((func.coalesce(func.length(column), 0) for column in columns), literal(0))


def longest_of(count: int) -> int:
    """So many texts of this length fit in a page."""
    return PAGE_CHARACTERS // count


def by_length(
    items: Iterable[T], length: Callable[[T], int], count: int | None = None
) -> Iterator[Sequence[T]]:
    """The items in runs of at most `PAGE_CHARACTERS`, and at most `count` to a run."""
    return constrained_batches(items, PAGE_CHARACTERS, count, length, strict=False)


class _Inlined(ColumnClause):  # type: ignore[type-arg]
    inherit_cache = False  # each one differs, so SQLAlchemy's cache of statements would only fill with them


def among(column: Any, numbers: Iterable[int]) -> Any:
    """`column IN (numbers)`.

    Integers are safe to inline, which is faster than binding them and has no limit.
    """
    listed = ",".join(map(int.__repr__, numbers)) or "NULL"
    return column.op("IN", is_comparison=True)(_Inlined(f"({listed})", is_literal=True))


class Database:
    """Not for use by two threads at once."""

    def __init__(self, location: str, create: bool, wait: float = WAIT_SECONDS) -> None:
        self._engine = engine_for(location, wait)
        self.label = self._engine.label
        self.writes = 0
        """Grows with each statement that may have changed a row."""
        with self._explained():
            self._connection = self._engine.connect(create)

    def close(self) -> None:
        self._connection.close()

    def reading(self) -> AbstractContextManager[None]:
        """A transaction that sees one state. Inside another transaction, it joins that one."""
        return self._transaction(self._engine.begin_reading)

    def writing(self) -> AbstractContextManager[None]:
        """A transaction that has the catalog to itself. Inside another transaction, it joins that one."""
        return self._transaction(self._engine.begin_writing)

    def writing_jobs(self, jobs: Iterable[int]) -> AbstractContextManager[None]:
        """A transaction for the rows of these observed jobs alone. On PostgreSQL it waits for no load."""
        return self._transaction(self._engine.begin_writing_jobs(jobs))

    def rows(self, query: Any, **parameters: object) -> Sequence[Any]:
        with self.reading():
            return self._connection.execute(query, parameters).fetchall()

    def values(self, query: Any, **parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(query, **parameters)]

    def pages(self, query: Any, order: Any, size: int = 5000) -> Iterator[Sequence[Any]]:
        """The rows of a large query, whose first column is the unique one that it is ordered by."""
        query = query.order_by(order).limit(size)
        page = self.rows(query)
        while page:
            yield page
            page = self.rows(query.where(order > page[-1][0])) if len(page) == size else ()

    def bounded_pages(
        self, query: Any, order: Any, length: Any, size: int = BATCH
    ) -> Iterator[Sequence[Any]]:
        """Like `pages`, for rows that may be large. `length` is the `length_of` their long columns."""
        for lengths in self.pages(query.with_only_columns(order, length), order, size):
            for some in by_length(lengths, itemgetter(1)):
                yield self.rows(query.where(order.between(some[0][0], some[-1][0])).order_by(order))

    def short_pages_first(self, query: Any, order: Any, length: Any, size: int) -> Iterator[Sequence[Any]]:
        """Like `bounded_pages` in another order, which spares the usual rows a query for their lengths."""
        is_short = length <= longest_of(size)
        yield from self.pages(query.where(is_short), order, size)
        yield from self.bounded_pages(query.where(~is_short), order, length, size)

    def sorted_keys(self, query: Any, *by: Any) -> Iterator[list[int]]:
        """Pages of the keys that a query of `(key, length)` gives, in the order of these text columns.

        The database does the sorting, so memory does not grow with the rows.
        """
        query = query.order_by(*(column.collate(self._engine.collation) for column in by))
        query = query.execution_options(stream_results=True)
        # A result of SQLAlchemy 1.4 is no context manager.
        with self.reading(), closing(self._connection.execute(query)) as found:
            for some in by_length(found, itemgetter(1), 500):
                yield [key for key, _ in some]

    def execute(self, statement: Any) -> int:
        """Run a statement that writes, and return the number of rows that it touched."""
        with self.writing():
            touched: int = self._connection.execute(statement).rowcount
        self.writes += touched
        return touched

    def insert(self, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        """Insert whole rows in bulk, passing over those whose key exists."""
        if rows:
            self.writes += 1
            with self.writing():
                self._engine.insert(self._connection, table, rows)

    def update(self, table: Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
        """Set these columns in bulk. Each row has their values, and then the `id`."""
        if rows:
            mark = self._engine.placeholder
            settings = ", ".join(f"{column} = {mark}" for column in columns)
            with self.writing():
                self._connection.exec_driver_sql(
                    f"UPDATE {table.name} SET {settings} WHERE id = {mark}", list(rows)
                )

    def delete(self, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        """Delete rows by their whole primary key."""
        if rows:
            self.writes += 1
            matches = " AND ".join(
                f"{column.name} = {self._engine.placeholder}" for column in table.primary_key
            )
            with self.writing():
                self._connection.exec_driver_sql(f"DELETE FROM {table.name} WHERE {matches}", list(rows))

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Wait until no other process holds the name, and hold it across transactions."""
        deadline, announced = time.monotonic() + WAIT_SECONDS, False
        while time.monotonic() < deadline:
            with self._explained(), self._engine.try_lock(self._connection, keys.key(name)) as taken:
                if taken:
                    yield
                    return
            if not announced:
                log.info("Waiting for another run of %r to finish.", name)
                announced = True
            time.sleep(0.2)
        raise LineageError(
            f"Another run of {name!r} is still going after {WAIT_SECONDS // 60} minutes. "
            "Try again when it has ended."
        )

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        if self._connection.in_transaction():
            yield
            return
        with self._explained(), self._connection.begin():
            self._connection.exec_driver_sql(begin)
            yield
        if self._engine.is_disturbed():
            raise LineageError(f"The read-only catalog at {self.label} changed while it was read. Try again.")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except SQLAlchemyError as error:
            # The driver's own message, without the statement and its parameters.
            reason = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
            if reason == "file is not a database":
                reason += ". If it is a catalog file, store it with `airflow-lineage catalog import` first."
            raise LineageError(f"The catalog at {self.label} cannot be used: {reason}") from None

    def is_current(self) -> bool:
        with self.reading():
            return self._revision() == tables.REVISION

    def migrate(self, create: bool, on_upgrade: Callable[[str], None], *, keep: bool = True) -> None:
        """Bring the tables up to date.

        `on_upgrade` runs in the same transaction, and is given the older format if there was one.
        Without `keep`, that transaction lasts until `close`, which undoes it.
        """
        with self.reading():
            revision = self._revision()
        if revision == tables.REVISION:
            return
        if revision is None and not create:
            raise missing(self.label)

        if not keep:
            with self._explained():
                self._connection.begin()
                self._connection.exec_driver_sql(self._engine.begin_writing)
        with self.writing():
            revision = self._revision()
            if revision is None:
                self._create()
            elif revision != tables.REVISION:
                from airflow_lineage_provider.catalog.db.migrations import upgrade

                upgrade(self._connection, revision)
                on_upgrade(revision)

    def _create(self) -> None:
        """The tables as the migrations would leave them, without the time that importing Alembic takes."""
        tables.metadata.create_all(self._connection, checkfirst=False)
        name, run = tables.VERSION_TABLE, self._connection.exec_driver_sql
        run(f"CREATE TABLE {name} (version_num VARCHAR(32) NOT NULL PRIMARY KEY)")
        run(f"INSERT INTO {name} VALUES ('{tables.REVISION}')")

    def _revision(self) -> str | None:
        names = set(self._connection.exec_driver_sql(self._engine.list_tables).scalars())
        if {"dag_run", "task_instance"} <= names:
            raise LineageError(f"{self.label} is Airflow's own database. Give the catalog one to itself.")
        if tables.VERSION_TABLE not in names:
            return None
        return self._connection.exec_driver_sql(f"SELECT version_num FROM {tables.VERSION_TABLE}").scalar()
