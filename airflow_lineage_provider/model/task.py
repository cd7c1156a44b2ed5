"""What is known of one task's lineage."""

from collections import Counter
from typing import Any, Literal

from msgspec import Struct

from airflow_lineage_provider.model.dataset import DatasetId
from airflow_lineage_provider.model.finding import Finding, Location
from airflow_lineage_provider.model.gap import Gap, KnownBy, StandIn
from airflow_lineage_provider.model.job import Job, WriteKind

Side = Literal["inputs", "outputs"]
SIDES: tuple[Side, ...] = ("inputs", "outputs")
ASSETS = "airflow-asset:"
"""The namespace of an Asset as something that starts a DAG, apart from the data that it stands for."""


class TaskDataset(Struct, frozen=True, omit_defaults=True):
    """One dataset of a task: how it is known, what is wrong with it, and what the task's mode makes of it.

    `written` and `emitted` are OpenLineage datasets: the client's objects, or their JSON in another process.
    """

    position: str
    """Such as `outlets[0]`."""
    side: Side
    known_by: KnownBy
    name: DatasetId
    """As it is written, less any credential. A URI has no namespace."""
    written: Any = None
    """Rendered and with its connection resolved, but not repaired. It may hold credentials."""
    emitted: Any = None
    findings: tuple[Finding, ...] = ()
    remaining: tuple[Finding, ...] = ()
    """What is still wrong once the mode has done its work."""
    gap: Gap | None = None
    """Why its whole name is not known yet."""
    is_asset: bool = False
    is_dropped: bool = False
    """Whether it names a dataset in a form that Airflow drops."""
    is_left_out: bool = False
    """Whether it is known, but Airflow does not report it and the mode adds nothing to the event."""
    has_credentials: bool = False
    line: int | None = None
    kind: WriteKind = "fills"
    """What the task does to an output."""

    def reported(self) -> list[Finding]:
        """Its findings and those that only its repair brought to light, each with its outcome."""
        if not self.findings and not self.remaining:
            return []
        before, after = ({item.code for item in items} for items in (self.findings, self.remaining))
        where = Location(position=self.position), self.name
        revealed = (item for item in self.remaining if item.code not in before)
        return [item.at(*where, repaired=item.code not in after) for item in (*self.findings, *revealed)]


class TaskLineage(Struct, frozen=True, omit_defaults=True):
    """The lineage of one task, from its DAG file or from a run. It is plain data, so it crosses a process."""

    job: Job
    """With the datasets and column edges that its mode emits, how they are known, and its gaps."""
    declared: Job
    """Also with the datasets that Airflow drops, and with the tables of unresolved connections."""
    datasets: tuple[TaskDataset, ...] = ()
    problems: tuple[Finding, ...] = ()
    """The findings that are not in `datasets`."""
    location: Location | None = None
    has_run: bool = False
    upstream: tuple[str, ...] = ()
    """The IDs of the tasks that it waits for."""
    unseen: frozenset[str] = frozenset()
    """Hashes of what decides the tables of its dbt commands and is in no manifest, such as their target."""
    parameters: tuple[str, ...] = ()
    """Those of a Python task's function, which a rule can use."""
    claim: tuple[str, str] | None = None
    """A hash of its rule and its declared datasets, and one of the code that they speak for."""

    def names(self, side: Side) -> list[DatasetId]:
        """The datasets of a side. One that is not wholly known keeps its template, or its connection's ID."""
        partial = (each.name for each in self.datasets if each.side == side and each.gap and any(each.name))
        return list(dict.fromkeys([*getattr(self.job, side), *partial]))

    @property
    def findings(self) -> list[Finding]:
        return [*(finding for each in self.datasets for finding in each.reported()), *self.problems]


class UnreadFile(Struct, frozen=True):
    """A DAG file whose tasks are not known."""

    location: Location
    cause: str
    """The first thing that went wrong. Files with one cause are mended by one step."""
    fix: str
    has_failed: bool = True
    """False if it could be imported with stand-ins, but then gave no DAG."""


class DagFile(Struct, frozen=True):
    """What was read from one file."""

    path: str
    """Within the DAG folder."""
    dag_ids: tuple[str, ...] = ()
    tasks: tuple[TaskLineage, ...] = ()
    stand_ins: tuple[StandIn, ...] = ()
    hiding: tuple[StandIn, ...] = ()
    """Those of the stand-ins that it called, looped over or branched on, and that may so hide tasks."""
    unread: UnreadFile | None = None
    digest: str = ""
    """It changes with the file, and with each of the team's modules that it imports."""
    own_modules: tuple[str, ...] = ()
    defaulted: tuple[str, ...] = ()
    """The missing Variables for which it took a default."""
    schedules: tuple[Job, ...] = ()
    """A job for each DAG that is scheduled on Assets, which are its inputs."""
    models: tuple[TaskLineage, ...] = ()
    """A dbt project is read as one more file. These are its models and exposures, if they were asked for."""
    gap: Gap | None = None
    """Why those are not known, or may have changed."""
    sql_files: tuple[str, ...] = ()
    """Those that it or its templates opened, by their paths from the DAG folder."""

    @property
    def lineages(self) -> tuple[TaskLineage, ...]:
        return self.tasks + self.models


class DagFiles(Struct, frozen=True):
    """What was read from a folder of DAG files."""

    folder: str
    files: tuple[DagFile, ...] = ()

    @property
    def tasks(self) -> list[TaskLineage]:
        return [task for file in self.files for task in file.tasks]

    @property
    def lineages(self) -> list[TaskLineage]:
        return [each for file in self.files for each in file.lineages]

    @property
    def schedules(self) -> list[Job]:
        return [job for file in self.files for job in file.schedules]

    @property
    def unread(self) -> list[UnreadFile]:
        return [file.unread for file in self.files if file.unread]

    @property
    def stand_ins(self) -> dict[StandIn, int]:
        """Each with the number of files that need it, the commonest first."""
        return dict(Counter(sorted(each for file in self.files for each in file.stand_ins)).most_common())

    @property
    def is_empty(self) -> bool:
        return not any(file.dag_ids or file.unread for file in self.files)
