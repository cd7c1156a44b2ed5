"""Turns an assembly into a connection that has only the properties that correlation reads."""

import re
from collections.abc import Iterator
from typing import Any

from airflow_lineage_provider.model import Connection
from airflow_lineage_provider.redaction import redact

SOURCE_TYPES = {"REDSHIFT": "redshift", "AWS_GLUE": "glue", "ICEBERG": "iceberg", "PUBSUB": "pubsub"}
"""Those that ADOC documents a correlation rule for."""

# A `0` stands for every index of a list.
_NEEDED = {
    "redshift": ("redshift.url",),
    "glue": ("aws.region",),
    "iceberg": ("iceberg.httpuri", "aws.region"),
    "pubsub": ("projectId", "pubsub.topics.0", "pubsub.assets.0.topic.name"),
}
_MASKED = re.compile(r"\*{3}|•{3}|\$\{|^\W*(?:masked|redacted|hidden|encrypted|x{4,})?\W*$", re.IGNORECASE)


def assemblies(client: Any) -> dict[str, Any]:
    """The SDK's data sources by name, without those that are being deleted."""
    return {found.name: found for found in client.get_datasources() if found.assembly.status == "ACTIVE"}


def describe(client: Any, source: Any, namespace: str | None = None) -> Connection:
    kind = SOURCE_TYPES[source.source_type.name]
    assembly = client.get_datasource(source.id, properties=True).assembly
    # The SDK has three maps for properties, and does not say which holds what.
    maps = (
        assembly.conn and assembly.conn.configuration,
        assembly.configuration,
        assembly.assembly_properties,
    )
    found = [pair for properties in maps for pair in _flattened(properties)]
    properties: dict[str, str] = {}
    unknown = []
    for needed in _NEEDED[kind]:
        values = [(key, _clean(key, value)) for key, value in found if re.sub(r"\.\d+", ".0", key) == needed]
        revealed = {key: value for key, value in reversed(values) if not _MASKED.search(value)}
        if values and all(key in revealed for key, _ in values):
            properties |= revealed
        else:
            unknown.append(needed)
    return Connection(source.name, kind, namespace, properties, tuple(unknown))


def _flattened(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flattened(item, (*path, str(key)))
    elif value is not None:
        yield ".".join(path), str(value)


def _clean(key: str, value: str) -> str:
    """The rule reads no JDBC option, and any of them may be a secret."""
    value = redact(value.strip())
    return re.split(r"[?;]", value)[0] if key == "redshift.url" else value
