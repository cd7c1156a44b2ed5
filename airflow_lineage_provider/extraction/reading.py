"""One task while it is read: what the extractors are given, and what they have found so far."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import msgspec

from airflow_lineage_provider.extraction.context import Context, Reported
from airflow_lineage_provider.extraction.options import Options
from airflow_lineage_provider.extraction.validator import TaskValidator
from airflow_lineage_provider.model import ColumnEdge, DatasetId, Finding, Gap, Read, TaskDataset, Write

if TYPE_CHECKING:
    from airflow_lineage_provider.sql.result import SqlLineage


class TaskReading(msgspec.Struct):
    task: Any
    context: Context
    options: Options
    validator: TaskValidator
    reported: Reported | None
    """What is left of it for the next extractor."""
    is_own: bool
    """False for the event of a query that a hook ran."""
    datasets: list[TaskDataset] = []
    columns: dict[DatasetId, list[ColumnEdge]] = {}
    """By output, between the names as they are written. They replace the edges in that output's facet."""
    written_columns: dict[DatasetId, list[str]] = {}
    writes: list[Write] = []
    reads: list[Read] = []
    scripts: list[str] = []
    """Its SQL, with all that its templates include."""
    routines: list[str] = []
    """The definitions in the repository of those that its SQL calls."""
    unseen: set[str] = set()
    gaps: list[Gap] = []
    problems: list[Finding] = []
    exempt: str | None = None
    """Why an extractor knows that the task moves no data."""
    has_all_tables: bool = False
    """Whether the event was given every table of the task's SQL."""

    def add_effects(self, lineage: "SqlLineage", names: Mapping[str, DatasetId]) -> None:
        """Note what some SQL does to each of these tables, and which of their columns it depends on."""
        self.writes += (
            Write(names[each.table], each.kind, each.columns)
            for each in lineage.effects
            if each.table in names
        )
        self.reads += (lineage.read(table, names[table]) for table in lineage.used if table in names)
