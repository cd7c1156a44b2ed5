"""Joins the names of one dataset into one node of the graph."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from sqlalchemy import or_, select

from airflow_lineage_provider.catalog.db import tables
from airflow_lineage_provider.catalog.db.database import Database, among
from airflow_lineage_provider.model import DatasetId
from airflow_lineage_provider.model.keys import dataset_key

_aliases = tables.aliases.c


class Aliases:
    """Reads aliases as they are needed, and remembers them.

    `conditions` narrow the jobs whose word counts.
    """

    def __init__(self, database: Database, *conditions: Any) -> None:
        self._database = database
        names = (_aliases.from_namespace, _aliases.from_name, _aliases.to_namespace, _aliases.to_name)
        self._query = select(*names).where(*conditions).distinct()
        self._names: dict[DatasetId, tuple[DatasetId, ...]] = {}

    def names(self, datasets: Iterable[DatasetId]) -> dict[DatasetId, tuple[DatasetId, ...]]:
        """All the names of each dataset. The first is its node: the table, normalised, if any name is one."""
        wanted = list(datasets)
        self._read({dataset for dataset in wanted if dataset not in self._names})
        return {dataset: self._names[dataset] for dataset in wanted}

    def nodes(self, datasets: Iterable[DatasetId]) -> dict[DatasetId, DatasetId]:
        return {dataset: names[0] for dataset, names in self.names(datasets).items()}

    def _read(self, new: set[DatasetId]) -> None:
        joined: defaultdict[DatasetId, set[DatasetId]] = defaultdict(set)
        bettered, asked, frontier = set(), set(new), new
        while frontier:
            listed = list(map(dataset_key, frontier))
            touching = or_(among(_aliases.from_id, listed), among(_aliases.to_id, listed))
            for row in self._database.rows(self._query.where(touching)):
                name, better = DatasetId(*row[:2]), DatasetId(*row[2:])
                joined[name].add(better)
                joined[better].add(name)
                bettered.add(name)
            frontier = joined.keys() - asked
            asked |= frontier
        for start in new:
            if start not in self._names:
                group, unseen = {start}, [start]
                while unseen:
                    further = joined.get(unseen.pop(), set()) - group
                    group |= further
                    unseen += further
                self._names |= dict.fromkeys(
                    group, tuple(sorted(group, key=lambda name: (name in bettered, name)))
                )
