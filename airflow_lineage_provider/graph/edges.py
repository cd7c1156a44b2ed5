"""The edges that one job gains and loses. What is only known better or worse than before is no change."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from more_itertools import map_reduce

from airflow_lineage_provider import gaps
from airflow_lineage_provider.graph.dbt_tasks import runs_dbt
from airflow_lineage_provider.graph.usage import Usage
from airflow_lineage_provider.model import DatasetId, Job, WriteKind
from airflow_lineage_provider.model.job import EVERY_COLUMN

Side = Literal["input", "output"]


class Edge(NamedTuple):
    """A job's use of a table, or of one of its columns."""

    job: str
    side: Side
    dataset: DatasetId
    column: str | None
    kind: WriteKind = "fills"


class Key(NamedTuple):
    side: Side
    dataset: DatasetId
    column: str
    kind: WriteKind


Edges = dict[Key, Edge]


class EdgeChange(NamedTuple):
    added: list[Edge]
    removed: list[Edge]
    rewired: list[Edge]
    unknown: list[str]


def compare_edges(before: Usage | None, after: Usage | None) -> EdgeChange:
    old, new = ({_key(edge): edge for edge in _edges(each)} if each else {} for each in (before, after))
    added, removed = _only(new, old, after), _only(old, new, before)
    hidden = {key for key in removed if _is_under_star(key, new)}
    # What reads every column has not stopped reading one.
    untold = {key.dataset for key in hidden if key.side == "output" or not _is_under_star(key, old)}
    # Beside a `*` that stays, a name is one more that the job has come to use.
    added -= {key for key in added if _is_under_star(key, old) and not _is_under_star(key, new)}
    rewired = set[Key]()
    if before and after:
        if not _is_only_known_differently(before.job, after.job):
            moved = _rewired(before.job, after.job)
            rewired = {key for key in new.keys() & old if key.side == "output" and key[1:3] in moved}
        else:
            kept = before.reads.keys() & after.reads.keys()
            unsure = {key for key in added | removed if key.side == "input" and key.dataset in kept}
            added, removed = added - unsure, removed - unsure
    unknown = list(_unknown(before.job, after.job, untold)) if before and after else []
    return EdgeChange(_listed(added, new), _listed(removed - hidden, old), _listed(rewired, new), unknown)


def in_order(edges: Iterable[Edge]) -> list[Edge]:
    return sorted(edges, key=lambda edge: (edge.job, _key(edge)))


def _edges(usage: Usage) -> Iterator[Edge]:
    job = usage.job
    for dataset in job.inputs:
        yield from (Edge(job.name, "input", dataset, each) for each in (None, *usage.reads[dataset].values()))
    for dataset, most in job.kinds.items():
        own = usage.writes[dataset]
        # A load with no list of columns fills all those that it has just given its table.
        if EVERY_COLUMN in own.get("fills", ()) and EVERY_COLUMN not in own.get("defines", EVERY_COLUMN):
            own = own | {"fills": own["defines"]}
        for kind in own.keys() & {most, "defines", "drops", "renames", "changes", "alters"}:
            is_of_table = kind == most and (kind in ("fills", "defines", "changes") or not own[kind])
            columns = [None] * is_of_table + [*own[kind].values()]
            yield from (Edge(job.name, "output", dataset, each, kind) for each in columns)


def _key(edge: Edge) -> Key:
    return Key(edge.side, edge.dataset, (edge.column or "").lower(), edge.kind)


def _only(own: Edges, other: Edges, usage: Usage | None) -> set[Key]:
    """A name that is counted for several tables, as it cannot be placed, is known to be of none."""
    reads = usage.job.reads if usage else ()
    counted = {Key("input", each.dataset, name, "fills") for each in reads for name in each.unplaced} & {*own}
    tables = Counter(key.column for key in counted)
    guessed = {key for key in counted if tables[key.column] > 1}
    return {key for key in own.keys() - other.keys() - guessed if key.column != EVERY_COLUMN}


def _is_under_star(key: Key, edges: Edges) -> bool:
    return bool(key.column) and key._replace(column=EVERY_COLUMN) in edges


def _listed(keys: set[Key], edges: Edges) -> list[Edge]:
    """That a job defines a column goes without saying where it writes that column."""
    return [
        edges[key]
        for key in keys
        if key.kind != "defines" or not key.column or key._replace(kind="fills") not in keys
    ]


def _unknown(old: Job, new: Job, untold: Iterable[DatasetId]) -> Iterator[str]:
    """SQL that a change elsewhere makes untraceable may well fail, as a UNION of unequal sides does."""
    gained = [gap for gap in new.gaps if gap.code == gaps.UNKNOWN_COLUMNS.code and gap not in old.gaps]
    if gained and _is_same_sql(old, new):
        yield f"{new.name} is unchanged, but now {gained[0].message.rstrip('.')}."
    elif not runs_dbt(new):
        yield from (f"{new.name} no longer says which columns of {each} it uses." for each in sorted(untold))


def _is_same_sql(old: Job, new: Job) -> bool:
    return bool(old.fingerprint) and old.fingerprint == new.fingerprint


def _is_only_known_differently(old: Job, new: Job) -> bool:
    """The same SQL is traced only in part, or its names are placed by other evidence than before."""
    was, now = (
        {(e.dataset, e.unplaced, e.ambiguous) for e in job.reads if e.unplaced or e.ambiguous}
        for job in (old, new)
    )
    return _is_same_sql(old, new) and (was != now or _has_gaps(old) or _has_gaps(new))


def _rewired(old: Job, new: Job) -> set[tuple[DatasetId, str]]:
    """A column has no sources either if it is a constant, or if they could not be traced."""
    was, now = (
        map_reduce(
            (e for e in job.columns if e.target_column),
            lambda e: (e.target, e.target_column.lower()),
            reducefunc=set,
        )
        for job in (old, new)
    )
    return {
        key
        for key in was.keys() | now.keys()
        if was.get(key) != now.get(key)
        and (key in was or not _has_gaps(old))
        and (key in now or not _has_gaps(new))
    }


def _has_gaps(job: Job) -> bool:
    return job.has_column_gaps or any(gap.code == gaps.UNKNOWN_COLUMNS.code for gap in job.gaps)
