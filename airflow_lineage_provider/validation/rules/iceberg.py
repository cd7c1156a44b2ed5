"""Checks that an Iceberg table's facets let a backend find it."""

import re
from typing import Any

from airflow_lineage_provider.jinja import has_jinja
from airflow_lineage_provider.model import Finding
from airflow_lineage_provider.model.tree import get, table_symlinks, text_at
from airflow_lineage_provider.naming import parse_glue_arn, store_for
from airflow_lineage_provider.validation.engine import examples
from airflow_lineage_provider.validation.engine.policy import Policy
from airflow_lineage_provider.validation.engine.registry import rule
from airflow_lineage_provider.validation.engine.steps import quoted
from airflow_lineage_provider.validation.rules.facet_fields import MISSING_FACET_FIELD

ICEBERG_MISSING_SYMLINK = rule(
    "iceberg-missing-symlink",
    "error",
    "An Iceberg catalog facet has no usable TABLE symlink.",
    bad=examples.iceberg(),
    good=examples.iceberg(examples.REST),
)
ICEBERG_URI_MISMATCH = rule(
    "iceberg-uri-mismatch",
    "warning",
    "The TABLE symlink and `metadataUri` name different catalogs.",
    bad=examples.iceberg(examples.REST.rstrip("/")),
    good=examples.iceberg(examples.REST),
)


def check_iceberg(dataset: Any, policy: Policy) -> list[Finding]:
    catalog = get(dataset, "facets", "catalog")
    if get(catalog, "framework") != "iceberg":
        return []
    if _is_named_as_a_table(text_at(dataset, "namespace")):
        return []
    kind, uri = get(catalog, "type"), get(catalog, "metadataUri")
    usable = [
        namespace
        for namespace, name in table_symlinks(dataset)
        if namespace and name and _is_usable(namespace, kind)
    ]
    if not usable:
        if kind == "glue":
            fix = "add one whose namespace is the Glue ARN, as datasets.iceberg_glue does"
        else:
            fix = "add one whose namespace is the catalog's URL, as datasets.iceberg_rest does"
        message = "the catalog facet says Iceberg, but no TABLE symlink names the table in its catalog"
        return policy.finding(ICEBERG_MISSING_SYMLINK, message, fix)
    if kind != "rest":
        return []
    if not isinstance(uri, str) or not uri:
        message = "facet 'catalog' lacks metadataUri, by which a REST catalog is matched"
        return policy.finding(MISSING_FACET_FIELD, message, f"set metadataUri to {quoted(usable[0])}")
    if uri in usable or any(map(has_jinja, [uri, *usable])):
        return []
    message = f"the TABLE symlink's namespace {quoted(usable[0])} is not the metadataUri {quoted(uri)}"
    if uri.rstrip("/") == usable[0].rstrip("/"):
        message += "; they differ only by a trailing slash"
    return policy.finding(
        ICEBERG_URI_MISMATCH, message, "write both exactly as the catalog's connection does"
    )


def _is_named_as_a_table(namespace: str) -> bool:
    """S3 Tables and Snowflake manage the files themselves, so Spark names the table, and not its path."""
    store = store_for(namespace)
    return bool(store and store.layout == "table") or bool(re.match(r"arn:aws[a-z-]*:s3tables:", namespace))


def _is_usable(namespace: str, kind: object) -> bool:
    # Hive, Hadoop and JDBC catalogs have symlinks of many forms.
    if kind not in ("glue", "rest") or parse_glue_arn(namespace) or namespace.startswith(("{{", "{%")):
        return True
    return kind == "rest" and namespace.lower().startswith(("http://", "https://"))
