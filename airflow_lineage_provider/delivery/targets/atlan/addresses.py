"""Finds a dataset's address in Atlan, through the catalog's connections."""

from collections.abc import Iterable
from functools import cache

from airflow_lineage_provider.delivery.targets.atlan.assets import Address
from airflow_lineage_provider.delivery.targets.atlan.client import AtlanClient, can_be_read
from airflow_lineage_provider.model import Connection, DatasetId, DatasetRecord
from airflow_lineage_provider.naming import object_name, parse_glue_name, store_for
from airflow_lineage_provider.naming.endpoints import ATLAN_CONNECTION
from airflow_lineage_provider.naming.names import is_quoted, name_part, split_parts


class NoAddressError(Exception):
    """The message says how to give the dataset one."""


class Addresses:
    def __init__(self, client: AtlanClient, connections: Iterable[Connection]) -> None:
        self._client = client
        self._connections = {each.name: each for each in connections if ATLAN_CONNECTION.fullmatch(each.name)}
        self.has_connection = cache(self._has_connection)
        self._holder, self._only_database = cache(self._find_holder), cache(self._find_only_database)

    def of(self, record: DatasetRecord) -> Address:
        namespace, name = record.id
        connection = self._connections.get(record.connection or "") or self._holder(namespace)
        if not self.has_connection(connection.name):
            raise NoAddressError(
                f"{record.id} belongs to {connection.name!r}, but Atlan has no such connection, or the API "
                "key cannot see it."
            )
        if namespace.startswith("s3://"):
            bucket, key = Address("S3Bucket", connection.name, namespace[5:]), object_name(name)
            address = bucket if key == "/" else bucket.child("S3Object", key)
        elif connection.type == "kafka":
            address = Address("KafkaTopic", connection.name, name)
        else:
            address = self._table(connection, record.id)
        if not all(map(can_be_read, address.qualified_names)):
            raise NoAddressError(f"The name {name[:80]!r}... is too long for a request to Atlan.")
        return address

    def find(self, record: DatasetRecord) -> Address | None:
        try:
            return self.of(record)
        except NoAddressError:
            return None

    def has_moved(self, before: DatasetRecord, after: DatasetRecord) -> bool:
        """Whether a dataset's later record puts it in another of Atlan's connections."""
        if before.connection == after.connection or not (address := self.find(after)):
            return False
        # The catalog may have forgotten the old connection.
        if ATLAN_CONNECTION.fullmatch(before.connection or ""):
            return before.connection != address.connection
        return self.find(before) != address

    def is_mapped(self, record: DatasetRecord) -> bool:
        """Whether the catalog puts it in an Atlan connection. This asks Atlan nothing."""
        return record.connection in self._connections or bool(self._holders(record.id.namespace))

    def _holders(self, namespace: str) -> list[Connection]:
        known = self._connections.values()
        buckets = [each for each in known if each.type == "s3" and not each.namespace]
        declared = [each for each in known if each.namespace == namespace]
        return declared or (buckets if namespace.startswith("s3://") else [])

    def _has_connection(self, name: str) -> bool:
        found = self._client.named([name]) if ATLAN_CONNECTION.fullmatch(name) and can_be_read(name) else ()
        return any(each.type_name == "Connection" and each.is_active for each in found)

    def _find_holder(self, namespace: str) -> Connection:
        holders = self._holders(namespace)
        if len(holders) > 1:
            holders = [each for each in holders if self.has_connection(each.name)] or holders[:1]
        if len(holders) == 1:
            return holders[0]
        if holders:
            raise NoAddressError(
                f"{namespace} may belong to {' or '.join(each.name for each in holders)}. Name one in the "
                "row's SOURCE_CONN or TARGET_CONN, or map the namespace to only one."
            )
        raise NoAddressError(
            f"{namespace} belongs to no Atlan connection. Map it with:  airflow-lineage catalog sync atlan "
            f"--conn-id ID --namespace default/CONNECTOR/NUMBER={namespace}"
        )

    def _table(self, connection: Connection, dataset: DatasetId) -> Address:
        store = store_for(dataset.namespace)
        if store and store.holds_files:
            raise NoAddressError(f"{dataset} is a file outside S3, which cannot be written to Atlan.")
        in_glue = parse_glue_name(dataset.name) if dataset.namespace.startswith("arn:") else None
        parts = [_bare(part) for part in in_glue or split_parts(dataset.name)]
        if len(parts) == 1:
            parts.insert(0, connection.default_schema or "")
        if len(parts) == 2:
            parts.insert(0, connection.default_database or self._only_database(connection.name))
        database, schema, table = *parts[:2], ".".join(parts[2:])
        if not (database and schema and table):
            lacking = "default_database" if schema else "default_schema"
            raise NoAddressError(
                f"Atlan names a table by database, schema and table, and {dataset} lacks one. In a catalog "
                f"file, give the connection {connection.name!r} a {lacking}."
            )
        if "/" in database + schema:
            raise NoAddressError(f"{dataset} has a slash in its database or schema, which Atlan cannot name.")
        return Address("Database", connection.name, database).child("Schema", schema).child("Table", table)

    def _find_only_database(self, connection: str) -> str:
        """Atlan puts a database above the two parts of a store such as MySQL or Glue."""
        found = self._client.active_names("Database", connection)
        return found[0].removeprefix(f"{connection}/") if len(found) == 1 else ""


def column_address(table: Address | None, dataset: DatasetId, column: str) -> Address | None:
    """It is created in its store's case, and also found as it is written. Only a table has columns."""
    if not table or table.type_name != "Table":
        return None
    store = store_for(dataset.namespace)
    name = _bare(name_part(store, column) if store else column)
    address = table.child("Column", name, None if name == _bare(column) else _bare(column))
    return address if all(map(can_be_read, address.qualified_names)) else None


def _bare(part: str) -> str:
    return part[1:-1] if is_quoted(part) else part
