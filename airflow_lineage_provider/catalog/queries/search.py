"""Finds datasets, crawled assets, jobs, DAGs and columns by words in their names."""

from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import select

from airflow_lineage_provider.catalog.db import tables
from airflow_lineage_provider.catalog.db.database import among
from airflow_lineage_provider.catalog.queries.dataset_names import like
from airflow_lineage_provider.catalog.queries.graph import GraphReader
from airflow_lineage_provider.model import Column, DatasetId, Job, keys

MOST = 200
"""A search stops once it has more matches than this, so a common word costs less than a rare one."""

_datasets, _jobs, _aliases = tables.datasets.c, tables.jobs.c, tables.aliases.c
_edges, _assets, _columns = tables.column_edges.c, tables.crawled_assets.c, tables.crawled_columns.c


class Search:
    """Every word must be in the name, in any case. It finds only what the reader may read.

    No DAG wrote the crawled assets, so only a reader of all DAGs finds them.
    """

    def __init__(self, reader: GraphReader, text: str) -> None:
        self._reader, self._database = reader, reader.catalog.database
        self._words = text.split() or [""]
        # In `orders.total` and in `orders total`, the column is the last part.
        table, _, self.column = self._words[-1].lower().rpartition(".")
        self._table_words = [*self._words[:-1], *filter(None, [table])]
        connections = reader.catalog.inventory.connections() if reader.dag_ids is None else []
        self._connections = {keys.key(connection.name): connection.name for connection in connections}

    def datasets(self) -> list[DatasetId]:
        reader, found = self._reader, []
        for namespace, name, conditions in (
            (_datasets.namespace, _datasets.name, reader.names.visible()),
            (_aliases.to_namespace, _aliases.to_name, reader.readable_aliases),
        ):
            query = select(namespace, name).where(*conditions)
            some = self._some(query.where(*_having(namespace + "/" + name, self._words)), name)
            if len(some) > MOST:
                # A word that a namespace holds would crowd out the names that hold it.
                some += self._database.rows(query.where(*_having(name, self._words)).distinct().limit(MOST))
            found += some
        return list(dict.fromkeys(reader.aliases.nodes(DatasetId(*row) for row in found).values()))

    def assets(self) -> list[tuple[str, str]]:
        """Each with the name of its connection first."""
        query = select(_assets.connection_id, _assets.name).where(*_having(_assets.name, self._words))
        found = self._some(query, _assets.name) if self._connections else []
        return [(self._connections[key], name) for key, name in found]

    def jobs(self) -> list[Job]:
        query = select(_jobs.id).where(*_having(_jobs.name, self._words), *self._active())
        found = self._reader.read_jobs([key for (key,) in self._some(query, _jobs.name)])
        return [self._reader.job(job) for job in found.values()]

    def dags(self) -> list[str]:
        query = select(_jobs.dag_id).where(*_having(_jobs.dag_id, self._words), *self._active())
        return [dag for (dag,) in self._some(query, _jobs.dag_id)]

    def columns(self) -> list[tuple[DatasetId, str]]:
        """Those that column lineage names."""
        reader, found = self._reader, []
        readable = [select(_jobs.id).where(_jobs.id == _edges.job_id, *reader.readable).exists()]
        for key, column in (
            (_edges.source_id, _edges.source_column),
            (_edges.target_id, _edges.target_column),
        ):
            in_table = select(_datasets.id).where(_datasets.id == key, *self._in_table(_datasets.name))
            # Adding 0 keeps SQLite from walking the key's index, which is five times slower than the table.
            query = select((key + 0).label("key"), column).where(
                *_having(column, [self.column]),
                *([in_table.exists()] if self._table_words else []),
                *(readable if reader.readable else []),
            )
            found += self._some(query, column, self.column)
        query = select(_datasets.id, _datasets.namespace, _datasets.name).distinct()
        listed = query.where(among(_datasets.id, {key for key, _ in found}), *reader.names.visible())
        names = {key: DatasetId(*name) for key, *name in self._database.rows(listed)}
        nodes = reader.aliases.nodes(names.values())
        return [(nodes[names[key]], column) for key, column in found if key in names and column]

    def described(self) -> list[DatasetId]:
        """The datasets whose schema may hold the column."""
        query = select(_datasets.namespace, _datasets.name).where(
            *_having(_datasets.details, [self.column]),
            *self._in_table(_datasets.name),
            *self._reader.names.visible(),
        )
        found = (DatasetId(*row) for row in self._database.rows(query.distinct().limit(MOST + 1)))
        return list(dict.fromkeys(self._reader.aliases.nodes(found).values()))

    def asset_columns(self) -> list[tuple[str, str, str]]:
        """Each as its connection, its asset and its own name."""
        query = select(tables.crawled_columns).where(
            *_having(_columns.body, [self.column]), *self._in_table(_columns.asset)
        )
        return [
            (self._connections[key], asset, column.name)
            for key, asset, body in (self._database.rows(query.limit(MOST + 1)) if self._connections else ())
            for column in msgspec.json.decode(body, type=list[Column])
            if self.column in column.name.lower()
        ]

    def _active(self) -> list[Any]:
        return [_jobs.status == "active", *self._reader.readable]

    def _in_table(self, name: Any) -> list[Any]:
        return _having(name, self._table_words)

    def _some(self, query: Any, name: Any, ending: str | None = None) -> list[tuple[Any, ...]]:
        """Among too many matches, the names that end in the last word are still found."""
        found = list(self._database.rows(query.distinct().limit(MOST + 1)))
        if len(found) > MOST and (ending := ending or self._words[-1]):
            found += self._database.rows(query.where(like(name, "%", ending, "")).distinct().limit(MOST))
        return list(dict.fromkeys(map(tuple, found)))


def _having(text: Any, words: Sequence[str]) -> list[Any]:
    return [like(text, "%", word, "%") for word in words]
