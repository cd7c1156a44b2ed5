"""Turns what a script has done into its lineage."""

from collections.abc import Iterable, Iterator

from airflow_lineage_provider.model.job import EVERY_COLUMN
from airflow_lineage_provider.redaction import mask_secrets
from airflow_lineage_provider.sql.effects import net_effects
from airflow_lineage_provider.sql.placeholders import is_unknown
from airflow_lineage_provider.sql.resolve.relations import Relation
from airflow_lineage_provider.sql.resolve.sources import Sources, columns_in, gap, gaps_in, stored_name, whole
from airflow_lineage_provider.sql.result import SqlEdge, SqlLineage
from airflow_lineage_provider.sql.session import Session

_TELLING_MOST = ("AGGREGATION", "TRANSFORMATION", "IDENTITY", "WINDOW", "CONDITIONAL")


def summarise(session: Session) -> SqlLineage:
    tables, passed = session.tables, dict[str, Relation]()
    for moment, held in tables.moments.items():  # each takes only from earlier ones
        session.deadline.check()
        if moment in tables.passed:
            passed[moment] = held.bypassing(passed)
    stored = (name for name in tables.written if stored_name(name))
    outputs = {name: tables.written[name].content.bypassing(passed) for name in stored}
    spellings: dict[tuple[str, str], str] = {}

    def spelled(table: str, column: str) -> str:
        is_exact = session.dialect.fold is not str
        return column if is_exact else spellings.setdefault((table, column.lower()), column)

    edges, traced, absent = set(), {}, []
    for target, content in outputs.items():
        traced[target] = [spelled(target, field.name) for field in content.fields if field.name]
        for name, sources in _reaching(target, content):
            session.deadline.check()
            for lost in sorted(gaps_in(sources)):
                session.warn(lost.code, lost.message)
                absent.append(mask_secrets(lost.absent_column))
                traced.pop(target, None)
            for each in sorted(columns_in(whole(sources))):
                table, written = stored_name(each.table), name and spelled(target, name)
                edges.add(SqlEdge(table, spelled(table, each.column), target, written, each.subtype))
    feeding = {edge.source for edge in edges if edge.source != edge.target}
    for target, content in outputs.items():
        feeding |= {stored_name(name) for rest in content.rests for name in rest.tables} - {target}
    read = {*tables.inputs, *(stored_name(each) for each in tables.moments if each not in passed)}
    inputs = sorted(name for name in read | feeding if name not in outputs or name in feeding)
    for table, filled in traced.items():
        if known := set(map(str.lower, tables.columns.get(table, ()))):
            absent += (f"{table}.{name}" for name in filled if name.lower() not in known)
    return SqlLineage(
        tuple(inputs),
        tuple(sorted(outputs)),
        _one_for_each_pair(edge for edge in edges if edge.target_column),
        tuple(sorted(edge for edge in edges if not edge.target_column)),
        tuple(session.warnings),
        {name: tables.columns[name] for name in (*inputs, *outputs) if tables.columns.get(name)},
        traced,
        tuple(dict.fromkeys(filter(None, absent))),
        net_effects(tables.log, tables.columns),
        _used(session, edges),
        tables.merges_rows,
        tuple(session.definitions),
        session.undefined,
        frozenset(tables.under_views),
        tables.unplaced,
        tables.ambiguous,
    )


def _used(session: Session, edges: set[SqlEdge]) -> dict[str, list[str]]:
    """A table that the script has made is no dependency of it."""
    is_partial = any(each.code in ("sql-not-parsed", "unsupported-sql") for each in session.warnings)
    used = {table: {EVERY_COLUMN} if is_partial else set() for table in session.tables.inputs}
    for edge in edges:
        if edge.source in used:
            used[edge.source].add(edge.source_column)
    for table, columns in session.tables.used.items():
        if table == stored_name(table):
            used.setdefault(table, set()).update(columns)
    return {table: sorted(columns) for table, columns in used.items()}


def _reaching(target: str, content: Relation) -> Iterator[tuple[str, Sources]]:
    yield "", content.rows
    yield from (("", rest.gap) for rest in content.rests if rest.tables or rest.sources)
    for field in content.fields:
        if field.name and not is_unknown(field.name):
            yield field
        elif sources := whole(field.sources):
            problem = f"a column of {target} has no name that is known; give it an alias"
            yield "", gaps_in(sources) or gap("unnamed-column", problem)


def _one_for_each_pair(edges: Iterable[SqlEdge]) -> tuple[SqlEdge, ...]:
    """Of several ways in which one column reaches another, a direct one says most."""
    best_last = sorted(edges, key=lambda edge: -_TELLING_MOST.index(edge.subtype))
    return tuple(sorted({edge[:4]: edge for edge in best_last}.values()))
