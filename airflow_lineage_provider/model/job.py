"""A job, its edges, and the source that owns it."""

from collections.abc import Collection, Iterable
from typing import Literal, TypeVar, get_args

from msgspec import Struct, field

from airflow_lineage_provider.model.dataset import DatasetFacets, DatasetId
from airflow_lineage_provider.model.gap import Gap, KnownBy

Target = TypeVar("Target")
Status = Literal["active", "deprecated"]
Origin = Literal["task", "event", "view", "dbt", "loader", "receiver"]
"""How a job became known. The first four are observed, and the last two are owned."""
WriteKind = Literal["fills", "defines", "changes", "deletes", "empties", "alters", "renames", "drops"]
"""Only filling makes a job a dataset's source. `alters` adds columns, and `renames` is of the old name."""
EVERY_COLUMN = "*"
"""Among a list of columns, it says that there may be any others."""


def strongest(writes: Iterable[tuple[Target, WriteKind]]) -> dict[Target, WriteKind]:
    """The most that is done to each target."""
    return dict(sorted(writes, key=lambda each: -get_args(WriteKind).index(each[1])))


class Write(Struct, frozen=True, order=True, omit_defaults=True, gc=False):
    """One thing that a job does to a dataset."""

    dataset: DatasetId
    kind: WriteKind
    columns: tuple[str, ...] = ()
    """With none, it is done to the whole dataset."""


class Read(Struct, frozen=True, order=True, omit_defaults=True, gc=False):
    """All the columns of a dataset that a job depends on, whether or not they reach an output."""

    dataset: DatasetId
    columns: tuple[str, ...]
    merges_rows: bool = False
    """As DISTINCT does. Any of the columns may then decide which rows are written."""
    is_of_view: bool = False
    """The job makes a view, which needs the dataset after the job has ended."""
    unplaced: tuple[str, ...] = ()
    """Bare names, in lower case, that may be meant for this dataset or for another of the same query."""
    ambiguous: tuple[str, ...] = ()
    """Bare names, in lower case, that both this dataset and another of the same query have."""


class InputSql(Struct, frozen=True, gc=False):
    """The SQL with which a job reads one of its inputs."""

    input: DatasetId
    sql: str


class ColumnEdge(Struct, frozen=True, order=True, omit_defaults=True, gc=False):
    """A source column that affects a target column."""

    source: DatasetId
    source_column: str
    target: DatasetId
    target_column: str
    """Empty if the source column filters, joins, groups or sorts the target's rows."""
    type: str = "DIRECT"
    """OpenLineage's type of transformation: `DIRECT` or `INDIRECT`."""
    subtype: str = ""
    description: str = ""


class Flow(Struct, frozen=True, order=True, gc=False):
    """What one of a job's runs read, and what it wrote from that."""

    inputs: tuple[DatasetId, ...]
    outputs: tuple[DatasetId, ...]


class JobId(Struct, frozen=True, order=True, gc=False):
    """An owned job is known by its source and its name, and an observed one by its namespace and its name."""

    source: str
    name: str
    namespace: str = ""


class Job(Struct, frozen=True, omit_defaults=True, gc=False):
    """Anything that reads and writes datasets: a task, a view, a loaded process or another tool's job."""

    name: str
    inputs: tuple[DatasetId, ...]
    outputs: tuple[DatasetId, ...]
    description: str | None = None
    sql: str | None = field(default=None, name="expression")
    columns: tuple[ColumnEdge, ...] = ()
    input_sql: tuple[InputSql, ...] = ()
    display_name: str | None = None
    team: str | None = None
    bounded_context: str | None = None
    owners: tuple[str, ...] = ()
    """The people or teams who answer for it."""
    dataset_facets: tuple[DatasetFacets, ...] = ()
    exempt: str | None = None
    """Why a task needs no lineage, if it does not."""
    silenced: tuple[str, ...] = ()
    """The finding codes that a task's author has silenced."""
    has_column_gaps: bool = False
    """Its SQL could be traced only in part, so it may use more columns than its edges name."""
    operator: str | None = None
    """The class of a task's operator."""
    callable: str | None = None
    """A Python task's function, as a rule names it."""
    known_by: tuple[KnownBy, ...] = ()
    gaps: tuple[Gap, ...] = ()
    fingerprint: str | None = None
    """It changes with a task's class, arguments, templates and code."""
    fingerprint_parts: tuple[str, ...] = ()
    """A hash of each argument, and of the DAG's source. A file has those that are the same everywhere."""
    writes: tuple[Write, ...] = ()
    """It fills each output that is not here. A table that it only drops or alters need not be an output."""
    reads: tuple[Read, ...] = ()
    """Where its SQL is known. A table that it reads only to write it again is here, and is no input."""
    flows: tuple[Flow, ...] = ()
    """Where its runs differ, as map indexes may. With none, every input feeds every output."""
    # An owned job is stored without the fields below. They come from its source when it is read.
    origin: Origin | None = None
    source: str | None = None
    namespace: str | None = None
    dag: str | None = None
    task: str | None = None

    @property
    def id(self) -> JobId:
        return JobId(self.source, self.name) if self.source else JobId("", self.name, self.namespace or "")

    @property
    def datasets(self) -> tuple[DatasetId, ...]:
        return self.inputs + self.outputs

    @property
    def kinds(self) -> dict[DatasetId, WriteKind]:
        """The most that it does to each dataset that it writes."""
        filled: dict[DatasetId, WriteKind] = dict.fromkeys(self.outputs, "fills")
        return filled | strongest((each.dataset, each.kind) for each in self.writes)

    def beyond(self, names: Collection[DatasetId], is_down: bool) -> tuple[DatasetId, ...]:
        """The outputs that a dataset with these names feeds, or upstream, the inputs that feed it."""
        others = self.outputs if is_down else self.inputs
        if not self.flows:
            return others
        own, apart = list[tuple[DatasetId, ...]](), set[DatasetId]()
        for flow in self.flows:
            near, far = (flow.inputs, flow.outputs) if is_down else (flow.outputs, flow.inputs)
            if any(name in near for name in names):
                own.append(far)
            else:
                apart.update(far)
        # A dataset that is in no flow, as one that only a DAG file names, may go with any.
        apart.difference_update(*own)
        return tuple(each for each in others if each not in apart) if own else others


LINEAGE_FIELDS = (
    "inputs",
    "outputs",
    "columns",
    "dataset_facets",
    "sql",
    "known_by",
    "gaps",
    "writes",
    "reads",
    "flows",
    "has_column_gaps",
    "fingerprint",
    "fingerprint_parts",
)
"""The fields of a job that its current runs decide."""
DEFAULT_NAMESPACE = "default"
DEFAULT_RECEIVER_ID = "event-receiver"
METADATA_SET, METADATA_PROPERTY = "Lineage Loader", "Loader Instance"
"""The usual source and key of the tag that holds a source's name."""


class LineageSource(Struct, frozen=True):
    """A loader instance or a receiver. It owns the jobs that it writes, and shapes their events."""

    name: str
    kind: Literal["loader", "receiver"] = "loader"
    job_namespace: str = "default"
    workflow_name: str | None = None
    connection: str | None = None
    metadata_set: str | None = None
    metadata_property: str | None = None
    dag_id: str | None = None
    """The DAG that last ran it."""

    def job_name(self, job: Job) -> str:
        """The name that backends know.

        Two loader instances may hold the same row, so theirs have a prefix.
        """
        return f"{self.name}.{job.name}" if self.kind == "loader" else job.name
