"""Writes a dataset in other ways: as an Asset's URI, and as the call that builds it."""

import json
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import quote

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.datasets.generic import build, from_uri
from airflow_lineage_provider.datasets.lakehouse import glue, iceberg_glue, iceberg_rest
from airflow_lineage_provider.datasets.streams import pubsub_subscription, pubsub_topic
from airflow_lineage_provider.jinja import has_jinja
from airflow_lineage_provider.model.tree import dataset_id, get, table_symlinks
from airflow_lineage_provider.naming import Quirk, store_for
from airflow_lineage_provider.naming.names import split_parts
from airflow_lineage_provider.naming.table import TABLE
from airflow_lineage_provider.validation import Policy, as_dataset, repair, validate
from airflow_lineage_provider.validation.rules.names import RELATIVE_PATH

_Call = tuple[str, dict[str, Any]]

_SPECIAL: dict[str, Callable[..., Dataset]] = {
    each.__name__: each
    for each in (from_uri, glue, iceberg_glue, iceberg_rest, pubsub_subscription, pubsub_topic)
}


def asset_uri(dataset: Dataset) -> str:
    """The URI of the matching scheduling Asset: `outlets=[orders, Asset(asset_uri(orders))]`."""
    dataset = repair(dataset, templates=True)
    if not all(isinstance(text, str) and text for text in (dataset.namespace, dataset.name)):
        raise ValueError("dataset must have a namespace and a name.")
    if has_jinja(dataset.namespace) or has_jinja(dataset.name):
        raise ValueError("dataset holds Jinja, and an Asset's URI is never rendered. Use an AssetAlias.")
    if any(finding.code == RELATIVE_PATH.code for finding in validate(dataset)):
        raise ValueError("dataset is a relative path, which a URI cannot hold. Use the absolute path.")
    return _uri(dataset.namespace, dataset.name)


def _uri(namespace: str, name: str) -> str:
    store = store_for(namespace)
    if store and Quirk.ARN_NAMESPACE in store.quirks:
        return f"{namespace}:{name}"
    if store and Quirk.KIND_IN_NAME in store.quirks and name.count(":") > 1:
        kind, project, resource = _pubsub_parts(name)
        return f"pubsub://projects/{project}/{kind}s/{resource}"
    if store and store.layout == "table":
        # Only the first part can have a domain: a BigQuery project, or an Oracle service.
        parts = split_parts(name)
        first = max(1, len(parts) - max(store.part_counts) + 1)
        segments = (".".join(parts[:first]), *parts[first:])
        name = "/".join(quote(part, safe="$:", errors="surrogatepass") for part in segments)
    if "://" in namespace or namespace == "file":
        return f"{'file://' if namespace == 'file' else namespace.removesuffix('/')}/{name.lstrip('/')}"
    return f"{namespace}://{name}"


def _pubsub_parts(name: str) -> tuple[str, str, str]:
    kind, _, rest = name.partition(":")
    project, _, resource = rest.rpartition(":")
    return kind, project, resource


def builder_call(dataset: object, policy: Policy | None = None) -> str | None:
    """Source code that builds the repaired dataset, descriptive facets aside. None if a fault remains."""
    if as_dataset(dataset) is None:
        return None
    repaired = repair(dataset, policy, templates=True)
    if not isinstance(repaired.namespace, str) or not isinstance(repaired.name, str):
        return None
    for function, arguments in _candidates(repaired):
        try:
            built = _SPECIAL[function](**arguments) if function in _SPECIAL else build(function, **arguments)
        except ValueError:
            continue
        # A call that repeats a fault is no advice.
        is_clean = not validate(built, policy, templates=True)
        if is_clean and (built.namespace, built.name) == (repaired.namespace, repaired.name):
            written = [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in arguments.items()]
            if function not in _SPECIAL and not any(store.key == function for store in TABLE):
                function, written = "build", [json.dumps(function), *written]
            return f"datasets.{function}({', '.join(written)})"
    return None


def _candidates(dataset: Dataset) -> Iterator[_Call]:
    own = dataset_id(dataset)
    catalog = get(dataset.facets, "catalog")
    is_iceberg = get(catalog, "framework") == "iceberg"
    links = [link for link in table_symlinks(dataset) if all(link)]
    for link in links:
        location = {} if link == own else {"location": _uri(*own)}
        function, arguments = _call(*link) or ("", {})
        if function == "glue":
            yield ("iceberg_glue" if is_iceberg else "glue"), arguments | location
        elif is_iceberg:
            uri = get(catalog, "metadataUri") or link.namespace
            yield "iceberg_rest", {"catalog_uri": uri, "table": link.name, **location}
    # A plain builder would lose the facets by which the dataset links.
    if not is_iceberg and not links:
        if call := _call(*own):
            yield call
        if store_for(dataset.namespace):
            yield "from_uri", {"uri": _uri(*own)}


def _call(namespace: str, name: str) -> _Call | None:
    store = store_for(namespace)
    if store is None or Quirk.KNOWN_BY_FACETS in store.quirks:
        return None
    if Quirk.KIND_IN_NAME in store.quirks:
        kind, project, resource = _pubsub_parts(name)
        known = f"pubsub_{kind}" in _SPECIAL
        return (f"pubsub_{kind}", {"project": project, kind: resource}) if known else None
    address, rest = store.read_namespace(namespace), store.read_name(name)
    if address is None or rest is None:
        return None
    arguments: dict[str, Any] = address | rest
    if "port" in arguments and (port := int(arguments.pop("port"))) != store.port:
        arguments["port"] = port
    return store.key, arguments
