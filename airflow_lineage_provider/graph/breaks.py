"""Finds the jobs that a change leaves without a table or a column."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import zip_longest
from typing import Literal, NamedTuple

from more_itertools import flatten, map_reduce

from airflow_lineage_provider.graph.usage import Columns, Usage
from airflow_lineage_provider.model import DatasetId, Job, JobId, TaskLineage, WriteKind
from airflow_lineage_provider.model.job import EVERY_COLUMN

Cause = Literal["unfilled", "undefined", "drops", "renames", "empties", "shifts", "ambiguous", "late"]
_REMOVALS: tuple[Literal["drops", "renames", "empties"], ...] = ("drops", "renames", "empties")


class Break(NamedTuple):
    """A table or a column that is lost, and the jobs that still need it."""

    dataset: DatasetId
    column: str | None
    readers: Sequence[Job]
    may_read: frozenset[JobId] = frozenset()
    """Those of the readers that read the table, and whose columns are not known."""
    cause: Cause = "unfilled"


class Order:
    """Which tasks of a DAG wait for which."""

    def __init__(self, tasks: Iterable[TaskLineage] = ()) -> None:
        self._upstream = {(task.job.dag, task.job.task): task.upstream for task in tasks}
        self._earlier = cache(self._find_earlier)

    def changed_dags(self, other: "Order") -> set[str | None]:
        return {dag for (dag, _), _ in self._upstream.items() ^ other._upstream.items()}

    def precedes(self, first: Usage, second: Usage) -> bool:
        one, other = first.job, second.job
        return one.dag == other.dag and one.task in self._earlier(other.dag, other.task)

    def _find_earlier(self, dag: str | None, task: str | None) -> set[str]:
        found, waiting = set[str](), [task]
        while waiting:
            new = set(self._upstream.get((dag, waiting.pop()), ())) - found
            found |= new
            waiting += new
        return found


class Table:
    """One dataset in one version, with all the jobs that use it."""

    def __init__(self, dataset: DatasetId, users: Iterable[Usage], order: Order) -> None:
        self.dataset, self._order = dataset, order
        self.users = sorted(users, key=lambda each: each.job.name)
        self.fillers, self.definers = self._doing("fills"), self._doing("defines")
        self.makers = [*self.definers, *(each for each in self.users if dataset in each.may_create)]
        self.readers = [each for each in self.users if dataset in each.reads]
        self.changed, self.filled = self._columns("changes"), self._columns("fills")
        # An UPDATE is the source of a column only if it takes it from elsewhere.
        for each in self._doing("changes"):
            self.filled |= {key: name for key, name in each.fed[dataset].items() if key in self.changed}
        self.defined = self._columns("defines", "alters")
        self.reading, self.naming = defaultdict[str, list[Usage]](list), defaultdict[str, list[Usage]](list)
        """By column, the jobs that read it, and those that read or write it."""
        for each in self.users:
            read = each.reads.get(dataset, {})
            written = {} if dataset in each.may_create else each.written(dataset, "fills", "changes")
            for key in read:
                self.reading[key].append(each)
            for key in read.keys() | (written.keys() - {EVERY_COLUMN}):
                self.naming[key].append(each)

    def harmed(self) -> dict[tuple[Cause, str], list[Usage]]:
        """The jobs that meet the table or a column after another has removed it, and before it is back."""
        found: dict[tuple[Cause, str], list[Usage]] = {}
        for kind in _REMOVALS:
            for remover in self._doing(kind):
                for key in remover.writes[self.dataset][kind] or [""]:
                    whole = self.readers if kind == "empties" else self.needing_it()
                    users = [*self.naming[key], *self.reading[EVERY_COLUMN]] if key else whole
                    if key:  # an INSERT with no list has a value for it
                        users = [*users, *filter(self.fills_by_position, self.fillers)]
                    found.setdefault((kind, key), []).extend(
                        each for each in users if each is not remover and self._harms(remover, kind, each)
                    )
        return found

    def needing_it(self) -> list[Usage]:
        """The jobs that fail if it is not there."""
        return [
            each
            for each in self.users
            if each not in self.makers
            and (each in self.readers or each.writes[self.dataset].keys() - {"drops"})
        ]

    def waiting(self) -> dict[tuple[object, JobId], tuple[Usage, bool]]:
        """For each need of a job: whether it comes after a writer that meets it, or before all of those."""
        precedes, found = self._order.precedes, {}
        needs: list[tuple[object, list[Usage], list[Usage]]] = [
            ("made", self.makers, self.needing_it()),
            ("filled", self.fillers, self.readers),
        ]
        for each in self._doing("changes"):
            if fed := each.fed[self.dataset].keys() & self.changed:
                needs.append(
                    (each.job.id, [each], [*flatten(self.reading[key] for key in (*fed, EVERY_COLUMN))])
                )
        for need, writers, users in needs:
            for user in (each for each in users if writers and each not in writers):
                waits = any(precedes(each, user) for each in writers)
                if waits or all(precedes(user, each) for each in writers):
                    found[need, user.job.id] = user, waits
        return found

    def broken(self, key: str, name: str | None, users: Iterable[Usage], cause: Cause) -> Break:
        jobs = {each.job.id: each.job for each in sorted(users, key=lambda each: each.job.name)}
        unsure = jobs.keys() - {each.job.id for each in self.naming[key]} if key else ()
        return Break(self.dataset, name, list(jobs.values()), frozenset(unsure), cause)

    def _harms(self, remover: Usage, kind: WriteKind, user: Usage) -> bool:
        precedes = self._order.precedes
        if kind == "empties":
            # Nothing makes another DAG fill it again in time.
            near = (each for each in self.fillers if each.job.dag in (None, remover.job.dag))
            is_last = all(precedes(each, remover) for each in near) and not precedes(user, remover)
            return is_last and bool(self.fillers or remover not in self.definers)
        if kind == "drops" and precedes(user, remover) and self._has_view(user, remover):
            return not any(precedes(remover, maker) for maker in self.makers)
        if precedes(user, remover):
            return not self.makers  # the next run needs it again
        return not any(precedes(remover, maker) and not precedes(user, maker) for maker in self.makers)

    def _has_view(self, user: Usage, remover: Usage) -> bool:
        """Whether the user's view of it is still there when the remover has run."""
        is_viewed = any(each.is_of_view and each.dataset == self.dataset for each in user.job.reads)
        return is_viewed and not any(remover.does(each, "drops") for each in user.job.outputs)

    def fills_by_position(self, user: Usage) -> bool:
        return user not in self.makers and EVERY_COLUMN in user.written(self.dataset, "fills")

    def _doing(self, kind: WriteKind) -> list[Usage]:
        return [each for each in self.users if each.does(self.dataset, kind)]

    def _columns(self, *kinds: WriteKind) -> Columns:
        return {key: name for each in self.users for key, name in each.written(self.dataset, *kinds).items()}


