"""A job as Atlan's processes: one for its tables, and one for each column that it writes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from more_itertools import map_reduce

from airflow_lineage_provider.delivery.targets.atlan.assets import Entity, connection_attributes
from airflow_lineage_provider.delivery.targets.atlan.client import MAX_TEXT
from airflow_lineage_provider.model import ColumnEdge, DatasetId, Job, Json, LineageSource, keys

_NAME = re.compile(r"default/[^/]+/[^/]+/([0-9a-f]{16})(/[0-9a-f]{16})?")
CUT = "\n[cut to fit Atlan]"


class Process(NamedTuple):
    """A process as it should be."""

    entity: Entity
    inputs: Sequence[Entity]
    outputs: Sequence[Entity]

    def matches(self, stored: Entity) -> bool:
        return (
            all(
                (stored.attributes.get(key) or None) == self.entity.attributes[key]
                for key in self.entity.attributes.keys() & {"name", "description", "sql"}
            )
            and stored.related("inputs") == {each.guid for each in self.inputs}
            and stored.related("outputs") == {each.guid for each in self.outputs}
        )


def process_name(source: LineageSource, job: Job) -> str:
    """Atlan knows a process by this qualified name, so it can never change."""
    return f"{source.connection}/{_digits(keys.owned_job_key(source.name, job.name))}"


def column_process_name(process: str, target: DatasetId, column: str) -> str:
    return f"{process}/" + _digits(keys.key("\0".join((*target, column))))


def process_names(source: LineageSource, job: Job) -> list[str]:
    """Those of the job's process and of its column processes."""
    name = process_name(source, job)
    return [name, *(column_process_name(name, *written) for written in column_edges(job))]


def job_key(qualified_name: str) -> int | None:
    """The catalog's key of the job that a process or a column process was named for."""
    match = _NAME.fullmatch(qualified_name)
    return int.from_bytes(bytes.fromhex(match[1]), "big", signed=True) if match else None


def column_edges(job: Job) -> dict[tuple[DatasetId, str], list[ColumnEdge]]:
    """By the column that they lead to. Atlan has no place for a column that only filters or sorts rows."""
    edges = (edge for edge in job.columns if edge.target_column)
    return map_reduce(edges, lambda edge: (edge.target, edge.target_column))


def mapped_columns(job: Job) -> Iterator[tuple[DatasetId, str]]:
    for written, edges in column_edges(job).items():
        yield from ((edge.source, edge.source_column) for edge in edges)
        yield written


def table_process(
    source: LineageSource, job: Job, inputs: Iterable[Entity], outputs: Iterable[Entity]
) -> Process:
    # An attribute that is left out would keep its old value, and a null clears it.
    attributes = {
        "qualifiedName": process_name(source, job),
        "name": job.display_name or job.name,
        "description": job.description or None,
        "sql": job.sql or ";\n\n".join(dict.fromkeys(each.sql for each in job.input_sql)) or None,
    }
    return _process("Process", source, attributes, inputs, outputs)


def column_process(
    source: LineageSource, parent: Entity, edge: ColumnEdge, inputs: Iterable[Entity], output: Entity
) -> Process:
    attributes = {
        "qualifiedName": column_process_name(parent.qualified_name, edge.target, edge.target_column),
        "name": f"{edge.target.name}.{edge.target_column}",
        "process": parent.reference,
    }
    return _process("ColumnProcess", source, attributes, inputs, [output])


def _process(type_name: str, source: LineageSource, attributes: Json, *sides: Iterable[Entity]) -> Process:
    reads, writes = (list({each.qualified_name: each for each in side}.values()) for side in sides)
    ends = {"inputs": [each.reference for each in reads], "outputs": [each.reference for each in writes]}
    fitted = {key: _fitted(value) if isinstance(value, str) else value for key, value in attributes.items()}
    within = connection_attributes(source.connection or "")
    return Process(Entity(type_name, fitted | within | ends), reads, writes)


def _fitted(text: str) -> str:
    units = text.encode("utf-16-le", "surrogatepass")
    if len(units) <= 2 * MAX_TEXT:
        return text
    return units[: 2 * (MAX_TEXT - len(CUT))].decode("utf-16-le", "ignore") + CUT


def _digits(key: int) -> str:
    return key.to_bytes(8, "big", signed=True).hex()
