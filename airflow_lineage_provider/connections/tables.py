"""Names the tables of an Airflow connection as its SQL operator reports them."""

from collections.abc import Callable
from functools import cached_property
from typing import Any
from urllib.parse import quote

from airflow_lineage_provider import datasets
from airflow_lineage_provider.connections.lookup import get_connection
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.naming import Quirk, store_for
from airflow_lineage_provider.naming.names import completed, is_quoted, split_parts, unquote
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.sql.context import SqlContext

# Their host is the path of a file.
_EMBEDDED = ("duckdb", "sqlite")


class ConnectionTables:
    """What one Airflow connection points at. It is looked up once, however many tables are located."""

    def __init__(self, conn_id: str, wait: Callable[[Callable[[], Any]], Any] = lambda work: work()) -> None:
        """`wait` runs whatever may reach a server, and raises if that takes too long."""
        self._conn_id, self._wait = conn_id, wait
        self._password = ""
        self._failures: dict[str, Exception] = {}

    def locate(self, table: str) -> DatasetId:
        """The table's namespace and name. Raises LineageError if the connection does not give them."""
        try:
            return self._from_address(table) if self.info is None else self._from_hook(table)
        except LineageError:
            raise
        except Exception as error:  # noqa: BLE001 - a hook or a driver can raise anything
            reason = f"{type(error).__name__}: {error}".partition("\n")[0]
            reason = redact(reason.replace(self._password, "***") if self._password else reason)
            raise LineageError(f"Connection {self._conn_id!r} cannot be used ({reason}).") from None

    def _from_hook(self, table: str) -> DatasetId:
        info = self.info
        parts = _as_reported([part.strip() for part in split_parts(table)], info.scheme)
        schema = self._default_schema if len(parts) == 1 else None
        name = ".".join(filter(None, completed(parts, info.database, schema)))
        return DatasetId(self.namespace, name.upper() if info.is_uppercase_names else name)

    def _from_address(self, table: str) -> DatasetId:
        """With no SQL operator to agree with, the naming table reads the connection's address."""
        connection = self.connection
        if not connection.host or connection.conn_type in _EMBEDDED:
            raise LineageError(
                f"Connection {self._conn_id!r}, of type {connection.conn_type!r}, "
                "has neither a server nor a hook that names a database."
            )
        port = f":{connection.port}" if connection.port else ""
        address = f"{connection.conn_type}://{connection.host}{port}/{quote(connection.schema or '')}"
        # A JDBC connection keeps its whole URL in the host.
        dataset = datasets.from_uri(connection.host if "://" in connection.host else address, table=table)
        return DatasetId(dataset.namespace, dataset.name)

    @cached_property
    def connection(self) -> Any:
        connection = get_connection(self._conn_id)
        self._password = connection.password or ""
        return connection

    @cached_property
    def hook(self) -> Any:
        """The hook as SQLExecuteQueryOperator makes it. None if no installed provider has one."""
        connection = self.connection
        try:
            # The operator passes the extras too, since some, such as `aws_conn_id`, are a hook's arguments.
            return connection.get_hook(hook_params=connection.extra_dejson)
        except TypeError:
            return connection.get_hook()
        except Exception as error:
            if "Unknown hook type" in str(error):
                return None
            raise

    @cached_property
    def info(self) -> Any:
        connection = self.connection

        def describe() -> Any:
            method = getattr(self.hook, "get_openlineage_database_info", None)
            if method:
                # This may run in a thread that is left behind, and such a one must not be talking to Airflow.
                ask = self.hook.get_connection
                self.hook.get_connection = lambda name: connection if name == self._conn_id else ask(name)
            return method and method(connection)

        return self._ask("info", describe)

    @property
    def namespace(self) -> str:
        info = self.info
        return f"{info.scheme}://{info.authority}" if info.authority else str(info.scheme)

    @cached_property
    def _default_schema(self) -> str | None:
        """Some hooks ask the database."""
        # The hook's own method reports each statement, and this one would be emitted as a query of the task.
        self.hook._run_command = lambda cursor, statement, *_, **__: cursor.execute(statement)
        schema: str | None = self._ask("schema", self.hook.get_openlineage_default_schema)
        # Where a database is all the schema there is, as in MySQL, the hook reports neither.
        return schema or (None if self.info.database else self.connection.schema)

    def _ask(self, question: str, work: Callable[[], Any]) -> Any:
        """A server that is down is asked once, since each attempt delays the task."""
        if question not in self._failures:
            try:
                return self._wait(work)
            except Exception as error:  # noqa: BLE001 - it is raised below
                self._failures[question] = error
        raise self._failures[question]


def in_context(sql_context: SqlContext, table: str) -> DatasetId | None:
    """The name that `locate` will give, from what the catalog knows. None if that leaves out a part."""
    namespace = sql_context.namespace or ""
    store = store_for(namespace)
    parts = _as_reported([part.strip() for part in split_parts(table)], namespace)
    depth = 2 if store and max(store.part_counts) == 2 else 3
    parts = completed(parts, sql_context.default_database, sql_context.default_schema, depth)
    if not namespace or not all(parts):
        return None
    name = ".".join(parts)
    return DatasetId(namespace, name.upper() if store and store.upper_case else name)


def _as_reported(parts: list[str], scheme: str) -> list[str]:
    """The operator reports the stored name if it finds the table as written, and else the name as written."""
    store = store_for(scheme)
    folds = store is not None and Quirk.FOLDS_TO_LOWER_CASE in store.quirks
    is_found = folds and (is_quoted(parts[-1]) or parts[-1] == parts[-1].lower())
    return [part.lower() if is_found and not is_quoted(part) else unquote(part) for part in parts]
