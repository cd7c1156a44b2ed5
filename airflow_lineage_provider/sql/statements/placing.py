"""Says which column of a table each column of a query fills."""

from collections.abc import Sequence

from airflow_lineage_provider.sql.resolve.relations import Field, Relation
from airflow_lineage_provider.sql.resolve.sources import columns_in, gap
from airflow_lineage_provider.sql.result import Table
from airflow_lineage_provider.sql.session import Session

Partition = tuple[Sequence[str], Sequence[str]]
"""Hive's partition columns: those with a fixed value, and those that end the SELECT."""


def by_name(table: Table, given: Relation, *, keep_others: bool = False) -> Relation:
    """Each column fills the one of its name. `keep_others` trusts the SQL where the schema lacks a name."""
    if not table.columns:
        return given
    stored = Relation.of(table)
    if keep_others:
        fields = [Field(stored.column(each.name).name, each.sources) for each in given.fields]
    else:
        found = (name for name in table.columns if given.candidates(name))
        fields = [Field(name, given.column(name).sources) for name in found]
    return Relation(fields, given.rows)


def placed(
    session: Session, table: Table, listed: Sequence[str], given: Relation, partition: Partition = ((), ())
) -> Relation:
    """By position, in the statement's list or else in the table."""
    fixed, dynamic = partition
    if not given.has_sources:
        names = list(listed or table.columns[: len(given.items)]) if not given.rests else []
        return by_name(table, Relation.blank(names, given.rows), keep_others=True)
    shown = table.name.lstrip("\0")
    if not listed and not table.columns:
        return _by_own_names(session, shown, given, dynamic)
    generated = () if listed else session.tables.generated.get(table.name, ())
    partitions = {name.lower() for name in (*fixed, *dynamic, *generated)}
    names = [name for name in listed or table.columns if name.lower() not in partitions] + list(dynamic)
    if listed and {name.lower() for name in dynamic} <= {name.lower() for name in listed}:
        names = list(listed)
    # PostgreSQL and its kin leave the columns past the last value to their defaults.
    may_be_short = not listed and session.dialect.allows_short_rows
    sources = given.by_position(len(names))
    if may_be_short and given.rests:
        sources = [field.sources for field in given.renamed(names).fields]
    if len(sources) > len(names) or (len(sources) < len(names) and not may_be_short):
        problem = f"{len(sources)} values are written to {len(names)} columns of {shown}"
        if not listed and len(sources) > len(names):
            session.tables.note(table, "fills", f"number {len(sources)}")
        return Relation((), given.rows | gap("column-count", problem))
    return by_name(table, Relation(map(Field, names, sources), given.rows), keep_others=True)


def _by_own_names(session: Session, table: str, given: Relation, dynamic: Sequence[str]) -> Relation:
    problem = f"the columns of {table} are not known and the INSERT lists none"
    if not session.assume_columns or not (given.rests or any(field.name for field in given.fields)):
        return Relation((), given.rows | gap("unknown-columns", problem))
    if any(columns_in(field.sources) for field in given.fields if field.name):
        session.warn("assumed-columns", f"{problem}, so they are taken to have the names in its SELECT")
    items = list(given.items)
    for offset, name in enumerate(reversed(() if given.rests else dynamic[: len(items)]), 1):
        items[-offset] = Field(name, items[-offset].sources)
    relation = Relation(items)
    # Two columns of one name cannot both be right.
    unique = [
        Field("", item.sources) if isinstance(item, Field) and len(relation.named(item.name)) > 1 else item
        for item in items
    ]
    return Relation(unique, given.rows)
