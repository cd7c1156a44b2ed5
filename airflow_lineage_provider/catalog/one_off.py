"""Keeps the jobs that are each one run under a name of its own, as Trino's queries are, from piling up."""

from collections.abc import Callable, Collection
from datetime import timedelta

from more_itertools import map_reduce
from msgspec.structs import replace
from sqlalchemy import select

from airflow_lineage_provider.catalog.db import tables
from airflow_lineage_provider.catalog.db.database import among
from airflow_lineage_provider.catalog.facade import Catalog
from airflow_lineage_provider.catalog.lineage.observed import Retention
from airflow_lineage_provider.graph.current import MONTH
from airflow_lineage_provider.graph.runs import without_lineage
from airflow_lineage_provider.model import Job, Observation, Run, keys

_jobs = tables.jobs.c
_NIGHT, _MISSED_NIGHT = timedelta(hours=12), timedelta(hours=36)


def forget_replaced(
    catalog: Catalog, names: Collection[str], steady: Callable[[str], str], retention: Retention | None
) -> set[int]:
    """Of the ingested jobs with these steady names, forget those whose work a newer one does.

    Returns the keys of those that went.
    """
    with catalog.snapshot():
        listed = catalog.database.rows(select(_jobs.id, _jobs.name).where(_jobs.origin == "event"))
        reader = catalog.graph()
        ids = reader.read_jobs([key for key, name in listed if steady(name) in names])
        histories = catalog.observed.histories(ids)
    ended = [
        Observation(reader.job(ids[key]), run)
        for key, history in histories.items()
        if history.runs
        for *earlier, run in [sorted(history.runs.values(), key=lambda run: run.at)]
        # A job that runs again on another day has a steady name, whatever that looks like.
        if (run.state != "running" or run.is_continuous)
        and all(run.at - each.at <= _NIGHT for each in earlier)
    ]
    ended.sort(key=lambda seen: seen.run.order, reverse=True)
    kept: list[Observation] = []
    for same in map_reduce(ended, lambda s: (s.job.namespace, steady(s.job.name), s.job.outputs)).values():
        alike = map_reduce(same, lambda seen: _sources(seen.job, steady))
        latest = [seen for repeats in alike.values() for seen in _latest(repeats)]
        successors = [seen.run for seen in latest if seen.run.repeats_since and _fills(seen.job)]
        kept += (seen for seen in latest if not any(_succeeds(each, seen.run) for each in successors))
    gone = {keys.job_key(job) for job in {seen.job.id for seen in ended} - {seen.job.id for seen in kept}}
    # The survivors learn of their forerunners before those go.
    changed = (seen for seen in kept if seen.run not in histories[keys.job_key(seen.job.id)].runs.values())
    catalog.observed.record((Observation(without_lineage(each.job), each.run) for each in changed), retention)
    catalog.observed.forget(among(_jobs.id, gone))
    return gone


def _sources(job: Job, steady: Callable[[str], str]) -> frozenset[object]:
    columns = ((edge.source_column, edge.target_column) for edge in job.columns)
    return frozenset((*(steady(str(each)) for each in job.inputs), *columns))


def _latest(repeats: list[Observation]) -> list[Observation]:
    """Their inputs differ at most in a date or an ID. Those of the last night stay, each once."""
    newest, first = repeats[0].run.at, min(seen.run.repeats_since or seen.run.at for seen in repeats)
    last_night = {seen.job.inputs: seen for seen in reversed(repeats) if newest - seen.run.at <= _NIGHT}
    return [
        replace(seen, run=replace(seen.run, repeats_since=first if first < seen.run.at else None))
        for seen in last_night.values()
    ]


def _fills(job: Job) -> bool:
    """A DELETE or a compaction reads no other table, and so fills nothing again."""
    return bool(job.outputs and set(job.inputs) - set(job.outputs))


def _succeeds(new: Run, old: Run) -> bool:
    """Whether a query began only after another's last run, and has gone on past that one's next turn.

    Two that have run side by side both fill the table, each from sources of its own.
    """
    patience = max(_MISSED_NIGHT, min(old.at - (old.repeats_since or old.at), MONTH))
    return (new.repeats_since or new.at) > old.at and new.at - old.at > patience
