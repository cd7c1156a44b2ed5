"""What is known of a script. Tables have dotted names, and files have URIs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from airflow_lineage_provider.jinja import UNKNOWN as UNKNOWN
from airflow_lineage_provider.model import ColumnEdge, DatasetId, Json, Read, WriteKind
from airflow_lineage_provider.model.gap import Part
from airflow_lineage_provider.model.job import strongest
from airflow_lineage_provider.sql.definitions import Definition
from airflow_lineage_provider.sql.effects import Effect

_DIRECT = ("IDENTITY", "TRANSFORMATION", "AGGREGATION")
_HIDING_TABLES = ("dynamic-sql", "sql-not-parsed", "sql-too-large", "unknown-table")


class Table(NamedTuple):
    """A table as its database spells it. It has no columns if they are not known."""

    name: str
    columns: Sequence[str] = ()
    types: Sequence[str | None] = ()


FindTable = Callable[[str], Table | None]


class SqlWarning(NamedTuple):
    """Why some lineage is missing."""

    code: str
    message: str


UNKNOWN_SOURCE = SqlWarning(
    "unknown-location",
    "it reads a file from a local path, a stage or a template, so the file has no known URI",
)
UNKNOWN_FILE = SqlWarning("unknown-location", "it may write a file that has no known URI, as on a local path")


class SqlEdge(NamedTuple):
    source: str
    source_column: str
    target: str
    target_column: str
    """Empty if the source column filters, joins, groups or sorts the target's rows."""
    subtype: str

    @property
    def type(self) -> str:
        return "DIRECT" if self.subtype in _DIRECT else "INDIRECT"


@dataclass(frozen=True)
class SqlLineage:
    inputs: tuple[str, ...] = ()
    """A table that is written is an input only if another table is made from it."""
    outputs: tuple[str, ...] = ()
    columns: tuple[SqlEdge, ...] = ()
    row_columns: tuple[SqlEdge, ...] = ()
    warnings: tuple[SqlWarning, ...] = ()
    schemas: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """All the columns of each input and output, where they were given or the script defines them."""
    traced: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The columns that are written in each output whose column lineage has no gap."""
    absent_columns: Sequence[str] = ()
    """The columns that the script reads or writes, but that the given schemas lack."""
    effects: Sequence[Effect] = ()
    """What is done to each stored table, with those that are only dropped or altered."""
    used: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The columns of each stored table that the script depends on, whether or not they reach an output."""
    merges_rows: bool = False
    definitions: Sequence[Definition] = ()
    """Those that the result rests on."""
    undefined: Mapping[SqlWarning, tuple[Part, ...]] = field(default_factory=dict)
    """The warnings that the definition of a routine or a view would end, with what each hides."""
    under_views: frozenset[str] = frozenset()
    """The tables that a view of the script goes on reading."""
    unplaced: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For each table, the bare names that may be meant for it or for another."""
    ambiguous: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For each table, the bare names that both it and another have."""

    @property
    def kinds(self) -> dict[str, WriteKind]:
        """The most that is done to each table."""
        return strongest((each.table, each.kind) for each in self.effects)

    @property
    def unknown_tables(self) -> SqlWarning | None:
        """Why the script may read or write more tables than are listed."""
        return next((each for each in self.warnings if each.code in _HIDING_TABLES), None)

    @property
    def unknown_datasets(self) -> SqlWarning | None:
        """Why it may use more tables, or else more files, than are listed."""
        of_files = (each for each in self.warnings if each.code == "unknown-location")
        return self.unknown_tables or next(of_files, None)

    def edges(self, dataset_of: Callable[[str], DatasetId | None]) -> tuple[ColumnEdge, ...]:
        """The model's edges, between the tables that stand for a dataset."""
        datasets = {name: dataset_of(name) for name in (*self.inputs, *self.outputs)}
        return tuple(
            ColumnEdge(source, edge.source_column, target, edge.target_column, edge.type, edge.subtype)
            for edge in (*self.columns, *self.row_columns)
            if (source := datasets.get(edge.source)) and (target := datasets.get(edge.target))
        )

    def read(self, table: str, dataset: DatasetId) -> Read:
        """What the script needs of a stored table."""
        columns, unplaced, ambiguous = (
            tuple(sorted(each.get(table, ()))) for each in (self.used, self.unplaced, self.ambiguous)
        )
        return Read(dataset, columns, self.merges_rows, table in self.under_views, unplaced, ambiguous)

    def to_json(self) -> Json:
        return {
            "inputs": list(self.inputs),
            "outputs": list(self.outputs),
            "columns": [edge._asdict() | {"type": edge.type} for edge in self.columns],
            "row_columns": [
                {key: value for key, value in edge._asdict().items() if key != "target_column"}
                for edge in self.row_columns
            ],
            "warnings": [warning._asdict() for warning in self.warnings],
        }
