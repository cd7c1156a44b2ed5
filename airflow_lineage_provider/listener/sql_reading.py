"""Works out the lineage of an event's SQL. Schemas come from the event or the catalog, never from a query."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from airflow_lineage_provider import settings
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.dags.sql_operators import SqlCall, read_call, with_defaults
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.listener.budget import Budget, within
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.model.tree import dataset_id, list_at, text_at
from airflow_lineage_provider.naming import store_for
from airflow_lineage_provider.sql import SqlLineage, Table
from airflow_lineage_provider.sql.dialects import dialect_named
from airflow_lineage_provider.sql.warehouse import Warehouse
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.validation.identity import judge

if TYPE_CHECKING:
    from airflow_lineage_provider.dags.warehouses import TaskWarehouses

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SqlReading:
    warehouse: Warehouse
    lineage: SqlLineage
    types: Mapping[tuple[str, str], str | None]
    """By table and column, where the catalog has them."""

    def dataset(self, name: str) -> DatasetId | None:
        return self.warehouse.dataset(name)

    @property
    def is_whole(self) -> bool:
        """Whether the catalog could add nothing."""
        names = (name for name in (*self.lineage.inputs, *self.lineage.outputs) if "://" not in name)
        return not self.lineage.warnings and all(
            name in self.lineage.schemas and self.dataset(name) for name in names
        )


class EventSqlReader:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._has_catalog_failed = False

    def read(self, call: SqlCall, datasets: Sequence[Any], budget: Budget) -> SqlReading | None:
        """None if nothing says in which database the SQL runs."""
        namespace = call.namespace or _namespace(datasets)
        tables = _tables(each for each in datasets if text_at(each, "namespace") == namespace)
        reading = _read(call, namespace, tables, None, budget.left())
        if (
            (reading and reading.is_whole)
            or self._has_catalog_failed
            or budget.left() <= 0
            or not settings.has_catalog()
        ):
            return reading
        try:
            # Only this thread may ask Airflow for a connection.
            location, seconds = catalog_location(), min(settings.number("record_timeout"), budget.left() / 2)
            return within(seconds, lambda: self._with_catalog(location, call, namespace, tables, seconds))
        except (LineageError, OSError) as error:
            self._has_catalog_failed = True
            log.warning("The task's SQL is read without the catalog's schemas. %s", error)
            return reading

    def _with_catalog(
        self, location: str, call: SqlCall, namespace: str | None, tables: dict[str, Table], seconds: float
    ) -> SqlReading | None:
        from airflow_lineage_provider.catalog import MissingCatalogError
        from airflow_lineage_provider.catalog.file import open_for_reading
        from airflow_lineage_provider.dags.warehouses import TaskWarehouses

        try:
            with open_for_reading(location) as catalog:
                stored = self._stored(TaskWarehouses(catalog), call, namespace)
                return _read(call, namespace, tables, stored, seconds)
        except MissingCatalogError:
            # The first task that is recorded creates it.
            return _read(call, namespace, tables, None, seconds)

    def _stored(self, warehouses: "TaskWarehouses", call: SqlCall, namespace: str | None) -> Warehouse | None:
        own = warehouses.for_call(call)
        if namespace is None:
            return own
        spellings = namespace, judge(namespace, "", self._policy).repaired.namespace
        if own and own.namespace in spellings:
            return own
        return next(filter(None, map(warehouses.in_namespace, spellings)), None)


def _read(
    call: SqlCall, namespace: str | None, tables: dict[str, Table], stored: Warehouse | None, seconds: float
) -> SqlReading | None:
    if not (namespace := namespace or (stored.namespace if stored else None)):
        return None
    known = stored or Warehouse(namespace, _dialect(namespace, call))

    types: dict[tuple[str, str], str | None] = {}

    def find(name: str) -> Table | None:
        if table := tables.get(name) or tables.get(name.lower()) or known.find(name):
            types.update(zip(((table.name, column) for column in table.columns), table.types, strict=False))
        return table

    warehouse = with_defaults(replace(known, namespace=namespace, find=find), call)
    return SqlReading(warehouse, read_call(call, warehouse, seconds=seconds), types)


def _dialect(namespace: str, call: SqlCall) -> str | None:
    if (store := store_for(namespace)) and store.sql_dialect:
        return store.sql_dialect
    try:
        return dialect_named(call.dialect).name
    except LineageError:
        return None


def _namespace(datasets: Sequence[Any]) -> str | None:
    namespaces = {text_at(each, "namespace") for each in datasets}
    speaking = [each for each in namespaces if (store := store_for(each)) and store.sql_dialect]
    return speaking[0] if len(speaking) == 1 else None


def _tables(datasets: Iterable[Any]) -> dict[str, Table]:
    """Those whose columns Airflow asked the database for, by their names and by those in lower case."""
    tables = [
        Table(dataset_id(each).name, [text_at(field, "name") for field in fields])
        for each in datasets
        if (fields := list_at(each, "facets", "schema", "fields"))
    ]
    return {table.name.lower(): table for table in tables} | {table.name: table for table in tables}
