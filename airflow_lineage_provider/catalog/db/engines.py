"""What differs between SQLite and PostgreSQL: connecting, locking and inserting in bulk."""

import fcntl
import math
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from more_itertools import sliced
from sqlalchemy import Table, create_engine
from sqlalchemy.engine import URL, Connection, make_url
from sqlalchemy.exc import ArgumentError, SQLAlchemyError
from sqlalchemy.pool import NullPool

from airflow_lineage_provider.errors import LineageError, needs_extra
from airflow_lineage_provider.model.keys import key
from airflow_lineage_provider.redaction import redact

MEMORY = ":memory:"
WAIT_SECONDS = 3600

# The settings of libpq and ODBC, and a URL whose `//` became `/` on its way through a path.
_CONNECTION_STRING = re.compile(
    r"(?:^|[\s;])(?:host|hostaddr|dbname|service|user|password|server|driver|dsn|data source)\s*+="
    r"|^(?:jdbc|postgres(?:ql)?(?:\+\w+)?):",
    re.IGNORECASE,
)


class Engine(ABC):
    label: str
    """The location without its password."""
    begin_reading: str
    """Starts a transaction that sees one state throughout."""
    begin_writing: str
    """Starts a transaction that waits for the other writers, so that what it reads stays true."""
    insert_into: str
    placeholder: str
    list_tables: str
    collation: str
    """Orders text by its code points, as Python does."""

    def begin_writing_jobs(self, jobs: Iterable[int]) -> str:
        """Starts a transaction that waits at least for the other writers of these jobs."""
        return self.begin_writing

    def is_disturbed(self) -> bool:
        """Whether a writer has changed what is being read without a lock."""
        return False

    @abstractmethod
    def connect(self, create: bool) -> Connection: ...

    def insert(self, connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
        """Insert whole rows, passing over those whose key exists. Many to a statement beats `executemany`."""
        for some in sliced(rows, 500):
            names, values = table.columns.keys(), list(chain.from_iterable(some))
            # Binding None is slow, so the last columns are left out while they hold nothing else.
            while values[-1] is None and values[len(names) - 1 :: len(names)].count(None) == len(some):
                del values[len(names) - 1 :: len(names)]
                names.pop()
            columns = ",".join(f'"{name}"' for name in names)
            marks = ",".join([f"({','.join([self.placeholder] * len(names))})"] * len(some))
            statement = f"{self.insert_into} {table.name} ({columns}) VALUES {marks} ON CONFLICT DO NOTHING"
            connection.exec_driver_sql(statement, tuple(values))

    @abstractmethod
    def try_lock(self, connection: Connection, lock: int) -> AbstractContextManager[bool]:
        """Take a lock that outlasts transactions and ends with the process, if nobody holds it."""


class Sqlite(Engine):
    begin_reading = "BEGIN"
    begin_writing = "BEGIN IMMEDIATE"
    # An error undoes the whole transaction. Without FAIL, SQLite copies each page that a statement touches,
    # so that it could undo the statement alone.
    insert_into = "INSERT OR FAIL INTO"
    placeholder = "?"
    list_tables = "SELECT name FROM sqlite_master"
    collation = "BINARY"

    def __init__(self, path: str, wait: float) -> None:
        if _CONNECTION_STRING.search(path) or redact(path) != path:
            raise LineageError(
                "The catalog's location looks like a connection string. Give a SQLite file, a URL such as "
                "postgresql://user@host/database, or an Airflow connection."
            )
        self.label, self._wait = path, wait
        self._path = None if path == MEMORY else Path(path).expanduser().resolve()
        self._unlocked_at: int | None = None
        """When a file that is read without a lock was last changed."""

    def is_disturbed(self) -> bool:
        return bool(self._path and self._unlocked_at and self._unlocked_at != self._path.stat().st_mtime_ns)

    def connect(self, create: bool) -> Connection:
        if self._path and create:
            self._path.parent.mkdir(parents=True, exist_ok=True)
        elif self._path and not self._path.exists():
            raise missing(self.label)
        return create_engine("sqlite://", creator=self._open, poolclass=NullPool).connect()

    def _open(self) -> Any:
        import sqlite3

        location = self._path.as_uri() if self._path else MEMORY
        if self._path and _is_read_only(self._path) and not Path(f"{self._path}-wal").exists():
            # SQLite would make a log beside it. That fails, or leaves files that no other user can write to.
            location, self._unlocked_at = f"{location}?immutable=1", self._path.stat().st_mtime_ns
        driver = sqlite3.connect(
            location, timeout=self._wait, isolation_level=None, cached_statements=16, uri=True
        )
        driver.execute("PRAGMA cache_size = -64000")
        if self._path and not self._path.stat().st_size:
            driver.execute("PRAGMA page_size = 16384")  # Bulk inserts take a third less time.
            # With a write-ahead log, readers and the writer do not wait for each other. The switch ignores
            # the timeout, but it fails only when another process is making the same one.
            with suppress(sqlite3.OperationalError):
                driver.execute("PRAGMA journal_mode = WAL")
        return driver

    @contextmanager
    def try_lock(self, connection: Connection, lock: int) -> Iterator[bool]:
        if not self._path:
            yield True
            return
        folder = self._path.with_name(f"{self._path.name}-locks")
        folder.mkdir(exist_ok=True)
        with (folder / f"{abs(lock):016x}").open("a") as file:
            taken = False
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                taken = True
            yield taken


class Postgres(Engine):
    begin_reading = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
    begin_writing = f"SELECT pg_advisory_xact_lock({key('the lineage catalog')})"
    insert_into = "INSERT INTO"
    placeholder = "%s"
    list_tables = "SELECT tablename FROM pg_tables WHERE schemaname = ANY (current_schemas(false))"
    collation = "C"

    def __init__(self, url: URL, wait: float) -> None:
        self._wait = wait
        self.label = url.set(query={}).render_as_string(hide_password=True)
        self._url = url if "+" in url.drivername else url.set(drivername="postgresql+psycopg2")

    def begin_writing_jobs(self, jobs: Iterable[int]) -> str:
        # In one order, so that two writers cannot wait for each other.
        locks = ", ".join(f"pg_advisory_xact_lock({job:d})" for job in sorted(jobs))
        return f"SET LOCAL lock_timeout = {math.ceil(self._wait * 1000)}; SELECT {locks}"

    def connect(self, create: bool) -> Connection:
        url = self._url.update_query_dict(
            {"connect_timeout": str(min(30, math.ceil(self._wait))), **self._url.query}
        )
        with needs_extra("postgres", "A PostgreSQL catalog"):
            return create_engine(url, poolclass=NullPool).connect()

    @contextmanager
    def try_lock(self, connection: Connection, lock: int) -> Iterator[bool]:
        with connection.begin():
            taken = bool(connection.exec_driver_sql(f"SELECT pg_try_advisory_lock({lock})").scalar())
        try:
            yield taken
        finally:
            if taken:
                # A broken connection has lost its lock already.
                with suppress(SQLAlchemyError), connection.begin():
                    connection.exec_driver_sql(f"SELECT pg_advisory_unlock({lock})")


class MissingCatalogError(LineageError):
    """There is no catalog at the location, and the caller only reads."""


def _is_read_only(file: Path) -> bool:
    return file.exists() and not (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK))