def find_breaks(old: Table, new: Table) -> list[Break]:
    """At most one for the table, or else one for each column."""
    found: dict[str, Break] = {}
    for each in _candidates(old, new):
        if each.readers:
            found.setdefault((each.column or "").lower(), each)
    return [found[""]] if "" in found else [found[key] for key in sorted(found)]


def _candidates(old: Table, new: Table) -> Iterator[Break]:
    before = old.harmed()
    for (cause, key), users in new.harmed().items():
        if len(users) > len(before.get((cause, key), ())):
            yield new.broken(key, key or None, users, cause)
    if old.fillers and not new.fillers:
        yield new.broken("", None, new.readers, "unfilled")
    if old.definers and not new.makers:
        yield new.broken("", None, new.needing_it(), "undefined")
    waited = {key for key, (_, waits) in old.waiting().items() if waits}
    early = (each for key, (each, waits) in new.waiting().items() if not waits and key in waited)
    yield new.broken("", None, early, "late")
    anyone = new.reading[EVERY_COLUMN]
    if new.definers and new.definers == new.makers and EVERY_COLUMN not in new.defined:
        for key in (old.defined.keys() | new.naming.keys()) - new.defined.keys() - {EVERY_COLUMN}:
            if key in old.defined:
                yield new.broken(key, old.defined[key], [*new.naming[key], *anyone], "undefined")
            elif not old.naming[key] or EVERY_COLUMN in old.defined:
                sure = (each for each in new.naming[key] if not _may_be_elsewhere(each, new.dataset, key))
                yield new.broken(key, key, sure, "undefined")
    if new.fillers and EVERY_COLUMN not in new.filled:
        filled = old.defined | old.filled if EVERY_COLUMN in old.filled else old.filled
        for key, name in (old.changed | filled).items():
            is_lost = key not in new.filled and (key in filled or key not in new.changed)
            if is_lost and key != EVERY_COLUMN:
                yield new.broken(key, name, [*new.reading[key], *anyone], "unfilled")
    for key, users in new.reading.items():
        known = {each.job.id for each in old.reading.get(key, ())}
        unclear = (
            each for each in users if (new.dataset, key) in each.ambiguous and each.job.id not in known
        )
        yield new.broken(key, new.defined.get(key, key), unclear, "ambiguous")
    earlier = {each.job.id: each for each in old.fillers}
    for filler in (each for each in new.fillers if each not in new.makers):
        if (was := earlier.get(filler.job.id)) and was.job.fingerprint == filler.job.fingerprint:
            is_blind = old.fills_by_position(was) and new.fills_by_position(filler)
            for key in _moved(old.defined, new.defined) if is_blind else _shifted(was, filler, new.dataset):
                name = old.filled.get(key) or old.defined.get(key, key)
                yield Break(new.dataset, name, [filler.job], cause="shifts")


def _moved(before: Columns, after: Columns) -> set[str]:
    """The columns that are no longer in their place."""
    if not after or EVERY_COLUMN in before or EVERY_COLUMN in after:
        return set()
    return {one for one, other in zip_longest(before, after) if one and one != other}


def _shifted(was: Usage, now: Usage, dataset: DatasetId) -> set[str]:
    """The columns whose values the same SQL now puts into other columns."""
    before, after = (each.written(dataset, "fills") for each in (was, now))
    moved = _moved(before, after) if was.reads == now.reads else set()
    old, new = (
        map_reduce(
            (edge for edge in each.job.columns if edge.target == dataset and edge.target_column),
            lambda edge: (edge.source, edge.source_column),
            lambda edge: edge.target_column.lower(),
            set,
        )
        for each in (was, now)
    )
    return moved.union(*(old[source] - new[source] for source in old.keys() & new.keys()))


def _may_be_elsewhere(user: Usage, dataset: DatasetId, key: str) -> bool:
    """A bare name in a join counts for each table whose columns were not known."""
    is_read = key not in user.written(dataset, "fills", "changes")
    return is_read and any(key in columns for other, columns in user.reads.items() if other != dataset)
