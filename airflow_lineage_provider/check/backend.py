"""How the chosen backend will show the datasets of a check."""

from collections.abc import Iterable
from typing import NamedTuple

from airflow_lineage_provider.model import Json
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.validation import Policy, backend_name


class Appearance(NamedTuple):
    namespace: str
    name: str
    appears_as: str | None
    """None if the backend drops the dataset, or does not document its name."""


class BackendView(NamedTuple):
    name: str
    datasets: list[Appearance]


def backend_view(datasets: Iterable[Json], policy: Policy) -> BackendView | None:
    if policy.backend is None:
        return None
    found = (
        Appearance(redact(each["namespace"]), redact(each["name"]), backend_name(each, policy))
        for each in datasets
    )
    return BackendView(policy.backend, list(dict.fromkeys(found)))
