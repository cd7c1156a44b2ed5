"""Keeps a column name with no qualifier at the table that it was known to be of before a change.

Where that table has lost the name, a reader of the new SQL alone gives it to another table of the join.
That one cannot have had it, or the query would have been refused.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from airflow_lineage_provider.model import ColumnEdge, DatasetId, Job, Read

Place = tuple[DatasetId, str]


def placed_as_before(old: Job, new: Job, *, is_same_sql: bool) -> Job:
    """The new job, reading what it still names and not what is only guessed in place of that."""
    was, doubted, now, unsure = _read(old), _unplaced(old), _read(new), _unplaced(new)
    # The change may have moved a column to a table that it brings into the query.
    moved = {name for _, name in _moved(old, new)}
    lost = {place for place in (was - doubted) & unsure if place[1] not in moved}
    homes = {name: dataset for dataset, name in sorted(lost)}
    guessed = {place for place in unsure - was if place[1] in homes}
    unread = lost - now
    # The same SQL took such a name from another table, which must still have it.
    doubled = (doubted - was) & (now - unsure) if is_same_sql else set()

    def read(each: Read) -> Read:
        kept = (name for name in each.columns if (each.dataset, name.lower()) not in guessed)
        back = (name for name in each.unplaced if (each.dataset, name) in unread)
        ambiguous = sorted({*each.ambiguous, *(name for dataset, name in doubled if dataset == each.dataset)})
        return replace(each, columns=(*kept, *back), ambiguous=tuple(ambiguous))

    def edge(each: ColumnEdge) -> ColumnEdge:
        name = each.source_column.lower()
        return replace(each, source=homes[name]) if (each.source, name) in guessed else each

    return replace(new, reads=tuple(map(read, new.reads)), columns=tuple(map(edge, new.columns)))


def still_named(old: Job, new: Job) -> Iterator[Read]:
    """What the same SQL read before, but for a column that it now finds in another table."""
    elsewhere = {name for _, name in _read(new) - _unplaced(new) - _read(old)}
    for each in (each for each in old.reads if each.dataset in new.datasets):
        gone = {*elsewhere, *each.unplaced}
        yield Read(each.dataset, tuple(name for name in each.columns if name.lower() not in gone))


def unproven_moves(old: Job, new: Job) -> Iterator[str]:
    """A sentence for each name that only a table with unknown columns, new to the job, can now have."""
    ruled_out = (_read(old) - _unplaced(old)) & (_unplaced(new) - _read(new))
    for dataset, name in sorted(_moved(old, new)):
        for home in sorted(home for home, lost in ruled_out if lost == name):
            yield f"{new.name} names {name}, which {home} has lost. It is not known whether {dataset} has it."


def _moved(old: Job, new: Job) -> set[Place]:
    """The names that now go to a new table, where no table that was read before may have them."""
    guesses, tables = _read(new) & _unplaced(new), {each.dataset for each in old.reads}
    kept = {name for _, name in guesses & _read(old)}
    return {(dataset, name) for dataset, name in guesses if dataset not in tables and name not in kept}


def _read(job: Job) -> set[Place]:
    return {(each.dataset, name.lower()) for each in job.reads for name in each.columns}


def _unplaced(job: Job) -> set[Place]:
    return {(each.dataset, name) for each in job.reads for name in each.unplaced}
