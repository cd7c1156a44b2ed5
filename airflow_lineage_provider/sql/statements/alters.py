"""Changes to a table that is already there: its name, its columns and its partitions."""

from collections.abc import Callable
from typing import Any

from sqlglot import exp

from airflow_lineage_provider.sql.resolve.relations import Field, Relation, without
from airflow_lineage_provider.sql.resolve.sources import NOTHING
from airflow_lineage_provider.sql.result import Table
from airflow_lineage_provider.sql.session import Session
from airflow_lineage_provider.sql.tables import Tables, Written, is_temporary


def alter(session: Session, node: Any, read: Callable[[Any], Relation]) -> None:
    tables, spell = session.tables, session.names.spell
    for action in node.args.get("actions") or ():
        table = session.table_of(node.this)
        if isinstance(action, exp.AlterRename):
            rename(session, session.names.parts(node.this), session.names.parts(action.this))
        elif isinstance(action, exp.SwapTable):
            swap(tables, table, session.table_of(action.this))
        elif isinstance(action, exp.Query):
            tables.create(table, read(action))
        elif isinstance(action, exp.ColumnDef) and not action.args.get("position"):
            _add_column(tables, table, spell(action))
        elif isinstance(action, exp.RenameColumn):
            rename_column(tables, table, spell(action.this), spell(action.args["to"]))
        elif isinstance(action, exp.Drop) and action.kind == "COLUMN":
            for each in action.args.get("tables") or [action.this]:
                rename_column(tables, table, spell(each), None)
        elif added := action.find(exp.ColumnDef):
            tables.note(table, "alters", spell(added))
            tables.columns[table.name] = ()


def swap(tables: Tables, one: Table, other: Table) -> None:
    first, second = tables.content(one), tables.content(other)
    tables.create(one, second)
    tables.create(other, first)


def rename(session: Session, old: list[str], new: list[str]) -> None:
    table = session.table(old)
    if len(new) == 1 and not session.dialect.renames_across_schemas:
        new = [*old[:-1], *new]
    content = session.tables.content(table)
    session.tables.drop(table, "renames")
    session.tables.create(session.table(new, is_new=True, temporary=is_temporary(table)), content)


def _add_column(tables: Tables, table: Table, name: str) -> None:
    tables.note(table, "alters", name)
    if table.columns:
        tables.columns[table.name] = list(dict.fromkeys([*table.columns, name]))
    if (old := tables.written.get(table.name)) and old.is_created and not old.held.named(name):
        held = Relation((*without(old.held.items, [name]), Field(name, NOTHING)), old.held.rows)
        tables.written[table.name] = old._replace(held=held)


def rename_column(tables: Tables, table: Table, old: str, new: str | None) -> None:
    """With no new name, the column is dropped."""
    tables.note(table, "renames" if new else "drops", old)
    if new:
        tables.note(table, "alters", new)
        tables.note(table, "fills" if tables.is_made(table) else "changes", new)
    names = (new if name.lower() == old.lower() else name for name in table.columns)
    tables.columns[table.name] = list(filter(None, names))
    if written := tables.written.get(table.name):
        content, held = (_renamed(each, old, new) for each in (written.content, written.held))
        tables.written[table.name] = Written(content, held, written.is_created)


def extend(tables: Tables, table: Table) -> None:
    """It gets a partition or a child, whose rows its readers will see."""
    tables.write(table, Relation(), None)
    tables.note(table, "alters")


def _renamed(relation: Relation, old: str, new: str | None) -> Relation:
    named = relation.named(old)
    moved = [Field(new, relation.column(old).sources)] if new and not named and relation.maybe(old) else []
    items = [Field(new, item.sources) if new and item in named else item for item in relation.items]
    return Relation((*without(items, [old]), *moved), relation.rows)
