"""Atlan's Generic OpenLineage connector wants a hierarchy of jobs, and knows a list of sources."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from airflow_lineage_provider.model import DatasetId, Finding, Json
from airflow_lineage_provider.model.tree import dataset_id, get, table_symlinks, text_at
from airflow_lineage_provider.naming import store_for
from airflow_lineage_provider.naming.names import split_parts, unquote
from airflow_lineage_provider.validation.backends.backend import Backend
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.policy import Policy
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import quoted

_rule = partial(rule, backend="atlan", source="Atlan's page on the event conventions of Generic OpenLineage")
_PARENTS = ("DAG", "APPLICATION", "WORKFLOW")
_DATABASES = ("postgres", "oracle", "mysql", "mssql", "synapse", "teradata")
_WAREHOUSES = ("trino", "redshift", "athena", "snowflake", "bigquery", "hive", "glue")
_STORES = (*_DATABASES, *_WAREHOUSES, "s3", "gcs", "abfss", "kafka", "hdfs", "local_file")

ATLAN_UNLISTED_SOURCE = _rule(
    "atlan-unlisted-source",
    "warning",
    "The store is not among those for which Atlan says that it builds lineage.",
    bad=examples.TOPIC,
    good=examples.POSTGRES,
)
ATLAN_NO_PARENT = _rule(
    "atlan-no-parent",
    "warning",
    "A job is neither a DAG, an application or a workflow, nor the child of one.",
    bad="`jobType` JOB, and no parent facet",
    good="`jobType` APPLICATION",
)


class Atlan(Backend):
    title = "Atlan"

    def name(self, dataset: Any) -> str | None:
        """The qualified name of a table with three parts. Atlan documents no mapping for the rest."""
        own = dataset_id(dataset)
        store, parts = store_for(own.namespace), split_parts(own.name)
        if not store or not _is_listed(own) or store.layout != "table" or len(parts) != 3:
            return None
        return "/".join(["<connection>", *map(unquote, parts)])

    def check_dataset(self, dataset: Any, policy: Policy) -> Iterator[Finding]:
        own = dataset_id(dataset)
        if not any(map(_is_listed, (own, *table_symlinks(dataset)))):
            message = f"namespace {quoted(own.namespace)} is not of a source that Atlan lists for OpenLineage"
            fix = "send this lineage through Atlan's own API"
            yield from policy.finding(ATLAN_UNLISTED_SOURCE, message, fix)

    def check_event(self, event: Json, policy: Policy) -> Iterator[Finding]:
        is_parent = text_at(event, "job", "facets", "jobType", "jobType") in _PARENTS
        if event.get("run") and not is_parent and not get(event, "run", "facets", "parent"):
            message = f"the job {quoted(text_at(event, 'job', 'name'))} has no place in Atlan's hierarchy"
            fix = "give it a parent facet, or a jobType facet of DAG or APPLICATION"
            yield from policy.finding(ATLAN_NO_PARENT, message, fix)


def _is_listed(dataset: DatasetId) -> bool:
    store = store_for(dataset.namespace)
    return store is not None and store.key in _STORES
