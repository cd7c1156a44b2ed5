"""What the statements of a script have done to each table so far."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from airflow_lineage_provider.model.job import EVERY_COLUMN, WriteKind
from airflow_lineage_provider.sql.effects import Effect
from airflow_lineage_provider.sql.placeholders import is_unknown
from airflow_lineage_provider.sql.resolve.relations import Field, Item, Relation, Rest, without
from airflow_lineage_provider.sql.resolve.sources import NOTHING, columns_in, gap
from airflow_lineage_provider.sql.result import Table

UNKNOWN_TABLE = "a table's name is known only when the SQL runs, or depends on the search path"


class Alias(Table):
    """A table that was named by one of its partitions, synonyms or streams. That may be only a part of it."""


def is_temporary(table: Table) -> bool:
    return table.name.startswith("\0")


class Written(NamedTuple):
    content: Relation = Relation()
    """All that the script has put into the table."""
    held: Relation = Relation()
    """Less what it has since removed or overwritten."""
    is_created: bool = False


Saved = tuple[dict[str, Written], list[Effect]]


class Tables:
    def __init__(self, may_not_run: Callable[[], bool]) -> None:
        self._may_not_run, self.merges_rows = may_not_run, False
        self.written: dict[str, Written] = {}
        self.log: list[Effect] = []
        self.inputs: dict[str, None] = {}
        self.reads: list[str] = []
        self.under_views: set[str] = set()
        self.used: dict[str, set[str]] = {}
        """The columns of each stored table that a statement names."""
        self.unplaced: dict[str, set[str]] = {}
        self.ambiguous: dict[str, set[str]] = {}
        self.columns: dict[str, Sequence[str]] = {}
        self.generated: dict[str, Collection[str]] = {}
        """The columns that an INSERT with no list passes over."""
        self.aliases: dict[str, Sequence[str]] = {}
        """The table that each name stands for. One that stands for no other is empty."""
        self.moments: dict[str, Relation] = {}
        """What a table that the script made held each time that it was read."""
        self.passed: set[str] = set()
        """The moments of tables that were then dropped. Lineage passes through those."""
        self._moments_of: dict[str, list[str]] = {}

    def note(self, table: Table, kind: WriteKind, *columns: str) -> None:
        if table.name and not is_temporary(table):
            names = (EVERY_COLUMN if not name or is_unknown(name) else name for name in columns)
            self.log.append(Effect(table.name, kind, tuple(names)))

    def use(self, items: Iterable[Item]) -> None:
        """A statement depends on these, even if they reach no output."""
        for item in items:
            for each in columns_in(item.sources):
                self.used.setdefault(each.table, set()).add(each.column)
            for table in item.tables if isinstance(item, Rest) else ():
                self.used.setdefault(table, set()).add(EVERY_COLUMN)

    def note_unplaced(self, name: str, tables: Iterable[str]) -> None:
        for table in tables:
            if name.lower() not in map(str.lower, self.columns.get(table, ())):
                self.unplaced.setdefault(table, set()).add(name.lower())

    def saved(self) -> Saved:
        return dict(self.written), list(self.log)

    def restore(self, saved: Saved) -> None:
        self.written, self.log = dict(saved[0]), list(saved[1])

    def is_made(self, table: Table) -> bool:
        return table.name in self.written and self.written[table.name].is_created

    def relation(self, table: Table) -> Relation:
        """A temporary table gives what was put into it, so that lineage passes through."""
        written = self.written.get(table.name)
        if not table.name:
            return Relation.opaque(gap("unknown-table", UNKNOWN_TABLE))
        if is_temporary(table):
            missing = gap("unknown-table", f"the script does not create {table.name[1:]}")
            return written.held if written and written.is_created else Relation.opaque(missing)
        if not written or not written.is_created:
            return Relation.of(table)
        moments = self._moments_of.setdefault(table.name, [])
        if not moments or self.moments[moments[-1]] is not written.held:
            moments.append(f"{table.name}\0{len(self.moments)}")
            self.moments[moments[-1]] = written.held
        return Relation.of(Table(moments[-1], table.columns))

    def create(self, table: Table, content: Relation, *, is_empty: bool = False) -> None:
        self.note(table, "defines")
        if not is_empty:
            self.note(table, "fills", *_names(content))
        if table.name:
            self.passed.update(self._moments_of.pop(table.name, ()))
            self.written[table.name] = Written(content, content, True)
            names = [field.name for field in content.fields]
            self.columns[table.name] = names if all(names) and not content.rests else ()
            self.generated.pop(table.name, None)
            self.aliases[table.name] = ()

    def write(
        self, table: Table, content: Relation, kind: WriteKind | None = "fills", *, overwrites: bool = False
    ) -> None:
        """With `overwrites`, every row of these columns gets a new value."""
        if kind:
            # Rows that are made from the table's own are no new source of it.
            origins = {getattr(each, "table", "") for each in content.everything() | content.rows}
            self.note(table, "changes" if origins == {table.name} else kind, *_names(content))
        if table.name:
            every, held, is_created = self.written.get(table.name) or Written()
            if overwrites and not self._is_partial(table):
                gone = {field.name.lower(): Field(field.name, NOTHING) for field in content.fields}
                kept = (
                    gone.get(e.name.lower(), e) if isinstance(e, Field) else without([e], gone)[0]
                    for e in held.items
                )
                held = Relation(kept, held.rows)
            self.written[table.name] = Written(every.merged(content), held.merged(content), is_created)

    def empty(self, table: Table) -> None:
        """TRUNCATE. What the table held no longer reaches its later readers."""
        self.write(table, Relation(), None)
        self.note(table, "deletes" if self._is_partial(table) else "empties")
        if table.name and not self._is_partial(table):
            old = self.written[table.name]
            self.written[table.name] = old._replace(held=old.held.emptied())

    def _is_partial(self, table: Table) -> bool:
        return self._may_not_run() or isinstance(table, Alias)

    def content(self, table: Table) -> Relation:
        """All that a table holds, for a statement that moves it whole."""
        written = self.written.get(table.name) or Written()
        if written.is_created:
            return written.held
        if table.name and not is_temporary(table):
            self.inputs[table.name] = None
        self.use(self.relation(table).items)
        return self.relation(table).merged(written.held)

    def drop(self, table: Table, kind: WriteKind = "drops") -> None:
        """A table that the script both makes and drops was temporary, whatever it was called."""
        if isinstance(table, Alias):
            self.empty(table)
            return
        self.note(table, kind)
        self.columns[table.name] = ()
        if (gone := self.written.get(table.name)) and (gone.is_created or is_temporary(table)):
            del self.written[table.name]
            self.passed.update(self._moments_of.pop(table.name, ()))


def _names(content: Relation) -> list[str]:
    """One that is not known is empty."""
    return [item.name if isinstance(item, Field) else "" for item in content.items] or [""]
