"""Finds the database in which a task's SQL runs, without reaching it."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING

from airflow_lineage_provider import gaps
from airflow_lineage_provider.connections.databases import database_of
from airflow_lineage_provider.connections.tables import ConnectionTables
from airflow_lineage_provider.extraction.lookups import Lookups
from airflow_lineage_provider.extraction.sql_operators import SqlCall
from airflow_lineage_provider.extraction.unknown import is_unknown
from airflow_lineage_provider.model import DatasetId, Gap, StandIn
from airflow_lineage_provider.naming import store_for, store_named
from airflow_lineage_provider.sql import Table
from airflow_lineage_provider.sql.context import SqlContext
from airflow_lineage_provider.validation.rules.empty_values import CONNECTION_PREFIX

if TYPE_CHECKING:
    from airflow_lineage_provider.catalog import Catalog

_ENVIRONMENT = "AIRFLOW_CONN_"


class TaskSqlContexts:
    """The catalog's connections, and then Airflow's: those of `lookups`, or in a run those that it has."""

    def __init__(
        self, catalog: "Catalog | None", lookups: Lookups | None = None, *, asks_airflow: bool = False
    ) -> None:
        self._stored = None
        if catalog:
            from airflow_lineage_provider.catalog.queries.sql_contexts import SqlContexts

            self._stored = SqlContexts(catalog.inventory)
        self._all = self._stored.all if self._stored else []
        self._lookups, self._asks_airflow = lookups, asks_airflow
        self.for_conn_id = cache(self._for_conn_id)
        self._for_store = cache(self._of_store)
        self.conn_ids: Sequence[str] = ()
        """Those of the project's files."""
        self.defined: Mapping[DatasetId, Sequence[str]] = {}
        """The columns of the tables that other tasks create."""

    def for_call(self, call: SqlCall) -> SqlContext | None:
        """The call's arguments must be rendered."""
        if call.store:
            found = self._for_store(call.conn_id, call.store, call.address)
        else:
            found = self.for_conn_id(call.conn_id) if call.conn_id and not is_unknown(call.conn_id) else None
        if not self.defined:
            return found
        store = store_named(call.store or "")
        found = found or SqlContext(None, store.sql_dialect if store else None)
        return self.with_defined(found, call.conn_id)

    def with_defined(self, found: SqlContext, conn_id: str) -> SqlContext:
        return replace(found, find=partial(self._find, found, conn_id))

    def _find(self, sql_context: SqlContext, conn_id: str, name: str) -> Table | None:
        """The catalog may know more columns than a CREATE lists, or be older than it."""
        dataset = sql_context.dataset(name) or DatasetId(f"{CONNECTION_PREFIX}{conn_id}", name)
        stored, columns = sql_context.find(name), self.defined.get(dataset, ())
        return stored if set(columns) <= set(stored.columns if stored else ()) else Table(name, columns)

    def meant_by(self, conn_id: str) -> str | None:
        """For a connection that cannot be had, a known one that is a slip of the hand away."""
        from airflow_lineage_provider.linking.near_misses import is_typo

        known = [name for each, _ in self._all for name in (*each.airflow_conn_ids, each.name)]
        if conn_id in known or not self._lookups or self._lookups.connection(conn_id):
            return None
        known += (name[len(_ENVIRONMENT) :].lower() for name in os.environ if name.startswith(_ENVIRONMENT))
        alike = (name for name in (*known, *self.conn_ids) if is_typo(conn_id, name))
        # `db` and `dw` are two names, where `db` and `bd` are one.
        return next((name for name in alike if len(name) > 3 or set(name) == set(conn_id)), None)

    def in_namespace(self, namespace: str) -> SqlContext | None:
        """It finds the tables of every connection there, and has the defaults that they agree on."""
        found = self._stored and self._stored.in_namespace(namespace)
        return _joined(found) if found else None

    def gap(self, conn_id: str, found: SqlContext | None) -> Gap:
        """Why a table of this connection has no whole name."""
        stand_in = StandIn("connection", conn_id)
        if found and found.namespace:
            message = f"nothing gives the default_database or default_schema of {conn_id!r}"
            fix = "write each table with its schema, or give the connection those defaults in the catalog"
        else:
            message, fix = f"nothing gives the namespace of {conn_id!r}", "add its connection to the catalog"
            if self._lookups and stand_in in self._lookups.stand_ins:
                fix = gaps.how_to_supply(stand_in)
        return gaps.UNRESOLVED_CONNECTION.gap(message, fix=fix)

    def _for_conn_id(self, conn_id: str) -> SqlContext | None:
        stored = self._stored and self._stored.for_conn_id(conn_id)
        if stored and stored.namespace:
            return stored
        own = self._of_airflow(conn_id)
        known = own and self.in_namespace(own.namespace or "")
        return known.within(own.default_database, own.default_schema) if own and known else own

    def _of_store(self, conn_id: str, key: str, address: str | None) -> SqlContext | None:
        """A cloud's login reaches several stores, so the operator's other arguments must choose."""
        if is_unknown(address):
            return None
        store = store_named(key)
        found = [
            (each, conn_id in (connection.name, *connection.airflow_conn_ids))
            for connection, each in self._all
            if store_for(each.namespace or "") is store
            and (not address or address in (each.namespace or "").partition("://")[2].split("."))
        ]
        own = [each for each, is_own in found if is_own]
        if store and len(store.namespace_fields) == bool(address):
            namespace = store.namespace.format(**dict.fromkeys(store.namespace_fields, address))
            anywhere = self.in_namespace(namespace) or SqlContext(namespace, store.sql_dialect)
            login = own[0] if len(own) == 1 else self._of_login(conn_id, namespace)
            database, schema = login.default_database, login.default_schema
            return replace(anywhere, default_database=database, default_schema=schema)
        chosen = own or [each for each, _ in found if address]
        return _joined(chosen) if len({each.namespace for each in chosen}) == 1 else None

    def _of_login(self, conn_id: str, namespace: str) -> SqlContext:
        """A cloud's login need not exist, since the machine has a role of its own. So it gets no stand-in."""
        connection = self._lookups.connection(conn_id) if self._lookups and conn_id else None
        found = connection and database_of(connection)
        return found if found and found.namespace == namespace else SqlContext(None, None)

    def _of_airflow(self, conn_id: str) -> SqlContext | None:
        if self._lookups:
            if (connection := self._lookups.connection(conn_id)) is None:
                self._lookups.stand_in(StandIn("connection", conn_id))
            return connection and database_of(connection)
        # A hook can raise anything. The tables are then reported as unknown.
        with suppress(Exception):
            if self._asks_airflow:
                tables = ConnectionTables(conn_id)
                found = database_of(tables.connection)
                return found or SqlContext(tables.namespace, None, tables.info.database)
        return None


