"""Finds the database in which a task's SQL runs, without reaching it."""

from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.warehouses import Warehouses
from airflow_lineage_provider.connections.tables import ConnectionTables, in_warehouse
from airflow_lineage_provider.dags.sql_operators import SqlCall, with_defaults
from airflow_lineage_provider.dags.sql_templates import is_unknown
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.naming import store_for, store_named
from airflow_lineage_provider.sql import Table
from airflow_lineage_provider.sql.warehouse import Warehouse


class TaskWarehouses:
    """The catalog's connections. In a run, `asks_airflow` adds the Airflow connections that it lacks."""

    def __init__(self, catalog: Catalog | None, *, asks_airflow: bool = False) -> None:
        self._stored = catalog and Warehouses(catalog.mirror)
        connections = catalog.mirror.connections() if catalog else []
        self._all = [(each, self._stored.of(each)) for each in connections if self._stored]
        self._asks_airflow = asks_airflow
        self._find = cache(self._found)

    def for_call(self, call: SqlCall) -> Warehouse | None:
        """With the database and the schema that the operator names. Its arguments must be rendered."""
        found = self._find(call.conn_id, call.store, call.address)
        return found and with_defaults(found, call)

    def in_namespace(self, namespace: str) -> Warehouse | None:
        """It finds the tables of every connection there, and has the defaults that they agree on."""
        found = [each for _, each in self._all if each.namespace == namespace]
        return _joined(found) if found else None

    def locate(self, conn_id: str, table: str) -> DatasetId | None:
        """The dataset of a `from_connection` placeholder, if the catalog gives all of its name."""
        warehouse = self._stored and self._stored.for_conn_id(conn_id)
        return in_warehouse(warehouse, table) if warehouse else None

    def _found(self, conn_id: str, store: str | None, address: str | None) -> Warehouse | None:
        if store:
            return self._of_store(conn_id, store, address)
        found = self._stored and self._stored.for_conn_id(conn_id)
        if found and found.namespace:
            return found
        return self._of_airflow(conn_id) if self._asks_airflow else None

    def _of_store(self, conn_id: str, key: str, address: str | None) -> Warehouse | None:
        """A cloud's login reaches several stores, so the operator's other arguments must choose."""
        if is_unknown(address):
            return None
        store = store_named(key)
        found = [
            (connection, each)
            for connection, each in self._all
            if store_for(each.namespace or "") is store
            and (not address or address in (each.namespace or "").partition("://")[2].split("."))
        ]
        own = [
            each for connection, each in found if conn_id in (connection.name, *connection.airflow_conn_ids)
        ]
        if store and len(store.namespace_fields) == bool(address):
            namespace = store.namespace.format(**dict.fromkeys(store.namespace_fields, address))
            anywhere = self.in_namespace(namespace) or Warehouse(namespace, store.sql_dialect)
            default = own[0] if len(own) == 1 else Warehouse(None, None)
            return replace(
                anywhere, default_database=default.default_database, default_schema=default.default_schema
            )
        chosen = own or [each for _, each in found if address]
        return _joined(chosen) if len({each.namespace for each in chosen}) == 1 else None

    def _of_airflow(self, conn_id: str) -> Warehouse | None:
        # A hook can raise anything. The tables are then reported as unknown.
        with suppress(Exception):
            tables = ConnectionTables(conn_id)
            store = store_for(tables.namespace)
            known = self.in_namespace(tables.namespace)
            found = known or Warehouse(tables.namespace, store.sql_dialect if store else None)
            return replace(found, default_database=tables.info.database or found.default_database)
        return None


def _joined(warehouses: list[Warehouse]) -> Warehouse:
    databases, schemas = (
        {getattr(each, field) for each in warehouses} for field in ("default_database", "default_schema")
    )
    return replace(
        warehouses[0],
        default_database=databases.pop() if len(databases) == 1 else None,
        default_schema=schemas.pop() if len(schemas) == 1 else None,
        find=partial(_first, warehouses),
    )


def _first(warehouses: list[Warehouse], name: str) -> Table | None:
    return next(filter(None, (each.find(name) for each in warehouses)), None)
