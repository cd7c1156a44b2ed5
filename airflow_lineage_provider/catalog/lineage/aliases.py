"""Joins the names of one dataset into one node of the graph."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from sqlalchemy import case, or_, select

from airflow_lineage_provider.catalog.db import rows, tables
from airflow_lineage_provider.catalog.db.database import among
from airflow_lineage_provider.catalog.lineage.job_update import Alias, alias_row
from airflow_lineage_provider.graph import Graph, walk
from airflow_lineage_provider.graph.renames import is_one_table, renames
from airflow_lineage_provider.model import DatasetId, Job
from airflow_lineage_provider.model.keys import dataset_key
from airflow_lineage_provider.model.tree import differs_in_case, is_local

if TYPE_CHECKING:
    from airflow_lineage_provider.catalog.facade import Catalog

_aliases, _flows, _jobs = tables.aliases.c, tables.flows.c, tables.jobs.c
_SHARD = re.compile(r"20\d\d[01]\d[0-3]\d$")
_IS_USED = select(_flows.dataset_id).where(_flows.dataset_id == _aliases.to_id).exists()
IN_FORCE = or_(_aliases.to_name.not_like("%*"), _aliases.from_name.contains("*"), _IS_USED)
"""Shards are one table only once a job names their wildcard."""


def implied(job: Job) -> Iterator[Alias]:
    """Its renames, and from each daily shard in BigQuery to the wildcards for its month, year and so on."""
    yield from renames(job)
    for dataset in dict.fromkeys(job.datasets):
        if dataset.namespace == "bigquery" and (day := _SHARD.search(dataset.name)):
            for end in range(day.start(), day.end(), 2):
                yield dataset, DatasetId(dataset.namespace, f"{dataset.name[:end]}*")


def upgrade_aliases(catalog: "Catalog") -> None:
    """Join the spellings and shards of jobs that an older format stored, and part their local tables.

    All other aliases stay, since the policy that made them may not be today's.
    """
    database, active = catalog.database, select(_jobs.id, _jobs.body).where(_jobs.status == "active")
    for page in database.pages(active, _jobs.id, 500):
        jobs = {key: rows.decode_job(body) for key, body in page}
        for row in database.rows(select(tables.aliases).where(among(_aliases.job_id, jobs))):
            better, job = DatasetId(row.to_namespace, row.to_name), jobs[row.job_id]
            if is_local(better):
                database.delete(tables.aliases, [tuple(row[:3])])
            else:
                jobs[row.job_id] = replace(job, inputs=(*job.inputs, better))
        for key, job in jobs.items():
            cases = (each for each in catalog.writer.intake.aliases(job) if differs_in_case(*each))
            database.insert(tables.aliases, [alias_row(key, each) for each in (*cases, *implied(job))])


class Aliases:
    """Reads aliases as they are needed, and remembers them.

    `conditions` narrow the jobs whose word counts.
    """

    def __init__(self, catalog: "Catalog", *conditions: Any) -> None:
        self._database, self._observed = catalog.database, catalog.observed
        names = (_aliases.from_namespace, _aliases.from_name, _aliases.to_namespace, _aliases.to_name)
        renamer = case((_aliases.is_rename, _aliases.job_id))
        self._query = select(*names, _IS_USED, renamer).where(*conditions).distinct()
        self._names: dict[DatasetId, tuple[DatasetId, ...]] = {}
        self.new_names: dict[DatasetId, DatasetId] = {}
        self.retired: set[tuple[int, int]] = set()
        """The keys of each old name that is part of its table's node, and of the job that renamed it."""

    def names(self, datasets: Iterable[DatasetId]) -> dict[DatasetId, tuple[DatasetId, ...]]:
        """All the names of each dataset. The first is its node: the table, normalised, if any name is one."""
        wanted = list(datasets)
        if new := {dataset for dataset in wanted if dataset not in self._names}:
            self._read(new)
        return {dataset: self._names[dataset] for dataset in wanted}

    def nodes(self, datasets: Iterable[DatasetId]) -> dict[DatasetId, DatasetId]:
        return {dataset: names[0] for dataset, names in self.names(datasets).items()}

    def _read(self, new: set[DatasetId]) -> None:
        joined, bettered, hidden, asked, frontier = Graph[DatasetId](), set(), set(), set(new), new
        moves: list[tuple[DatasetId, DatasetId, int]] = []
        while frontier:
            listed, reached = list(map(dataset_key, frontier)), set[DatasetId]()
            touching = or_(among(_aliases.from_id, listed), among(_aliases.to_id, listed))
            for row in self._database.rows(self._query.where(touching)):
                name, better = DatasetId(*row[:2]), DatasetId(*row[2:4])
                reached.update((name, better))
                if row[5]:
                    moves.append((name, better, row[5]))
                    continue
                joined.connect(name, better)
                joined.connect(better, name)
                # Spellings meet at the name in one case, which is not shown unless a job uses it.
                if not row[4] and differs_in_case(name, better):
                    hidden.add(better)
                else:
                    bettered.add(name)
            frontier = reached - asked
            asked |= frontier
        for start in asked:
            if not joined.degree(start, "downstream"):
                self._names[start] = (start,)
            elif start not in self._names:
                group = set(walk(start, "downstream", joined.neighbours)[0])
                names = tuple(sorted(group - hidden, key=lambda name: (name in bettered, name)))
                self._names |= dict.fromkeys(group, names)
        for old, name, job in [move for move in sorted(set(moves)) if self._is_one_table(*move[:2])]:
            self.retired.add((dataset_key(old), job))
            self.new_names |= dict.fromkeys(self._names[old], self.new_names.get(name, name))
            names = tuple(dict.fromkeys(self._names[name] + self._names[old]))
            same = (each for each in asked if self._names[each][0] in names)
            self._names |= dict.fromkeys(same, names)

    def _is_one_table(self, *ends: DatasetId) -> bool:
        old, new = (set(self._names[end]) for end in ends)
        users = select(_flows.process_id).where(among(_flows.dataset_id, map(dataset_key, old | new)))
        return is_one_table(old, new, self._observed.histories(set(self._database.values(users))).values())
