"""Parses a process event, in the dialect of Egeria's documentation or in that of its code."""

import re

from msgspec import Struct

from airflow_lineage_provider.files.json_items import Item
from airflow_lineage_provider.ingest.process_events.fields import (
    BadEventError,
    FieldPath,
    array,
    as_object,
    safe,
    text,
)
from airflow_lineage_provider.ingest.process_events.schemas import Schema, event_types
from airflow_lineage_provider.model import EventType, Json
from airflow_lineage_provider.redaction import redact

MAX_EVENT_SIZE = 1024 * 1024
"""In characters. Kafka's own default limit is about the same."""

_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_PLAIN_ID = re.compile(r"[\w./-]+")


class Asset(Struct, frozen=True, gc=False):
    """An input, which may have SQL, or a topic, which may have event types."""

    id: str
    name: str | None
    sql: str | None = None
    event_types: tuple[EventType, ...] = ()


class ProcessEvent(Struct, frozen=True):
    id: str
    name: str
    description: str | None
    team: str | None
    bounded_context: str | None
    inputs: list[Asset]
    outputs: list[Asset]
    warnings: list[str]


def parse_event(item: Item) -> ProcessEvent:
    """Raises `BadEventError` for the first fault, in the order in which Egeria looks for them."""
    if len(item.text) > MAX_EVENT_SIZE:
        raise BadEventError("too-large", f"The event is longer than {MAX_EVENT_SIZE:,} characters. Split it.")
    if item.error:
        raise BadEventError("bad-json", item.error)
    event = as_object(item.value, ())
    process_id = _id(event, (), "Id")
    warnings: list[str] = []

    def prose(holder: Json, path: FieldPath, *keys: str) -> str | None:
        written = text(holder, path, *keys)
        return written and safe(written, path or keys[:1], warnings)

    inputs = [
        Asset(asset_id, prose(asset, path, "name", "Name"), safe(_sql(asset, path), path, warnings))
        for asset_id, asset, path in _assets(event, "Input", "dataset that the process reads")
    ]
    topics = _assets(event, "Output", "topic that the process writes")
    types, schema_warnings = event_types([_schemas(topic, path) for _, topic, path in topics])
    warnings += schema_warnings
    outputs = [
        Asset(topic_id, prose(topic, path, "name", "Name"), event_types=topic_types)
        for (topic_id, topic, path), topic_types in zip(topics, types, strict=True)
    ]
    return ProcessEvent(
        id=process_id,
        name=prose(event, (), "Name") or process_id,
        description=prose(event, (), "Description"),
        team=prose(event, (), "Team"),
        bounded_context=prose(event, (), "Bounded Context"),
        inputs=inputs,
        outputs=outputs,
        warnings=warnings,
    )


def _id(holder: Json, path: FieldPath, *keys: str) -> str:
    if type(given := holder.get(keys[0])) is str and _PLAIN_ID.fullmatch(given):
        return given
    written = (text(holder, path, *keys) or "").strip()
    found = redact(written).strip()
    if found and not _CONTROL.search(found):
        return found
    field = (*path, next((key for key in keys if key in holder), keys[0]))
    if found:
        raise BadEventError("bad-id", "holds a control character. Remove it.", field)
    if written:
        raise BadEventError("bad-id", "reads as a credential, such as password=x. Give a name.", field)
    code, what = ("no-asset-id", "asset") if path else ("no-process-id", "process")
    raise BadEventError(code, f"is missing or empty. Give the {what}'s qualified name.", field)


def _assets(event: Json, key: str, what: str) -> list[tuple[str, Json, FieldPath]]:
    assets: list[tuple[str, Json, FieldPath]] = []
    for index, value in enumerate(array(event, key, ())):
        path = (key, index)
        assets.append((_id(as_object(value, path), path, "id", "Id"), value, path))
    if not assets:
        raise BadEventError(f"no-{key.lower()}", f"is missing or empty. List at least one {what}.", (key,))
    return assets


def _sql(asset: Json, path: FieldPath) -> str | None:
    value, language = text(asset, path, "value", "Value"), text(asset, path, "type", "Type")
    if value is None:
        return text(asset, path, "SQL")
    return value if language is None or language.upper() == "SQL" else f"{language} - {value}"


def _schemas(topic: Json, path: FieldPath) -> list[Schema]:
    is_current = topic.get("schemas") not in (None, [])
    key, names = ("schemas", ("id", "title")) if is_current else ("Schemas", ("title", "id"))
    schemas = []
    for index, value in enumerate(array(topic, key, path)):
        pointer = (*path, key, index)
        name = redact(text(as_object(value, pointer), pointer, *names, "$id") or "")
        schemas.append(Schema(name or f"schema-{index + 1}", value, pointer))
    return schemas