def with_defaults(sql_context: SqlContext, call: SqlCall) -> SqlContext:
    """With the database and the schema that a rendered call names."""
    store = store_for(sql_context.namespace or "")
    spell = str.upper if store and store.upper_case else str
    key, database, schema = store.key if store else "", call.database, call.schema
    if key in ("databricks", "snowflake"):
        schema = call.operator_database or schema or call.hook_schema
    elif key in ("oracle", "postgres", "redshift", "trino"):  # these hooks make no use of a `schema`
        database = call.operator_database or database
    else:
        database = call.operator_database or call.hook_schema or database
    database, schema = (name and spell(name) for name in (database, schema))
    # Where a name has two parts, an operator's database is the first of them.
    if store and max(store.part_counts) == 2:
        schema = schema or database
    return sql_context.within(database, schema)


def _joined(sql_contexts: list[SqlContext]) -> SqlContext:
    databases = {each.default_database for each in sql_contexts}
    schemas = {each.default_schema for each in sql_contexts}
    return replace(
        sql_contexts[0],
        default_database=databases.pop() if len(databases) == 1 else None,
        default_schema=schemas.pop() if len(schemas) == 1 else None,
        find=lambda name: next(filter(None, (each.find(name) for each in sql_contexts)), None),
        definitions=tuple(find for each in sql_contexts for find in each.definitions),
    )
