"""Encodes a stored change as OpenLineage run events.

The official client spends half a millisecond on each event, so this writes the JSON itself. A test holds
the result equal to the client's.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

import msgspec
from more_itertools import map_reduce

from airflow_lineage_provider.catalog import PendingChange
from airflow_lineage_provider.model import (
    Attribute,
    Column,
    ColumnEdge,
    DatasetId,
    DatasetRecord,
    EventType,
    Job,
    Json,
    LineageSource,
)
from airflow_lineage_provider.producer import DISTRIBUTION, PRODUCER, VERSION

UNKNOWN = "unknown"
"""The type of a field that has none. Marquez would store such a field again for each event."""
CRAWLED = f"{PRODUCER}#catalog"
"""The producer of a schema that comes from a crawl, and that no process has declared."""

_FACETS = {
    "catalog": ("1-1-0", "CatalogDatasetFacet"),
    "columnLineage": ("1-2-0", "ColumnLineageDatasetFacet"),
    "documentation": ("1-1-0", "DocumentationJobFacet"),
    "jobType": ("2-0-4", "JobTypeJobFacet"),
    "ownership": ("1-0-1", "OwnershipJobFacet"),
    "processing_engine": ("1-1-1", "ProcessingEngineRunFacet"),
    "schema": ("1-2-0", "SchemaDatasetFacet"),
    "sql": ("1-1-0", "SQLJobFacet"),
    "symlinks": ("1-0-1", "SymlinksDatasetFacet"),
    "datasetDocumentation": ("1-1-0", "DocumentationDatasetFacet"),
    "datasetTags": ("1-0-0", "TagsDatasetFacet"),
    "jobTags": ("1-0-0", "TagsJobFacet"),
}
_BASES = {
    key: {
        "_producer": PRODUCER,
        "_schemaURL": f"https://openlineage.io/spec/facets/{version}/{kind}.json#/$defs/{kind}",
    }
    for key, (version, kind) in _FACETS.items()
}
_encode = msgspec.json.Encoder().encode


def facet(kind: str, /, **fields: Any) -> Json:
    return _BASES[kind] | fields


def _encoded(value: Json) -> msgspec.Raw:
    return msgspec.Raw(_encode(value))


# DataHub refuses a producer that it does not know, unless this facet names the engine.
_RUN_FACETS = _encoded({"processing_engine": facet("processing_engine", name=DISTRIBUTION, version=VERSION)})
_JOB_TYPE = _encoded(
    facet("jobType", processingType="BATCH", integration="AIRFLOW_LINEAGE_PROVIDER", jobType="JOB")
)
# Marquez keeps a job's owners until a later facet replaces them.
_NO_OWNERS = _encoded(facet("ownership", owners=[]))


class EventEncoder:
    """Encodes the events of one source's processes."""

    def __init__(self, source: LineageSource, *, with_schemas: bool = True) -> None:
        self._source, self._with_schemas = source, with_schemas
        ownership = _tags({source.metadata_property or source.kind: source.name}, source=source.metadata_set)
        self._tags = ownership + _tags({"workflow": source.workflow_name, "connection": source.connection})
        self._job_tags = _encoded(facet("jobTags", tags=self._tags))
        self._dataset_tags = _encoded(facet("datasetTags", tags=ownership))

    def encode(self, change: PendingChange, assets: Mapping[DatasetId, DatasetRecord]) -> list[bytes]:
        """START and COMPLETE, or COMPLETE alone. A repeat is byte for byte the same."""
        job = change.job
        inputs, outputs = ((), ()) if change.deprecated else (job.inputs, job.outputs)
        start, complete, run_prefix = _moment(change.changed_at)
        columns = map_reduce(job.columns, lambda edge: edge.target) if job.columns else {}
        schemas = change.schemas or {}
        body = _encode(
            {
                "run": {"runId": _run_id(run_prefix, change.key), "facets": _RUN_FACETS},
                "job": {
                    "namespace": self._source.job_namespace,
                    "name": self._source.job_name(job),
                    "facets": self._job_facets(job),
                },
                "inputs": [
                    self._dataset(ref, assets.get(ref), (), schemas.get(ref) if columns else None)
                    for ref in inputs
                ],
                "outputs": [
                    self._dataset(ref, assets.get(ref), columns.get(ref, ()), schemas.get(ref))
                    for ref in outputs
                ],
            }
        )[1:]
        return [start + body, complete + body][-change.events :]

    def _job_facets(self, job: Job) -> Json:
        facets: Json = {"jobType": _JOB_TYPE, "tags": self._job_tags, "ownership": _NO_OWNERS}
        if job.description:
            facets["documentation"] = {**_BASES["documentation"], "description": job.description}
        if query := job.sql or "\n\n".join(flow.sql for flow in job.input_sql):
            facets["sql"] = {**_BASES["sql"], "query": query}
        if job.team or job.owners:
            team = [{"name": job.team, "type": "TEAM"}] if job.team else []
            others = [{"name": owner} for owner in job.owners if owner != job.team]
            facets["ownership"] = facet("ownership", owners=team + others)
        if job.display_name or job.bounded_context:
            more = _tags({"display_name": job.display_name, "bounded_context": job.bounded_context})
            facets["tags"] = facet("jobTags", tags=self._tags + more)
        return facets

    def _dataset(
        self,
        ref: DatasetId,
        asset: DatasetRecord | None,
        columns: Sequence[ColumnEdge],
        crawled: Sequence[Column] | None,
    ) -> Json:
        facets: Json = {"tags": self._dataset_tags} if asset and asset.status == "active" else {}
        if crawled and self._with_schemas and (schema := _schema(tuple(crawled))):
            facets["schema"] = schema
        if asset and asset.details:
            facets |= {key: _BASES.get(key, {}) | fields for key, fields in asset.details.facets.items()}
            if asset.details.event_types and self._with_schemas:
                facets["schema"] = facet("schema", fields=_schema_fields(asset.details.event_types))
        if columns:
            facets["columnLineage"] = facet("columnLineage", **_column_lineage(columns))
        return {"namespace": ref.namespace, "name": ref.name, "facets": facets}


