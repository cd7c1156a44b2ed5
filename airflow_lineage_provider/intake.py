"""The one way in. Every job that the catalog stores is redacted here, and its names are normalised."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from msgspec.structs import replace

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import DatasetId, Job
from airflow_lineage_provider.model.tree import dataset_id, get, is_local, list_at
from airflow_lineage_provider.naming import store_for
from airflow_lineage_provider.redaction import redact, redact_job
from airflow_lineage_provider.validation import Policy
from airflow_lineage_provider.validation.engine.identity import validate_name
from airflow_lineage_provider.validation.engine.namespaces import validate_namespace

Alias = tuple[DatasetId, DatasetId]
"""A name, and a better name for the same dataset."""

_PLAIN_TABLE = re.compile(r"[\w-]++(?:\.[\w-]++)*+")
_PLAIN_KEY = re.compile(r"[\w.-]++(?:/[\w.-]++)*+")
# The stores that ignore a name's case as they come. In PostgreSQL, `"Orders"` beside `orders` is too common.
_CASES: dict[str, Callable[[str], str]] = {
    **dict.fromkeys(("snowflake", "oracle", "db2"), str.upper),
    **dict.fromkeys(("athena", "glue", "hive", "trino", "databricks", "unity_catalog"), str.lower),
    **dict.fromkeys(("redshift", "mssql", "synapse", "teradata"), str.lower),
}


class Intake:
    """A job keeps its datasets' names as they were sent, since that is how a backend knows them.

    Aliases lead from those names to the normalised ones, from a folder to its table, and to a name in its
    store's case.
    """

    def __init__(self, policy: Policy | None = None) -> None:
        self._policy = policy or Policy()
        self._plain_names = lru_cache(maxsize=4096)(self._find_plain_names)

    def admit(self, job: Job) -> Job:
        """The job as it may be stored: without credentials, and with each dataset once on a side."""
        job = redact_job(job)
        if len(job.inputs) > 1 or len(job.outputs) > 1:
            inputs, outputs = tuple(dict.fromkeys(job.inputs)), tuple(dict.fromkeys(job.outputs))
            if len(inputs) + len(outputs) < len(job.datasets):
                job = replace(job, inputs=inputs, outputs=outputs)
        return require_storable(job)

    def aliases(self, job: Job) -> list[Alias]:
        datasets = job.datasets
        found = [(sent, name) for sent in datasets if (name := self.normalise(sent)) is not sent]
        if job.dataset_facets:
            found += self._symlinks(job)
        for name in (*datasets, *[better for _, better in found]):
            if (fold := _case_of(name.namespace)) and (folded := fold(name.name)) != name.name:
                found.append((name, DatasetId(name.namespace, folded)))
        return found and [(sent, name) for sent, name in dict.fromkeys(found) if sent != name]

    def normalise(self, dataset: DatasetId, *, is_symlink: bool = False) -> DatasetId:
        """The name that repair gives the dataset."""
        if (plain := self._plain_names(dataset.namespace)) and plain.fullmatch(dataset.name):
            return dataset
        return validate_name(dataset.namespace, dataset.name, self._policy, loose=is_symlink).repaired

    def _symlinks(self, job: Job) -> Iterator[Alias]:
        for said in job.dataset_facets:
            own = self.normalise(dataset_id(said))
            for link in list_at(said, "facets", "symlinks", "identifiers"):
                other, kind = dataset_id(link), str(get(link, "type")).upper()
                if not all(other) or "\0" in str(other) or is_local(other):
                    continue
                if kind == "TABLE":
                    yield own, self.normalise(other, is_symlink=True)
                elif kind == "LOCATION":
                    yield self.normalise(other), own

    def _find_plain_names(self, namespace: str) -> re.Pattern[str] | None:
        """The names that repair would leave alone in this namespace.

        Validating each would double a load's time.
        """
        if (
            validate_namespace(namespace, self._policy) != (namespace, [])
            or validate_name(namespace, "", self._policy).repaired.namespace != namespace
        ):
            return None
        store = store_for(namespace)
        if store is None or store.layout == "table" or (store.layout == "other" and not store.separators):
            return _PLAIN_TABLE
        return _PLAIN_KEY if store.layout == "object" and not self._policy.trim_partitions else None


@lru_cache(maxsize=4096)
def _case_of(namespace: str) -> Callable[[str], str] | None:
    return _CASES.get(store.key) if (store := store_for(namespace)) else None


def require_storable(job: Job) -> Job:
    """PostgreSQL takes no NUL in the names that have columns of their own."""
    names = [job.name, job.dag or ""]
    for dataset in job.inputs + job.outputs:
        names += dataset.namespace, dataset.name
    for edge in job.columns:
        names += edge.source_column, edge.target_column
    if "\0" in "".join(names):
        raise LineageError(f"The job {redact(job.name)[:200]!r} has a NUL character in a name. Remove it.")
    return job
