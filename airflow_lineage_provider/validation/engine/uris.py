"""Reads a dataset's identity from one string: a URI, a path, an ARN or a connection URL."""

import re

from airflow_lineage_provider.jinja import Mask, has_jinja
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.naming import Store, store_for
from airflow_lineage_provider.naming.names import is_quoted, split_parts, unquote
from airflow_lineage_provider.naming.registry import through_protocol
from airflow_lineage_provider.naming.urls import split_url
from airflow_lineage_provider.redaction import redact_name
from airflow_lineage_provider.validation.engine.identity import is_producers_form, validate_name
from airflow_lineage_provider.validation.engine.policy import DEFAULT_POLICY
from airflow_lineage_provider.validation.engine.steps import Subject
from airflow_lineage_provider.validation.rules.instances import as_connection_url

_PUBSUB = r"(?://pubsub\.googleapis\.com/)?projects/[^/]+/(?:topics|subscriptions)/[^/]+/?"
_BIGQUERY = r"(?://bigquery\.googleapis\.com/)?(projects/[^/]+/datasets/[^/]+/tables/[^/]+)"


def read_uri(uri: str, table: str = "") -> DatasetId | None:
    """The repaired identity, which may still have findings. None for text of no form that we know."""
    uri = redact_name(uri.strip(), True)
    if re.fullmatch(_PUBSUB, uri):
        given = ("pubsub", uri)
    elif resource := re.fullmatch(_BIGQUERY, uri):
        given = ("bigquery", resource[1])
    elif re.match(r"/|[A-Za-z]:[\\/]", uri):
        given = ("file", uri)
    elif split_url(uri) or re.match(r"(?i)(arn:)?aws[a-z-]*:(glue|s3):", uri):
        # A URI is a namespace with the name left in it, which is a fault that repair knows.
        given = (_as_namespace(uri, table), table)
    else:
        return None
    namespace, name = validate_name(*given, DEFAULT_POLICY, templates=True).repaired
    store, mask = store_for(namespace), Mask()
    if store is None:
        unlisted = _unlisted(mask.hide(namespace), mask.hide(name))
        return unlisted and DatasetId(mask.show(unlisted.namespace), mask.show(unlisted.name))
    if store.holds_files:
        return DatasetId(namespace, name or "/")
    url = split_url(namespace)
    has_scope = store.layout == "table" and not is_producers_form(Subject.of(namespace, name, False))
    if has_scope and url and url.path and (whole := _whole_name(store, url.path, table)):
        namespace, name = validate_name(
            str(url._replace(path="")), whole, DEFAULT_POLICY, templates=True
        ).repaired
    if store.upper_case:
        kept = {unquote(part) for part in split_parts(mask.hide(table)) if is_quoted(part)}
        parts = split_parts(mask.hide(name))
        name = mask.show(
            ".".join(part if part in kept or is_quoted(part) else part.upper() for part in parts)
        )
    return DatasetId(namespace, name)


def _as_namespace(uri: str, table: str) -> str:
    url, store = split_url(uri), store_for(uri)
    if url and store is None:
        return uri if (own := through_protocol(url)) is url else str(own)
    # The user says that `table` completes the URL, so its path is a database, as in a connection's URL.
    return as_connection_url(uri) if table else uri


def _whole_name(store: Store, path: str, table: str) -> str | None:
    """The name where repair would not guess it, since here the user says that `table` completes the URL."""
    mask = Mask()
    start, end = mask.hide(path).strip("/").split("/"), split_parts(mask.hide(table))
    if len(end) in store.part_counts:
        # A whole name holds whichever database the connection starts in.
        return table
    if has_jinja(table) and not store.default_catalog:
        return mask.show(".".join(start[: max(0, max(store.part_counts) - len(end))] + end))
    return None


def _unlisted(namespace: str, table: str) -> DatasetId | None:
    """For a store with no entry, follow the spec's pattern: the address, then the path or database.table."""
    if not (url := split_url(namespace)):
        return None
    path = url.path.strip("/")
    if table and not url.authority:
        # With no host, the path is the database's file, and only that tells it from another.
        return DatasetId(f"{url.dialect}://{url.path}", table)
    name = f"{path}.{table}" if path and table and "." not in table else table or path
    return DatasetId(f"{url.dialect}://{url.authority.lower()}", name)
