"""Reads the jobs around a node, in amounts that one request of the page can afford."""

from collections.abc import Collection, Sequence

from sqlalchemy import select

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import among
from airflow_lineage_provider.catalog.queries.graph import GraphReader
from airflow_lineage_provider.catalog.queries.team_graph import TeamGraph, reworked
from airflow_lineage_provider.graph import Direction
from airflow_lineage_provider.model import DatasetId, Job, JobId, Run, keys

_jobs, _runs, _edges = tables.jobs.c, tables.runs.c, tables.column_edges.c


class NearestJobs:
    """A `JobIndex` that gives no more jobs once it has given `limit`. `is_cut` then says so."""

    def __init__(self, reader: GraphReader, limit: int) -> None:
        self._reader, self._graph, self._limit = reader, TeamGraph(reader), limit
        self._jobs: dict[int, Job] = {}
        self.is_cut = False

    def users(self, nodes: Sequence[DatasetId], direction: Direction) -> dict[DatasetId, list[Job]]:
        reader, room = self._reader, self._limit - len(self._jobs)
        users = reader.user_keys(nodes, direction)
        # A job that updates a table from itself depends on it, though it only writes it.
        writers = reader.user_keys(nodes if direction == "downstream" else (), "upstream")
        new = sorted(
            {key for listed in (*users.values(), *writers.values()) for key in listed} - self._jobs.keys()
        )
        self.is_cut |= len(new) > room
        jobs = {key: reader.job(job) for key, job in reader.read_jobs(new[:room]).items()}
        reader.aliases.nodes(
            dataset for job in jobs.values() for dataset in job.datasets
        )  # one query for all
        self._jobs |= {key: self._graph.as_nodes(job) for key, job in jobs.items()}
        for node, listed in writers.items():
            users[node].update(
                key for key in listed if key in self._jobs and node in reworked(self._jobs[key])
            )
        return {
            node: [self._jobs[key] for key in listed if key in self._jobs] for node, listed in users.items()
        }


def page_of_users(
    reader: GraphReader, node: DatasetId, direction: Direction, offset: int, limit: int
) -> tuple[list[Job], int]:
    """Some of the jobs that read or write a dataset, by name, and how many there are."""
    users = reader.user_keys([node], direction)[node]
    query = select(_jobs.id).where(among(_jobs.id, users)).order_by(_jobs.name, _jobs.id)
    page = reader.catalog.database.values(query.offset(offset).limit(limit))
    return [reader.job(job) for job in reader.read_jobs(page).values()], len(users)


def named_columns(reader: GraphReader, nodes: Collection[DatasetId]) -> dict[DatasetId, list[str]]:
    """The columns of each node that any job's column lineage names."""
    node_of = reader.node_by_key(nodes)
    found: dict[DatasetId, set[str]] = {node: set() for node in nodes}
    edges = (
        tables.column_edges.join(tables.jobs, _edges.job_id == _jobs.id)
        if reader.readable
        else tables.column_edges
    )
    for dataset, column in (
        (_edges.source_id, _edges.source_column),
        (_edges.target_id, _edges.target_column),
    ):
        query = select(dataset, column).select_from(edges).where(among(dataset, node_of), *reader.readable)
        for key, name in reader.catalog.database.rows(query.distinct()):
            found[node_of[key]].add(name)
    return {node: sorted(names - {""}) for node, names in found.items()}


def last_runs(reader: GraphReader, jobs: Collection[JobId]) -> dict[JobId, Run]:
    """The last run of each of these jobs that has one. A mapped task has failed if any of its indexes has."""
    found = {job: reader.last_runs[job] for job in jobs if job in reader.last_runs}
    mapped = {keys.job_key(job): job for job, run in found.items() if run.map_index >= 0}
    query = select(_runs.job_id, _runs.body).where(among(_runs.job_id, mapped))
    runs = [(mapped[key], rows.decode_run(body)) for key, body in reader.catalog.database.rows(query)]
    last_tries = {
        (job, run.map_index): run
        for job, run in sorted(runs, key=lambda each: each[1].at)
        if run.id == found[job].id
    }
    return found | {job: run for (job, _), run in last_tries.items() if run.state == "failed"}
