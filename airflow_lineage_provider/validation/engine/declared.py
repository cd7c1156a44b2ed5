"""Validates whatever people put in a task's inlets and outlets."""

from typing import TYPE_CHECKING, Any, TypeVar, cast

from airflow_lineage_provider.model import DatasetId, Finding
from airflow_lineage_provider.model.tree import get, is_node, put
from airflow_lineage_provider.naming import store_for
from airflow_lineage_provider.naming.urls import split_url
from airflow_lineage_provider.redaction import redact_name
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.entities import dataset_class, entity_fields, table_dataset
from airflow_lineage_provider.validation.engine.identity import CREDENTIALS
from airflow_lineage_provider.validation.engine.policy import DEFAULT_POLICY, Policy
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.review import (
    NOT_A_DATASET,
    repair_json,
    strip_credentials_json,
    validate_json,
)
from airflow_lineage_provider.validation.engine.steps import quoted
from airflow_lineage_provider.validation.engine.uris import read_uri
from airflow_lineage_provider.validation.rules.empty_values import CONNECTION_PREFIX

if TYPE_CHECKING:
    from openlineage.client.event_v2 import Dataset

T = TypeVar("T")

# The schemes of the Assets that Airflow's providers turn into lineage.
_CONVERTED = ("file", "gs", "kafka", "postgres", "redshift", "s3")
# Airflow resolves these itself.
_AIRFLOWS_OWN = ("AssetAlias", "AssetNameRef", "DatasetAlias")
_BUILDER = "a builder from airflow_lineage_provider.datasets"


def validate(dataset: object, policy: Policy | None = None, templates: bool = False) -> list[Finding]:
    """What is wrong with a Dataset, or with anything else that is declared in its place.

    With `templates`, Jinja is taken to be rendered later, and is no fault.
    """
    policy = policy or DEFAULT_POLICY
    if isinstance(dataset, dataset_class()):
        # A `from_connection` placeholder is right until it reaches an event.
        return validate_json(dataset, policy, templates or connection_id(dataset) is not None)
    if is_asset(dataset):
        return _asset(get(dataset, "uri"), policy)
    kind = type(dataset)
    if kind.__module__.startswith("airflow.") and kind.__name__ in _AIRFLOWS_OWN:
        return []
    uri = dataset if isinstance(dataset, str) else getattr(dataset, "url", None)
    leak = _leak(uri, policy) if isinstance(uri, str) else []
    if (converted := as_dataset(dataset)) is None:
        message = f"{_shown(dataset)} names no dataset, and Airflow drops it silently"
        return leak + policy.finding(NOT_A_DATASET, message, f"use {_BUILDER}")
    # Which entities are converted depends on the OpenLineage provider, so only the listener can tell.
    lost = [] if entity_fields(dataset) else dropped(dataset, converted, policy)
    return leak + lost + validate(converted, policy, templates)


DROPPED_BY_AIRFLOW = rule(
    "dropped-by-airflow",
    "warning",
    "Airflow silently drops a URI, a dict, a v1 Dataset or an entity.",
    bad='`outlets=["s3://lake/raw/orders"]`',
    good=examples.BUILDER,
)


def dropped(obj: object, dataset: "Dataset", policy: Policy) -> list[Finding]:
    """The finding for an object that names this dataset, but that Airflow leaves out of its events."""
    message = f"{_shown(obj)} is not an openlineage.client.event_v2.Dataset, so Airflow drops it silently"
    return policy.finding(DROPPED_BY_AIRFLOW, message, f"use {_source(dataset, policy)}, or {_BUILDER}")


def repair(dataset: object, policy: Policy | None = None, templates: bool = False) -> "Dataset":
    """A Dataset without the faults that have exactly one right answer. The argument is not changed.

    An Asset, a `Table`, a `File`, a v1 Dataset, a dict or a URI is converted. Anything else is a ValueError.
    """
    if (converted := as_dataset(dataset)) is None:
        raise ValueError(f"dataset is a {_type_name(dataset)} that names no dataset; use {_BUILDER}.")
    return repair_json(converted, policy, templates)


