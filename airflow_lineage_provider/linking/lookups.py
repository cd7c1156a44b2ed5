"""What a backend looks for when it meets a dataset. This needs the dataset alone."""

import re
from collections.abc import Callable
from typing import NamedTuple

from airflow_lineage_provider.linking.link import Link, unlinked
from airflow_lineage_provider.model import DatasetId, Json
from airflow_lineage_provider.model.tree import dataset_id, table_symlinks, text_at
from airflow_lineage_provider.naming import parse_glue_arn, parse_glue_name, store_for
from airflow_lineage_provider.naming.aws import dotted_name, parse_redshift_namespace
from airflow_lineage_provider.naming.store import REGION, field_pattern
from airflow_lineage_provider.redaction import redact

TOPIC_LISTS = ("pubsub.topics.0", "pubsub.assets.0.topic.name")
DOCUMENTED = {
    "redshift": ("redshift.url",),
    "glue": ("aws.region",),
    "iceberg": ("aws.region", "iceberg.httpuri"),
    "pubsub": ("projectId", *TOPIC_LISTS),
}
"""The source types for which Acceldata documents its rules, and the properties that those read."""


class Lookup(NamedTuple):
    """An asset of a documented source type."""

    source_type: str
    properties: tuple[tuple[str, str], ...]
    """Each property of the connection that is checked, with the event's value for it."""
    suffix: str
    """What the asset's UID must end with."""


def lookup_of(dataset: Json) -> Lookup | Link | None:
    """What to look up, or the verdict on a malformed dataset. None for a source with no documented rule."""
    primary, symlinks = dataset_id(dataset), table_symlinks(dataset)
    if source_of(primary.namespace) == "iceberg":
        message = f"Iceberg is identified by facets, not by a namespace such as {redact(primary.namespace)!r}"
        fix = "use the table's location, with the facets of datasets.iceberg_rest or datasets.iceberg_glue"
        return _malformed("iceberg", message, fix)
    if text_at(dataset, "facets", "catalog", "framework") == "iceberg":
        return _iceberg(dataset, symlinks)
    known = [(ref, source) for ref in (*symlinks, primary) if (source := source_of(ref.namespace)) in _FORMS]
    for ref, source in known:
        if _FORMS[source].accepts(ref.namespace):
            return _named(source, ref, _FORMS[source].read)
    if not known:
        return None
    ref, source = known[0]
    message = f"the namespace {redact(ref.namespace)!r} is not a form that correlates"
    return _malformed(source, message, f"use a namespace such as {_FORMS[source].example!r}")


def source_of(namespace: str) -> str:
    store = store_for(namespace)
    return store.key if store else ""


def credentials_in_name(source_type: str) -> Link:
    return _malformed(source_type, "the name holds credentials", "remove them from the name")


def _malformed(source_type: str, message: str, fix: str) -> Link:
    return unlinked(source_type, "format", message, fix)


def _named(source_type: str, ref: DatasetId, read: Callable[[DatasetId], Lookup | Link]) -> Lookup | Link:
    if redact(ref.name) != ref.name:
        return credentials_in_name(source_type)
    if not ref.name.strip():
        return _malformed(source_type, "the name is empty", "name the table or topic")
    return read(ref)


def _is_redshift(namespace: str) -> bool:
    cluster = parse_redshift_namespace(namespace)
    return bool(cluster and cluster.port and re.fullmatch(REGION, cluster.region.lower()))


def _redshift(ref: DatasetId) -> Lookup:
    return Lookup("redshift", (("redshift.url", redact(ref.namespace)),), ref.name)


def _is_glue(namespace: str) -> bool:
    arn = parse_glue_arn(namespace)
    if not arn or not arn.region or not re.fullmatch(field_pattern("account_id"), arn.account_id):
        return False
    return arn.namespace == namespace == redact(namespace)


def _glue(ref: DatasetId, source_type: str = "glue") -> Lookup | Link:
    arn, parts = parse_glue_arn(ref.namespace), parse_glue_name(ref.name)
    if arn and parts:
        return Lookup(source_type, (("aws.region", arn.region),), ".".join(parts))
    message = f"the name {ref.name!r} does not give a Glue database and table"
    return _malformed(source_type, message, "use a name such as 'table/sales/orders'")


def _pubsub(ref: DatasetId) -> Lookup | Link:
    if match := re.fullmatch(r"topic:([^:]+):([^:]+)", ref.name):
        project, topic = match.groups()
        return Lookup("pubsub", (("projectId", project), *((key, topic) for key in TOPIC_LISTS)), topic)
    is_subscription = ref.name.startswith("subscription:")
    fault = "is a subscription, and only topics are assets" if is_subscription else "is not a topic's name"
    return _malformed("pubsub", f"{ref.name!r} {fault}", "name the topic, as 'topic:<project>:<topic>'")


def _iceberg(dataset: Json, symlinks: list[DatasetId]) -> Lookup | Link:
    kind = text_at(dataset, "facets", "catalog", "type")
    if kind == "rest":
        return _iceberg_rest(text_at(dataset, "facets", "catalog", "metadataUri"), symlinks)
    if kind != "glue":
        message = f"the catalog facet's type is {redact(kind)!r}, and only 'rest' and 'glue' correlate"
        fix = "build it with datasets.iceberg_rest or datasets.iceberg_glue"
        return _malformed("iceberg", message, fix)
    for ref in symlinks:
        if _is_glue(ref.namespace):
            return _named("iceberg", ref, lambda ref: _glue(ref, "iceberg"))
    message = "an Iceberg table on Glue needs a TABLE symlink whose namespace is the Glue ARN"
    return _malformed("iceberg", message, "build it with datasets.iceberg_glue")


def _iceberg_rest(metadata_uri: str, symlinks: list[DatasetId]) -> Lookup | Link:
    uri, fix = redact(metadata_uri), "build it with datasets.iceberg_rest"
    tables = [DatasetId(redact(url), name) for url, name in symlinks if re.match("https?://", url)]
    if not tables:
        message = "an Iceberg REST table needs a TABLE symlink whose namespace is the catalog's URL"
        return _malformed("iceberg", message, fix)
    if not uri:
        return _malformed("iceberg", "the catalog facet has no metadataUri to find the connection by", fix)
    properties = (("iceberg.httpuri", uri),)
    for ref in tables:
        if ref.namespace.rstrip("/") == uri.rstrip("/"):
            return _named("iceberg", ref, lambda ref: Lookup("iceberg", properties, dotted_name(ref.name)))
    message = f"the TABLE symlink names the catalog {tables[0].namespace!r}, but metadataUri is {uri!r}"
    return _malformed("iceberg", message, "use the catalog's URL in both")


class _Form(NamedTuple):
    example: str
    accepts: Callable[[str], bool]
    read: Callable[[DatasetId], Lookup | Link]


_FORMS = {
    "redshift": _Form("redshift://my-cluster.us-east-1:5439", _is_redshift, _redshift),
    "glue": _Form("arn:aws:glue:us-east-1:123456789012", _is_glue, _glue),
    "pubsub": _Form("pubsub", "pubsub".__eq__, _pubsub),
}
