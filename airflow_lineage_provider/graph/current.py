"""The rule for which runs give a job its lineage: no run erases what it does not replace.

The runs under one parent are a round, and any other run is a round of its own. A newer round replaces:

- a run all of whose outputs it writes again;
- every run, if the task's code has changed;
- if all its runs succeeded, every run that did no more than it: writing is more than reading, and reading
  is more than nothing. Another DAG may start the job for other tables, so its runs are spared for a month.

An idle task still names its declared outputs. So while its code is the same, a run that read nothing leaves
the last that both read and wrote.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from datetime import timedelta

from more_itertools import map_reduce
from msgspec.structs import replace

from airflow_lineage_provider.graph.renames import renames
from airflow_lineage_provider.graph.union import union
from airflow_lineage_provider.model import DatasetId, Job, Run
from airflow_lineage_provider.model.job import Flow

MONTH = timedelta(days=32)


def rounds(keys: Iterable[int], runs: Mapping[int, Run]) -> list[list[int]]:
    """The rounds of these runs, and the runs of each, newest first."""
    ordered = sorted(keys, key=lambda key: runs[key].order, reverse=True)
    return [*map_reduce(ordered, lambda key: (runs[key].parent or key, runs[key].is_provisional)).values()]


def unreplaced(keys: Iterable[int], runs: Mapping[int, Run], lineage: Mapping[int, Job]) -> list[int]:
    """Of the runs of one map index, those that count."""
    kept: dict[Hashable, int] = {}
    effects, written, versions, is_fed = dict[str, int](), set[DatasetId](), set[str](), False
    for own in (ordered := rounds(keys, runs)):
        good = {key: lineage[key] for key in own if key in lineage and runs[key].gives_lineage}
        versions.update(job.fingerprint for job in good.values() if job.fingerprint)
        if len(versions) > 1:
            break
        last, starter = runs[own[0]], runs[own[0]].started_by
        is_spared = starter and not last.is_provisional and runs[ordered[0][0]].at - last.at <= MONTH
        replaced = effects.get(starter, -1) if is_spared else max(effects.values(), default=-1)
        for key, job in good.items():
            stands = _effect(job) > replaced and not (job.outputs and written.issuperset(job.outputs))
            if stands or (job.fingerprint and job.inputs and job.outputs and not is_fed):
                kept.setdefault(work(runs[key], job), key)
        is_fed |= any(job.outputs and (job.inputs or not job.fingerprint) for job in good.values())
        written.update(dataset for job in good.values() for dataset in job.outputs)
        if len(good) == len(own):
            effects[starter] = max(effects.get(starter, -1), *map(_effect, good.values()))
    return list(kept.values())


def work(run: Run, job: Job) -> Hashable:
    """It is equal for runs that repeat each other. Each batch of a stream may read other files."""
    sources = () if run.is_continuous and job.outputs else (*job.inputs, *job.columns)
    return frozenset(job.outputs), frozenset(sources)


def side_by_side(jobs: Sequence[Job]) -> Job:
    """The lineage of several runs as one job's, in which each keeps its own edges."""
    whole = union(jobs)
    flows = {flow for job in jobs for flow in _flows(job)} if len(jobs) > 1 or renames(whole) else ()
    if len({job.fingerprint for job in jobs}) > 1:
        # Some runs are older than a change to the task, so no version of it has all this lineage.
        whole = replace(whole, fingerprint="", fingerprint_parts=())
    return whole if not flows or _flow(whole) in flows else replace(whole, flows=tuple(sorted(flows)))


def _effect(job: Job) -> int:
    return 2 if job.outputs else 1 if job.inputs else 0


def _flows(job: Job) -> list[Flow]:
    """A table's old name feeds only its new one."""
    moved, whole = dict(renames(job)), _flow(job)
    rest = Flow(tuple(each for each in whole.inputs if each not in moved), whole.outputs)
    return [rest, *(Flow((old,), (new,)) for old, new in renames(job))]


def _flow(job: Job) -> Flow:
    read = {*job.inputs, *(each.dataset for each in job.reads)}
    return Flow(tuple(sorted(read)), tuple(sorted(job.outputs)))