def _tags(values: Mapping[str, str | None], source: str | None = None) -> list[Json]:
    return [
        {"key": key, "value": value, "source": source or DISTRIBUTION}
        for key, value in values.items()
        if value
    ]


def _column_lineage(edges: Iterable[ColumnEdge]) -> Json:
    fields: Json = {}
    for edge in edges:
        source: Json = {
            "namespace": edge.source.namespace,
            "name": edge.source.name,
            "field": edge.source_column,
        }
        if edge.description or edge.subtype or edge.type != "DIRECT":
            how = {"type": edge.type, "subtype": edge.subtype, "description": edge.description}
            source["transformations"] = [{key: value for key, value in how.items() if value}]
        fields.setdefault(edge.target_column, {"inputFields": []})["inputFields"].append(source)
    of_rows = fields.pop("", {"inputFields": []})
    for field in fields.values():
        ways = (how for source in field["inputFields"] for how in source.get("transformations", ()))
        if texts := dict.fromkeys(how["description"] for how in ways if "description" in how):
            field["transformationDescription"] = "\n".join(texts)  # Marquez reads only this one.
    return {"fields": fields, "dataset": of_rows["inputFields"]}


@lru_cache(maxsize=256)
def _schema(columns: tuple[Column, ...]) -> msgspec.Raw | None:
    """A schema replaces the one that a backend shows, so it is the whole table with its types, or none."""
    is_typed = all(column.type for column in columns)
    return _encoded(facet("schema", _producer=CRAWLED, fields=columns)) if is_typed else None


class _Field(msgspec.Struct, omit_defaults=True, gc=False):
    name: str
    type: str | None = None
    description: str | None = None
    formula: str | None = None
    fields: "Sequence[_Field] | None" = None


def _schema_fields(event_types: tuple[EventType, ...]) -> list[_Field]:
    """A dataset has one schema, so each of several event types becomes a field that holds its attributes."""
    if len(event_types) == 1:
        return _fields(event_types[0].attributes)
    return [
        _Field(kind.name, "object", kind.description, None, _fields(kind.attributes)) for kind in event_types
    ]


def _fields(attributes: tuple[Attribute, ...]) -> list[_Field]:
    return [
        _Field(
            each.name,
            each.type or UNKNOWN,
            each.description,
            each.formula,
            _fields(each.attributes) if each.attributes else (),
        )
        for each in attributes
    ]


@lru_cache
def _moment(milliseconds: int) -> tuple[bytes, bytes, str]:
    """The openings of the two events of a change made at this time, and of their run id."""

    def opening(event_type: str, offset: int) -> bytes:
        at = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=milliseconds + offset)
        fields = {
            "eventType": event_type,
            "eventTime": at.isoformat(timespec="milliseconds"),
            "producer": PRODUCER,
            "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
        }
        return _encode(fields)[:-1] + b","

    digits = f"{milliseconds:012x}"
    return opening("START", 0), opening("COMPLETE", 1), f"{digits[:8]}-{digits[8:]}"


def _run_id(prefix: str, key: int) -> str:
    """A UUIDv7 of the change's time and the process's key, so that a retry continues the same run."""
    digits = key.to_bytes(8, signed=True).hex()
    return f"{prefix}-7{digits[:3]}-800{digits[3]}-{digits[4:]}"
