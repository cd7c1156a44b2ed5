"""Names the tables of a dbt project. A manifest has no host, so its `[[dbt]]` entry says where they are."""

import re
from collections.abc import Iterator
from dataclasses import replace as changed

from msgspec.structs import replace

from airflow_lineage_provider.connections.tables import in_context
from airflow_lineage_provider.dbt.manifest import Manifest, Node
from airflow_lineage_provider.dbt.models import Models, columns_tested
from airflow_lineage_provider.dbt.project import DbtProject
from airflow_lineage_provider.extraction.sql_contexts import TaskSqlContexts
from airflow_lineage_provider.model import DatasetId, Job
from airflow_lineage_provider.naming import store_for, store_named
from airflow_lineage_provider.project_file import DatasetEntry
from airflow_lineage_provider.sql.context import SqlContext
from airflow_lineage_provider.validation.rules.empty_values import CONNECTION_PREFIX

_PLAIN = re.compile(r"[a-z0-9_-]+")
_NAMED = re.compile(r"(?i)\b(from|join)\s+[\w\"`-]+\.")


class Warehouse:
    def __init__(self, project: DbtProject, manifest: Manifest, sql_contexts: TaskSqlContexts) -> None:
        assert project.entry
        self._project, self._manifest, self._sql_contexts = project, manifest, sql_contexts
        self._conn_id, namespace = project.entry.conn_id, project.entry.namespace
        store = store_for(namespace or "") or store_named(manifest.metadata.adapter_type or "")
        if store and not store.namespace_fields:
            self._conn_id, namespace = None, namespace or store.namespace
        conn_id = str(self._conn_id)
        found = sql_contexts.in_namespace(namespace) if namespace else sql_contexts.for_conn_id(conn_id)
        self._namespace = namespace or (found.namespace if found else None)
        self._found = found or SqlContext(namespace, store.sql_dialect if store else None)
        self.gap = None if self._namespace else sql_contexts.gap(conn_id, None)

    def differs_from(self, conn_id: str) -> bool:
        """Whether that connection is known to lead to another server or database."""
        if not self._namespace or conn_id == self._conn_id:
            return False
        databases = {str(each).lower() for each in (None, *self._manifest.databases)}
        if not (other := self._sql_contexts.for_conn_id(conn_id)):
            return False
        return other.namespace != self._namespace or str(other.default_database).lower() not in databases

    def entry(self, node: Node) -> DatasetEntry:
        """Where the connection is not known, SQL tasks name its tables without their database."""
        parts = node.parts[-2:] if not self._namespace and len(self._manifest.databases) == 1 else node.parts
        quoted = (part if _PLAIN.fullmatch(part) or not self._namespace else f'"{part}"' for part in parts)
        namespace = None if self._conn_id else self._namespace
        return DatasetEntry(table=".".join(quoted), conn_id=self._conn_id, namespace=namespace)

    def dataset(self, node: Node) -> DatasetId:
        table = str(self.entry(node).table)
        return in_context(self._found, table) or DatasetId(f"{CONNECTION_PREFIX}{self._conn_id}", table)

    def written_out(self, node: Node) -> list[DatasetId]:
        """The tables that a model names without `ref` or `source`, which only its SQL shows."""
        parts = [node, *self._manifest.inlined(node, with_macros=True)]
        own = (each for each in parts if each is node or not each.is_table)
        if not node.compiled_code or node.language != "sql" or not any(_NAMED.search(e.code) for e in own):
            return []
        listed = {each.table for each in parts if each.is_table}
        read = changed(self._found, default_database=node.database).read(node.compiled_code).inputs
        return list(filter(None, (self._found.dataset(each) for each in read if each.lower() not in listed)))

    def tested(self, test: Node, *, parses: bool) -> Iterator[tuple[Node, tuple[str, ...]]]:
        """Each table that a test reads, with the columns that it needs."""
        sql_context = SqlContext(None, self._found.dialect) if parses else None
        return columns_tested(self._manifest, test, sql_context)

    def jobs(self) -> Iterator[Job]:
        """Raises LineageError."""
        models = Models(self._project, self._manifest, self._found, self.dataset, self._sql_contexts.defined)
        return (replace(job, gaps=(*job.gaps, self.gap)) if self.gap else job for job in models.jobs())
