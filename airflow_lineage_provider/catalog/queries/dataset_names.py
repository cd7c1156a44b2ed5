"""Looks up the graph's datasets by a key, by a name or by words, and lists them in batches."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from sqlalchemy import func, or_, select

from airflow_lineage_provider.catalog.db import tables
from airflow_lineage_provider.catalog.db.database import among
from airflow_lineage_provider.model import DatasetId, keys
from airflow_lineage_provider.model.keys import dataset_key

if TYPE_CHECKING:
    from airflow_lineage_provider.catalog.queries.graph import GraphReader

_datasets, _jobs, _flows, _aliases = tables.datasets.c, tables.jobs.c, tables.flows.c, tables.aliases.c
_FULL_NAME = _datasets.namespace + "/" + _datasets.name
FLOWS_AND_JOBS = tables.flows.join(tables.jobs, _flows.process_id == _jobs.id)
_MANY = 5000


class DatasetNames:
    """It finds only what the reader may read, and gives each dataset as its node."""

    def __init__(self, reader: "GraphReader") -> None:
        self._reader, self._database = reader, reader.catalog.database

    def matching(self, search: str, offset: int, limit: int) -> list[DatasetId]:
        """By name. Each word of the search is in a dataset's name, or in that of its source or a DAG."""
        return self._nodes(self._names(*self._conditions(search), offset=offset, limit=limit))

    def batch(self, search: str, offset: int, limit: int) -> tuple[list[DatasetId], int]:
        """Some of the datasets that the search finds, and how many names it finds.

        Batches follow each other by name. Too many names to sort are cut into batches by key instead.
        """
        query = select(_datasets.id).where(*self._conditions(search), _datasets.status != "deprecated")
        found = self._database.values(query.distinct())
        if self._reader.readable:
            used = select(_flows.dataset_id)
            if len(found) > _MANY:
                jobs = select(_jobs.id).where(*self._reader.readable)
                used = used.where(_flows.process_id.in_(jobs))
            else:
                used = used.select_from(FLOWS_AND_JOBS).where(
                    among(_flows.dataset_id, found), *self._reader.readable
                )
            found = list(set(self._database.values(used.distinct())).intersection(found))
        total = len(found)
        if total > _MANY:
            found, offset = sorted(found)[offset : offset + limit], 0
        return self._nodes(self._names(among(_datasets.id, found), offset=offset, limit=limit)), total

    def by_key(self, key: int) -> DatasetId | None:
        found = self._names(_datasets.id == key) or self._better_names(_aliases.to_id == key)
        return next(iter(self._nodes(found)), None)

    def named(self, text: str, limit: int = 20) -> list[DatasetId]:
        """The datasets that the text names best: with their namespace, without it, or by their last parts."""
        whole = [dataset_key(DatasetId(*parts)) for parts in _splits(text)]
        found = self._names(among(_datasets.id, whole), limit=limit) + self._better_names(
            among(_aliases.to_id, whole)
        )
        if not found:
            found = self._names(_ends_with(_FULL_NAME, text), limit=limit)
            found += self._better_names(
                _ends_with(_aliases.to_namespace + "/" + _aliases.to_name, text), limit
            )
        return self._nodes([dataset for dataset in found if dataset.name == text] or found)

    def _nodes(self, datasets: Iterable[DatasetId]) -> list[DatasetId]:
        return list(dict.fromkeys(self._reader.aliases.nodes(datasets).values()))

    def visible(self) -> list[Any]:
        used = select(_flows.dataset_id).select_from(FLOWS_AND_JOBS).where(_flows.dataset_id == _datasets.id)
        return [
            _datasets.status != "deprecated",
            *([used.where(*self._reader.readable).exists()] if self._reader.readable else []),
        ]

    def _conditions(self, search: str) -> list[Any]:
        conditions = []
        for word in search.split():
            named = (each for each in self._reader.sources.values() if word.lower() in each.name.lower())
            sources = [keys.key(source.name) for source in named]
            # A source that several DAGs share has only the last as its own.
            of_dag = select(_flows.dataset_id).select_from(FLOWS_AND_JOBS)
            of_dag = of_dag.where(like(_jobs.dag_id, "%", word, "%"), *self._reader.readable)
            conditions.append(
                or_(
                    like(_FULL_NAME, "%", word, "%"),
                    among(_datasets.owner_id, sources),
                    _datasets.id.in_(of_dag),
                )
            )
        return conditions

    def _names(self, *conditions: Any, offset: int = 0, limit: int = 1) -> list[DatasetId]:
        namespace, name = func.min(_datasets.namespace), func.min(_datasets.name)
        query = select(namespace, name).where(*conditions, *self.visible())
        query = query.group_by(_datasets.id).order_by(name, namespace).offset(offset).limit(limit)
        return [DatasetId(*row) for row in self._database.rows(query)]

    def _better_names(self, condition: Any, limit: int = 1) -> list[DatasetId]:
        """Normalised names and tables, which perhaps no job used as they are."""
        query = select(_aliases.to_namespace, _aliases.to_name).where(
            condition, *self._reader.readable_aliases
        )
        return [DatasetId(*row) for row in self._database.rows(query.distinct().limit(limit))]


def _ends_with(column: Any, text: str) -> Any:
    whole_parts = (like(column, start, text, "") for start in ("", "%.", "%/", "%:"))
    return like(column, "%", text, "") & or_(*whole_parts)  # The first test spares most rows the others.


def like(column: Any, before: str, text: str, after: str) -> Any:
    # PostgreSQL refuses a NUL and SQLite ends the pattern there, and neither takes a lone surrogate.
    literal = re.sub("[\0\ud800-\udfff]", "_", re.sub(r"[!%_]", r"!\g<0>", text))
    return column.ilike(f"{before}{literal}{after}", escape="!")


def _splits(text: str) -> Iterator[tuple[str, str]]:
    """Each namespace and name that `str(DatasetId)` would print as the text."""
    for slash in re.finditer("/", text):
        namespace, name = text[: slash.start()], text[slash.end() :]
        yield from ((namespace + end, start + name) for end in ("", "/") for start in ("", "/"))