def strip_credentials(dataset: T) -> T:
    """A Dataset, dict or string without credentials: the same object, if it had none."""
    for field in entity_fields(dataset):
        dataset = put(dataset, field, strip_credentials_json(get(dataset, field)))
    return dataset if is_asset(dataset) else strip_credentials_json(dataset)


def is_asset(obj: object) -> bool:
    """Whether this is one of Airflow's scheduling Assets, which Airflow 2 calls Datasets."""
    return isinstance(getattr(obj, "uri", None), str) and not hasattr(obj, "namespace")


def connection_id(dataset: object) -> str | None:
    """The Airflow connection of a `from_connection` placeholder. None for anything else."""
    namespace = dataset.namespace if isinstance(dataset, dataset_class()) else None
    if isinstance(namespace, str) and namespace.startswith(CONNECTION_PREFIX):
        return namespace.removeprefix(CONNECTION_PREFIX)
    return None


def as_dataset(obj: object) -> "Dataset | None":
    """The Dataset that an object stands for, if there is one."""
    if isinstance(obj, dataset_class()):
        return obj
    if entity_fields(obj):
        return as_dataset(str(obj.url)) if hasattr(obj, "url") else table_dataset(obj)
    if isinstance(obj, str) or is_asset(obj):
        identity = read_uri(obj if isinstance(obj, str) else get(obj, "uri"))
        return dataset_class()(*identity) if identity and identity.name else None
    namespace, name, facets = get(obj, "namespace"), get(obj, "name"), get(obj, "facets")
    if not is_node(obj) or not isinstance(namespace, str) or not isinstance(name, str):
        return None
    return dataset_class()(namespace, name, facets=cast(Any, facets or {}))


AIRFLOW_ASSET = rule(
    "airflow-asset",
    "warning",
    "A scheduling Asset gives no usable lineage. It still schedules.",
    bad='`outlets=[Asset("s3a://lake/raw/orders")]`',
    good=f"the Asset, and {examples.BUILDER} beside it",
)


def _asset(uri: str, policy: Policy) -> list[Finding]:
    findings = _leak(uri, policy)
    # Nothing renders the Jinja in an Asset, since its URI is its identity to the scheduler.
    if identity := _as_airflow_converts(redact_name(uri)):
        return findings + validate_json(dataset_class()(*identity), policy)
    converted = as_dataset(uri)
    if converted and store_for(converted.namespace):
        message = f"the Asset {quoted(uri)} gives no lineage unless a provider converts its scheme"
        fix = f"keep it for scheduling, and declare {_source(converted, policy)} beside it"
    else:
        message = f"the Asset {quoted(uri)} names no known store, so Airflow leaves it out of lineage"
        fix = f"keep it for scheduling, and declare the data beside it with {_BUILDER}"
    return findings + policy.finding(AIRFLOW_ASSET, message, fix)


def _as_airflow_converts(uri: str) -> DatasetId | None:
    url = split_url(uri)
    if not url or url.scheme not in _CONVERTED:
        return None
    if url.scheme == "file":
        return DatasetId(f"file://{url.authority}" if url.authority else "file", url.path or "/")
    name = url.path.removeprefix("/")
    if url.scheme in ("postgres", "redshift"):
        name = name.replace("/", ".")
    return DatasetId(f"{url.scheme}://{url.authority}", name or "/")


def _leak(uri: str, policy: Policy) -> list[Finding]:
    if (cleaned := redact_name(uri)) == uri:
        return []
    message = f"{quoted(cleaned)} held a credential, which is not shown here"
    return policy.finding(CREDENTIALS, message, "leave it out, and change it if it was ever sent")


def _source(dataset: "Dataset", policy: Policy) -> str:
    repaired = repair_json(dataset, policy)
    return f"Dataset({quoted(repaired.namespace)}, {quoted(repaired.name)})"


def _shown(obj: object) -> str:
    return f"the string {quoted(obj)}" if isinstance(obj, str) else f"an object of type {_type_name(obj)}"


def _type_name(obj: object) -> str:
    kind = type(obj)
    return kind.__name__ if kind.__module__ == "builtins" else f"{kind.__module__}.{kind.__name__}"
