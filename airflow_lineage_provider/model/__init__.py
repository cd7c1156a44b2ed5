"""The types that every other package shares.

A struct's encoded field names are the catalog's stored format. To rename a field in code, keep its old name
with `field(name=...)`. JSON output has mappings of its own, in `model.json`.
"""

from airflow_lineage_provider.model.dataset import (
    Attribute,
    Column,
    Connection,
    DatasetDetails,
    DatasetFacets,
    DatasetId,
    DatasetRecord,
    DatasetStatus,
    EventType,
)
from airflow_lineage_provider.model.finding import Finding, Location, Severity
from airflow_lineage_provider.model.gap import Gap, KnownBy, StandIn
from airflow_lineage_provider.model.history import (
    Activity,
    FindingRecord,
    Observation,
    RejectedEvent,
    Run,
    RunState,
    TaskRun,
)
from airflow_lineage_provider.model.job import (
    ColumnEdge,
    InputSql,
    Job,
    JobId,
    LineageSource,
    Origin,
    Read,
    Status,
    Write,
    WriteKind,
)
from airflow_lineage_provider.model.task import (
    SIDES,
    DagFile,
    DagFiles,
    Side,
    TaskDataset,
    TaskLineage,
    UnreadFile,
)
from airflow_lineage_provider.model.tree import Json