def is_catalog_file(location: str) -> bool:
    """Whether the location is a YAML or JSON file, which can only be read."""
    path = Path(location).expanduser()
    if "://" in location or not path.is_file():
        return False
    with path.open("rb") as file:
        return not b"SQLite format 3\0".startswith(file.read(16))


def missing(label: str) -> MissingCatalogError:
    return MissingCatalogError(
        f"There is no catalog at {label}. Check the location, or create one with "
        "`airflow-lineage catalog import` or `airflow-lineage catalog sync`."
    )


def engine_for(location: str, wait: float = WAIT_SECONDS) -> Engine:
    """The engine for a SQLite path or a database URL. `wait` is how many seconds it waits for a lock."""
    if not location.strip():
        raise LineageError("The catalog's location is empty. Give a SQLite file or a PostgreSQL URL.")
    if "://" not in location:
        return Sqlite(location, wait)
    try:
        url = make_url(location)
    except (ArgumentError, ValueError):
        url = None
    # An unescaped @ in the password would leave the rest of it in the host, and so in error messages.
    if url is None or ("@" in f"{url.host}{url.database}" and url.get_backend_name() != "sqlite"):
        raise LineageError("The catalog's URL cannot be read. Percent-encode any @ or / in its password.")
    if url.get_backend_name() == "sqlite":
        return Sqlite(url.database or MEMORY, wait)
    if url.get_backend_name() in {"postgres", "postgresql"}:
        return Postgres(url, wait)
    raise LineageError(f"A catalog is a SQLite file or a PostgreSQL database, not {url.get_backend_name()}.")
