"""Reads the one graph of tasks, views, loads and ingested jobs."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from msgspec.structs import astuple, replace
from sqlalchemy import func, or_, select

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import among
from airflow_lineage_provider.catalog.lineage.aliases import IN_FORCE, Aliases
from airflow_lineage_provider.catalog.queries.dataset_names import FLOWS_AND_JOBS, DatasetNames
from airflow_lineage_provider.graph import DIRECTIONS, Direction, Node, Trace, neighbourhood, walk
from airflow_lineage_provider.graph.renames import renames
from airflow_lineage_provider.model import (
    DatasetDetails,
    DatasetId,
    DatasetRecord,
    Job,
    JobId,
    Json,
    Origin,
    Run,
    keys,
)
from airflow_lineage_provider.model.keys import dataset_key

if TYPE_CHECKING:
    from airflow_lineage_provider.catalog.facade import Catalog

_datasets, _jobs, _flows, _aliases = tables.datasets.c, tables.jobs.c, tables.flows.c, tables.aliases.c


class _Part(JobId, frozen=True, kw_only=True):
    """A job, as far as it leads from one dataset to these."""

    beyond: tuple[DatasetId, ...]
    side: Direction


class GraphReader:
    """Reads the active jobs that the DAGs in `dag_ids` wrote, and their datasets. With None it reads all.

    A dataset is returned as its node, whichever of its names a job used. The reader remembers what it has
    read, so use one for one `Catalog.snapshot()`.
    """

    def __init__(self, catalog: "Catalog", dag_ids: Collection[str] | None = None) -> None:
        self.catalog, self.dag_ids = catalog, dag_ids
        self._database = catalog.database
        self._sources = {keys.key(name): source for name, source in catalog.sources().items()}
        self.sources = {
            each.name: each for each in self._sources.values() if dag_ids is None or each.dag_id in dag_ids
        }
        self.readable = tables.of_dags(_jobs, dag_ids)
        declared = select(_jobs.id).where(_jobs.id == _aliases.job_id, *self.readable)
        self.readable_aliases = [IN_FORCE, *([declared.exists()] if self.readable else [])]
        self.aliases = Aliases(catalog, *self.readable_aliases)
        self.last_runs: dict[JobId, Run] = {}
        """Of the observed jobs that have been read."""
        self._read: dict[JobId, Job] = {}
        self._ids: dict[int, JobId] = {}

    @property
    def names(self) -> DatasetNames:
        return DatasetNames(self)

    def records(self, nodes: Iterable[DatasetId]) -> defaultdict[DatasetId, list[tuple[Json, DatasetRecord]]]:
        """What is said of each node under any of its names, and the source or job that says it."""
        node_of = self.node_by_key(nodes)
        columns = (
            _datasets.id,
            _datasets.owner_id,
            _jobs.name,
            _jobs.dag_id,
            _datasets.dag_id,
            *rows.DATASET_COLUMNS,
        )
        query = select(*columns).select_from(
            tables.datasets.outerjoin(tables.jobs, _datasets.owner_id == _jobs.id)
        )
        readable = [or_(_jobs.id.is_(None), *self.readable)] if self.readable else []
        found, users = defaultdict(list), self._using_dags(node_of)
        for key, owner, job, dag, described_by, *row in self._database.rows(
            query.where(among(_datasets.id, node_of), _datasets.status != "deprecated", *readable)
        ):
            source, record = self._sources.get(owner), rows.decode_dataset(row)
            if name := self.aliases.new_names.get(record.id):
                # Nothing links by an old name any more, but the table keeps its columns and owners.
                said = record.details.facets if record.details else {}
                kept = {facet: said[facet] for facet in said.keys() & {"schema", "ownership"}}
                record = DatasetRecord(name, details=DatasetDetails(facets=kept))
            if source is None:
                dags = [dag]
            else:
                dags = users.get((key, owner), [source.dag_id] if self.dag_ids is None else [])
                if (
                    source.kind == "receiver"
                    and self.dag_ids is not None
                    and described_by not in self.dag_ids
                ):
                    record = replace(record, details=None)
            for each in dags:
                found[node_of[key]].append(({"dag": each, "owner": source.name if source else job}, record))
        return found

    def _using_dags(self, datasets: Collection[int]) -> dict[tuple[int, int], list[str | None]]:
        """The readable DAGs behind each source's record of a dataset. Several DAGs may share a source."""
        query = select(_flows.dataset_id, _jobs.owner_id, _jobs.dag_id).distinct().select_from(FLOWS_AND_JOBS)
        # Adding 0 keeps the database from walking all the jobs of a source.
        query = query.where(
            among(_flows.dataset_id, datasets), among(_jobs.owner_id + 0, self._sources), *self.readable
        )
        found = defaultdict(list)
        for key, owner, dag in self._database.rows(query):
            found[key, owner].append(dag)
        return found

    def count_jobs(self, origin: Origin | None = None) -> int:
        return int(self._database.values(self._active(func.count(), origin))[0])

    def job_keys(self) -> list[int]:
        return self._database.values(self._active(_jobs.id))

    def some_jobs(self, limit: int) -> list[JobId]:
        return sorted(self.read_jobs(self._database.values(self._active(_jobs.id).limit(limit))).values())

    def tasks(self) -> list[Job]:
        """Every recorded task."""
        return self.jobs_of("task")

    def jobs_of(self, origin: Origin) -> list[Job]:
        ids = self.read_jobs(self._database.values(self._active(_jobs.id, origin)))
        return [self._read[job] for job in sorted(ids.values())]

    def _active(self, column: Any, origin: Origin | None = None) -> Any:
        query = select(column).where(_jobs.status == "active", *self.readable)
        return query.where(_jobs.origin == origin) if origin else query

    def read_jobs(self, wanted: Collection[int]) -> dict[int, JobId]:
        """The IDs of the jobs with these keys. `job` then gives each without a query."""
        if new := [key for key in wanted if key not in self._ids]:
            query = select(_jobs.id, _jobs.owner_id, _jobs.body, _jobs.dag_id, _jobs.last_run)
            query = query.where(among(_jobs.id, new), _jobs.status == "active", *self.readable)
            found = self._database.rows(query)
            jobs = self.catalog.observed.completed({row[0]: rows.decode_job(row[2]) for row in found})
            for key, owner, _, dag, last_run in found:
                job = jobs[key]
                if not job.origin:
                    source = self._sources[owner]
                    job = replace(
                        job, origin=source.kind, source=source.name, namespace=source.job_namespace, dag=dag
                    )
                if self.aliases.names(old for old, _ in renames(job)):
                    read = (
                        each for each in job.inputs if (dataset_key(each), key) not in self.aliases.retired
                    )
                    job = replace(job, inputs=tuple(read))
                self._ids[key], self._read[job.id] = job.id, job
                if last_run and not (run := rows.decode_run(last_run)).is_statement:
                    self.last_runs[job.id] = run
        return {key: self._ids[key] for key in wanted if key in self._ids}

    def job(self, job: JobId) -> Job:
        """A job whose ID this reader has returned. Its datasets are named as they were sent."""
        return self._read[job]

    def neighbours(
        self, nodes: Sequence[Node], direction: Direction, limit: int | None
    ) -> dict[Node, list[Node]]:
        """At most `limit` of the nodes that are one step from each of these, in a few queries."""
        sent = {node: self._side(node, direction) for node in nodes if isinstance(node, JobId)}
        node_of = self.aliases.nodes(dataset for datasets in sent.values() for dataset in datasets)
        found: dict[Node, list[Node]] = {
            job: [*islice(dict.fromkeys(node_of[dataset] for dataset in datasets), limit)]
            for job, datasets in sent.items()
        }
        users = self.user_keys([node for node in nodes if isinstance(node, DatasetId)], direction)
        kept = {node: sorted(jobs)[:limit] for node, jobs in users.items()}
        ids = self.read_jobs({key for jobs in kept.values() for key in jobs})
        return found | {node: sorted(ids[key] for key in jobs) for node, jobs in kept.items()}

    def around(self, centre: Node, limit: int) -> list[Node]:
        """The centre, and at most `limit` nodes on each side of it."""
        found = neighbourhood(centre, self._onward, limit)
        return list({JobId(*astuple(each)[:3]) if isinstance(each, _Part) else each: None for each in found})

    def _onward(
        self, nodes: Sequence[Node], direction: Direction, limit: int | None
    ) -> dict[Node, list[Node]]:
        """As `neighbours`, for a walk: a job that is reached by one run's dataset stands for that run."""
        return {
            node: [self._part(each, node, direction) for each in near]
            for node, near in self.neighbours(nodes, direction, limit).items()
        }

    def _part(self, node: Node, reached_from: Node, side: Direction) -> Node:
        if isinstance(node, DatasetId) or isinstance(reached_from, JobId) or not self._read[node].flows:
            return node
        job, is_down = self._read[node], side == "downstream"
        beyond = job.beyond(self.aliases.names([reached_from])[reached_from], is_down)
        if beyond == self._side(node, side):
            return node
        part = _Part(*astuple(node), beyond=beyond, side=side)
        self._read[part] = replace(job, outputs=beyond) if is_down else replace(job, inputs=beyond)
        if node in self.last_runs:
            self.last_runs[part] = self.last_runs[node]
        return part

    def degrees(self, nodes: Iterable[Node]) -> Counter[tuple[Node, Direction]]:
        """How many neighbours each node has on each side."""
        listed = list(nodes)
        datasets = [node for node in listed if isinstance(node, DatasetId)]
        jobs = [node for node in listed if isinstance(node, JobId)]
        found: Counter[tuple[Node, Direction]] = Counter()
        for side in DIRECTIONS:
            found.update({(node, side): len(users) for node, users in self.user_keys(datasets, side).items()})
            found.update({(job, side): len(near) for job, near in self.neighbours(jobs, side, None).items()})
        return found

    def trace(
        self, dataset: DatasetId, directions: Iterable[Direction], limit: int | None, depth: int | None
    ) -> Trace:
        """What is upstream or downstream of a node. `depth` counts jobs, each with the datasets beyond it."""
        start: Node = dataset
        sides = {side: walk(start, side, self._onward, limit, depth and 2 * depth) for side in directions}
        nodes = {node for reached, _ in sides.values() for node in reached}
        names = self.aliases.names(node for node in nodes if isinstance(node, DatasetId))
        others = {node: all_names[1:] for node, all_names in names.items()}
        records = self.records(names)
        facets = {node: [each.details.facets for _, each in records[node] if each.details] for node in names}
        return Trace(dataset, sides, self.degrees(nodes), self._read, self.last_runs, others, facets)

    def _side(self, job: JobId, direction: Direction) -> tuple[DatasetId, ...]:
        return self._read[job].inputs if direction == "upstream" else self._read[job].outputs

    def user_keys(
        self, nodes: Collection[DatasetId], direction: Direction
    ) -> defaultdict[DatasetId, set[int]]:
        """The keys of the jobs that write each node (upstream) or read it (downstream)."""
        node_of, found = self.node_by_key(nodes), defaultdict(set)
        query = select(_flows.dataset_id, _flows.process_id).select_from(
            FLOWS_AND_JOBS if self.readable else tables.flows
        )
        query = query.where(
            among(_flows.dataset_id, node_of), _flows.is_output == (direction == "upstream"), *self.readable
        )
        for dataset, job in self._database.rows(query) if nodes else ():
            if (dataset, job) not in self.aliases.retired:
                found[node_of[dataset]].add(job)
        return found

    def node_by_key(self, nodes: Iterable[DatasetId]) -> dict[int, DatasetId]:
        return {
            dataset_key(name): node for node, names in self.aliases.names(nodes).items() for name in names
        }
