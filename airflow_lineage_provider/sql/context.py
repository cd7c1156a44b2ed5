"""A database in which SQL runs, and the datasets that its tables are."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

from airflow_lineage_provider import datasets
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import Connection, DatasetId, Job
from airflow_lineage_provider.model.tree import dataset_id
from airflow_lineage_provider.naming import Quirk, store_for, store_named
from airflow_lineage_provider.sql.definitions import FindDefinitions
from airflow_lineage_provider.sql.lineage import MAX_SECONDS, sql_lineage
from airflow_lineage_provider.sql.result import FindTable, SqlLineage, Table

_GLUE_IN_ATHENA = re.compile(r"^awsdatacatalog\.", re.IGNORECASE)


@dataclass(frozen=True)
class SqlContext:
    namespace: str | None
    dialect: str | None
    default_database: str | None = None
    default_schema: str | None = None
    find: FindTable = lambda name: None
    definitions: tuple[FindDefinitions, ...] = ()

    @classmethod
    def of(cls, connection: Connection, find: FindTable, *definitions: FindDefinitions) -> Self:
        store = store_for(connection.namespace or "") or store_named(connection.type.lower())
        fixed = store.namespace if store and not store.namespace_fields else None
        return cls(
            connection.namespace or fixed,
            store.sql_dialect if store else None,
            connection.default_database or (store.default_catalog if store else None),
            connection.default_schema,
            find,
            definitions,
        )

    def within(self, database: str | None, schema: str | None) -> Self:
        """With those of these defaults that are given."""
        database, schema = database or self.default_database, schema or self.default_schema
        return replace(self, default_database=database, default_schema=schema)

    def read(
        self, sql: str | list[str], seconds: float = MAX_SECONDS, *, into: Table | None = None
    ) -> SqlLineage:
        """Only what is certain, since it will be stored or sent."""
        return sql_lineage(
            sql,
            self.dialect,
            default_database=self.default_database,
            default_schema=self.default_schema,
            schemas=self.find,
            strict=True,
            seconds=seconds,
            into=into,
            definitions=self.definitions,
        )

    def dataset(self, name: str) -> DatasetId | None:
        """The dataset of a table or a file. None if its name lacks a part that only the database knows."""
        if "://" in name:
            with suppress(LineageError, ValueError):
                return dataset_id(datasets.from_uri(name))
            return None
        store = store_for(self.namespace or "")
        if self.namespace and store and Quirk.ARN_NAMESPACE in store.quirks:
            parts = _GLUE_IN_ATHENA.sub("", name).split(".")
            return DatasetId(self.namespace, "/".join(["table", *parts])) if len(parts) == 2 else None
        if not self.namespace or (store and name.count(".") + 1 < min(store.part_counts)):
            return None
        first, dot, rest = name.partition(".")
        if store and store.default_catalog and first == store.default_catalog.lower():
            first = store.default_catalog
        return DatasetId(self.namespace, first + dot + rest)

    def job(self, name: str, lineage: SqlLineage) -> Job:
        sides = lineage.inputs, lineage.outputs
        inputs, outputs = (tuple(dict.fromkeys(filter(None, map(self.dataset, side)))) for side in sides)
        edges = lineage.edges(self.dataset)
        has_gaps = bool(edges) and not lineage.traced.keys() >= set(lineage.outputs)
        return Job(name, inputs, outputs, columns=edges, has_column_gaps=has_gaps)
