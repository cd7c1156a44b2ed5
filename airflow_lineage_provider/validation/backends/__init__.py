"""What each backend does beyond the spec: what it refuses, drops and merges, and how it names a dataset."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Any, cast

from airflow_lineage_provider.jinja import has_jinja
from airflow_lineage_provider.model import DatasetId, Finding, Json
from airflow_lineage_provider.model.json import dataset_json
from airflow_lineage_provider.model.tree import dataset_id, table_symlinks
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.validation.backends.backend import Backend
from airflow_lineage_provider.validation.engine.policy import Policy
from airflow_lineage_provider.validation.engine.steps import quoted, shown
from airflow_lineage_provider.validation.rules.empty_values import CONNECTION_PREFIX

_CLASSES = {name.lower(): name for name in ("Marquez", "DataHub", "OpenMetadata", "Atlan", "Acceldata")}


def backend_of(policy: Policy) -> Backend | None:
    return _backend(policy.backend) if policy.backend else None


@cache
def _backend(name: str) -> Backend:
    """It is imported only when chosen, since every task pays for imports."""
    return cast(Backend, getattr(import_module(f"{__name__}.{name}"), _CLASSES[name])())


def is_final(dataset: Any) -> bool:
    """Whether its names are those that a backend will get, with nothing missing or still to be filled in."""
    own = dataset_id(dataset)
    texts = [text for name in (own, *table_symlinks(dataset)) for text in name]
    return all(texts) and not own.namespace.startswith(CONNECTION_PREFIX) and not any(map(has_jinja, texts))


def backend_name(dataset: Any, policy: Policy) -> str | None:
    """The name or URN under which the policy's backend shows a dataset, if it does and that is known."""
    backend = backend_of(policy)
    name = backend.name(dataset) if backend and is_final(dataset) else None
    return name and redact(name)


def backend_findings(dataset: Any, policy: Policy) -> Iterable[Finding]:
    backend = backend_of(policy)
    return backend.check_dataset(dataset, policy) if backend and is_final(dataset) else ()


def findings_to_send(
    dataset: DatasetId, columns: Iterable[str], policy: Policy, facets: Json | None = None
) -> Iterable[Finding]:
    """The backend's findings of a dataset that the loader or the receiver is to send."""
    schema = {"fields": [{"name": column, "type": "unknown"} for column in columns]}
    return backend_findings(dataset_json(dataset) | {"facets": {**(facets or {}), "schema": schema}}, policy)


def confused_datasets(datasets: Iterable[Any], policy: Policy) -> dict[DatasetId, Finding]:
    """A finding for each dataset that the backend takes for two, or for another among the rest."""
    if (backend := backend_of(policy)) is None:
        return {}
    final = list(filter(is_final, datasets))
    return dict(backend.check_doubles(final, policy)) | _merged(final, backend, policy)


def _merged(datasets: list[Any], backend: Backend, policy: Policy) -> dict[DatasetId, Finding]:
    if backend.merges is None:
        return {}
    tables: defaultdict[str, dict[DatasetId, DatasetId]] = defaultdict(dict)
    for dataset in datasets:
        if key := backend.merge_key(dataset):
            own = dataset_id(dataset)
            # A folder and the table that its symlink names are meant to merge.
            tables[key][own] = next(iter(table_symlinks(dataset)), own)
    found = {}
    for key, group in tables.items():
        one_of_each = {table: own for own, table in group.items()}
        for own, table in group.items():
            if other := next((each for its, each in one_of_each.items() if its != table), None):
                message = (
                    f"{backend.title} takes {shown(own)} and {shown(other)} for one dataset, {quoted(key)}"
                )
                for finding in policy.finding(backend.merges, message, backend.merge_advice):
                    found[own] = finding
    return found
