"""A database in which SQL runs, and the datasets that its tables are."""

from contextlib import suppress
from dataclasses import dataclass

from airflow_lineage_provider import datasets
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import DatasetId, Job
from airflow_lineage_provider.model.tree import dataset_id
from airflow_lineage_provider.naming import store_for
from airflow_lineage_provider.sql.lineage import MAX_SECONDS, sql_lineage
from airflow_lineage_provider.sql.result import FindTable, SqlLineage


@dataclass(frozen=True)
class Warehouse:
    namespace: str | None
    dialect: str | None
    default_database: str | None = None
    default_schema: str | None = None
    find: FindTable = lambda name: None

    def read(self, sql: str | list[str], seconds: float = MAX_SECONDS) -> SqlLineage:
        """Only what is certain, since it will be stored or sent."""
        return sql_lineage(
            sql,
            self.dialect,
            default_database=self.default_database,
            default_schema=self.default_schema,
            schemas=self.find,
            strict=True,
            seconds=seconds,
        )

    def dataset(self, name: str) -> DatasetId | None:
        """The dataset of a table or a file. None if its name lacks a part that only the database knows."""
        if "://" in name:
            with suppress(LineageError, ValueError):
                return dataset_id(datasets.from_uri(name))
            return None
        store = store_for(self.namespace or "")
        if not self.namespace or (store and name.count(".") + 1 < min(store.part_counts)):
            return None
        return DatasetId(self.namespace, name)

    def job(self, name: str, lineage: SqlLineage) -> Job:
        inputs, outputs = (
            tuple(dict.fromkeys(filter(None, map(self.dataset, side))))
            for side in (lineage.inputs, lineage.outputs)
        )
        return Job(name, inputs, outputs, columns=lineage.edges(self.dataset))
