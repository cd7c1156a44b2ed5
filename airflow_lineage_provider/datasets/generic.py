"""Builders that serve any store."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Unpack, cast

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider import naming
from airflow_lineage_provider.datasets import parts
from airflow_lineage_provider.datasets.details import Details, described
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.model.tree import get
from airflow_lineage_provider.naming import Quirk, Store
from airflow_lineage_provider.validation import is_asset
from airflow_lineage_provider.validation.engine.identity import validate_name
from airflow_lineage_provider.validation.engine.policy import DEFAULT_POLICY
from airflow_lineage_provider.validation.engine.steps import quoted
from airflow_lineage_provider.validation.engine.uris import read_uri
from airflow_lineage_provider.validation.rules.empty_values import CONNECTION_PREFIX
from airflow_lineage_provider.validation.rules.misplaced_parts import PATH_IN_NAMESPACE

Port = int | str


def build(store: str, /, **arguments: Any) -> Dataset:
    """A dataset of the store with this key. The arguments are its templates' fields, and any details."""
    entry = naming.store_named(store)
    if entry is None or Quirk.KNOWN_BY_FACETS in entry.quirks:
        keys = sorted(known.key for known in naming.stores() if Quirk.KNOWN_BY_FACETS not in known.quirks)
        raise ValueError(f"store is {store!r}, but must be one of {', '.join(keys)}.")
    details = {name: value for name, value in arguments.items() if name not in entry.fields}
    return described(parts.identity(entry, arguments), cast(Details, details))


def from_call(store: str, arguments: Mapping[str, Any]) -> Dataset:
    """What a typed builder returns. `arguments` are its `locals()`: the store's fields, and `details`."""
    return described(parts.identity(cast(Store, naming.store_named(store)), arguments), arguments["details"])


def register_store(store: Store) -> Callable[..., Dataset]:
    """Teach validation, repair and `from_uri` an in-house store, and get its builder."""
    if isinstance(store, Store) and (taken := Details.__annotations__.keys() & set(store.fields)):
        raise ValueError(
            f"store has a field {min(taken)!r}, which every builder takes as a detail; rename it."
        )
    naming.register_store(store)
    return partial(build, store.key)


def from_uri(uri: object, *, table: str | None = None, **details: Unpack[Details]) -> Dataset:
    """The dataset at a URI, a file path, a JDBC or SQLAlchemy URL, an ARN, a resource path or an Asset.

    `table` completes the URL of a database. A login in the URL is left out.
    """
    return described(locate("uri", uri, table), details)


def from_connection(conn_id: str, table: str, **details: Unpack[Details]) -> Dataset:
    """A table behind an Airflow connection. The listener fills in the namespace when the task runs."""
    given = DatasetId(CONNECTION_PREFIX + parts.text("conn_id", conn_id), parts.text("table", table))
    return described(parts.checked(given, ("conn_id",), ("table",)), details)


def locate(argument: str, uri: object, table: str | None = None) -> DatasetId:
    """The identity of the URI that a builder was given as `argument`."""
    text = _uri_text(argument, uri)
    found = read_uri(text, "" if table is None else parts.text("table", table))
    if found is None:
        expected = "a URI with a scheme, an absolute path, a Glue or S3 ARN, or a Google Cloud resource path"
        raise ValueError(f"{argument} is {quoted(text)}, but must be {expected}.")
    store = naming.store_for(found.namespace)
    is_no_database = store and (store.holds_files or (Quirk.KIND_IN_NAME in store.quirks and "/" in text))
    if table is not None and is_no_database:
        raise ValueError(f"table has no meaning for {quoted(text)}, which is not a database.")
    if not found.name:
        raise ValueError(f"{argument} {quoted(text)} names no table, file or topic. Add it, or give table=.")
    blamed = (argument,) if table is None else ("table", argument)
    for finding in validate_name(found.namespace, found.name, DEFAULT_POLICY, templates=True).findings:
        if finding.code == PATH_IN_NAMESPACE.code:
            form = store.name if store else ""
            raise ValueError(f"{' and '.join(blamed)} must add up to one name of the form {form}.")
    return parts.checked(found, (argument,), blamed)


def _uri_text(argument: str, uri: object) -> str:
    if is_asset(uri):
        return str(get(uri, "uri"))
    # Airflow's ObjectStoragePath is a path too, and only its string has the scheme.
    if isinstance(uri, os.PathLike) or hasattr(uri, "render_as_string"):
        return str(uri)
    if not isinstance(uri, str):
        raise ValueError(f"{argument} must be text, a path or an Asset, not {type(uri).__name__}.")
    return uri
