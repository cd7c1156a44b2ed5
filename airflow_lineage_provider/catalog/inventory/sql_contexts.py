"""The catalog's connections, as places in which SQL runs."""

from functools import cache, partial

from airflow_lineage_provider.catalog.inventory.assets import Mirror
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import Connection
from airflow_lineage_provider.sql import Table
from airflow_lineage_provider.sql.context import Warehouse


class Warehouses:
    """It remembers each table that it has looked up, so use it while the catalog is open and unchanged."""

    def __init__(self, mirror: Mirror) -> None:
        self._mirror = mirror
        self.all = [(each, self.of(each)) for each in mirror.connections()]

    def named(self, name: str) -> Warehouse:
        for connection, warehouse in self.all:
            if connection.name == name:
                return warehouse
        if found := self.for_conn_id(name):
            return found
        known = ", ".join(connection.name for connection, _ in self.all) or "none"
        raise LineageError(f"The catalog has no connection {name!r}. It has: {known}.")

    def for_conn_id(self, conn_id: str) -> Warehouse | None:
        """The one connection that stands for this Airflow connection."""
        found = [each for connection, each in self.all if conn_id in connection.airflow_conn_ids]
        found = found or [each for connection, each in self.all if conn_id == connection.name]
        return found[0] if len(found) == 1 else None

    def in_namespace(self, namespace: str) -> list[Warehouse]:
        return [each for _, each in self.all if each.namespace == namespace]

    def of(self, connection: Connection) -> Warehouse:
        return Warehouse.of(connection, cache(partial(self._find, connection.name)))

    def _find(self, connection: str, name: str) -> Table | None:
        alike = [each for each in self._mirror.ending_with(connection, name) if len(each) == len(name)]
        stored = alike[0] if len(alike) == 1 else name
        for _, columns in self._mirror.columns(connection, [stored]):
            return Table(stored, [column.name for column in columns], [column.type for column in columns])
        return Table(stored) if stored in alike else None
