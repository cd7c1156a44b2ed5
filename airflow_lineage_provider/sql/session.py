"""What the statements of a script have done so far."""

from collections.abc import Sequence
from typing import NamedTuple

from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.sql.limits import Deadline
from airflow_lineage_provider.sql.names import Names, is_unknown
from airflow_lineage_provider.sql.relations import (
    NOTHING,
    Field,
    Gap,
    Item,
    Relation,
    Source,
    Sources,
    gap,
    joined,
    merged,
    through,
    without,
)
from airflow_lineage_provider.sql.result import SqlEdge, SqlLineage, SqlWarning, Table

_UNKNOWN_TABLE = "a table's name is known only when the SQL runs, or depends on the search path"
_TEMPORARY_SCHEMAS = ("pg_temp", "_session", "global_temp")


class Written(NamedTuple):
    content: Relation
    """What the script has put into the table."""
    is_created: bool = False
    is_temporary: bool = False


class Session:
    def __init__(self, names: Names, deadline: Deadline, strict: bool, into: Table | None) -> None:
        self.into = into
        self.names, self.dialect, self.deadline, self.strict = names, names.dialect, deadline, strict
        self.variables: set[str] = set()
        self.is_procedural = False
        self.written: dict[str, Written] = {}
        self.savepoints: dict[str, dict[str, Written]] = {}
        self._columns: dict[str, Sequence[str]] = {}
        self._read: dict[str, None] = {}
        self._warnings: dict[SqlWarning, None] = {}

    def warn(self, code: str, message: str) -> None:
        self._warnings[SqlWarning(code, redact(message))] = None

    def table(self, parts: Sequence[str], *, is_new: bool = False, is_temporary: bool = False) -> Table:
        """The table that a name means now. A temporary one hides a stored one of its name."""
        is_temporary |= parts[-1].startswith(("#", "@")) or parts[0].lower() in _TEMPORARY_SCHEMAS
        table = Table("") if any(map(is_unknown, parts)) else self.names.table(parts, is_new=is_new)
        # In some databases a temporary table is in the current schema, and in others it is in none.
        short = len(parts) == 1 or parts[0].lower() in _TEMPORARY_SCHEMAS
        keys = [f"\0{parts[-1].lower()}"] if short else []
        if self.dialect.name != "postgres" or not short:
            whole = f"\0{table.name.lower()}"
            keys = [whole, *keys] if self.dialect.name == "snowflake" else [*keys, whole]
        for key in keys:
            if key in self.written and (is_temporary or not is_new):
                return Table(key, self._columns.get(key, ()))
        if is_temporary:
            return Table(keys[0])
        if not table.name or is_unknown(table.name):
            self.warn("unknown-table", _UNKNOWN_TABLE)
            return Table("")
        return Table(table.name, self._columns.setdefault(table.name, table.columns))

    def read(self, parts: Sequence[str]) -> Relation:
        table = self.table(parts)
        if table.name and not table.name.startswith("\0"):
            self._read[table.name] = None
        return self.relation(table)

    def relation(self, table: Table) -> Relation:
        """A temporary table gives what was put into it, so that lineage passes through."""
        if not table.name:
            return Relation.opaque(gap("unknown-table", _UNKNOWN_TABLE))
        if not table.name.startswith("\0"):
            return Relation.of(table)
        if table.name in self.written:
            return self.written[table.name].content
        return Relation.opaque(gap("unknown-table", f"the script does not create {table.name[1:]}"))

    def read_file(self, location: str) -> Relation:
        if uri := self._uri(location):
            self._read[uri] = None
        return Relation.opaque(NOTHING)

    def write_file(self, location: str) -> None:
        if uri := self._uri(location):
            self.written[uri] = Written(Relation())

    def create(self, table: Table, content: Relation) -> None:
        if table.name:
            self.written[table.name] = Written(content, True, table.name.startswith("\0"))
            names = [field.name for field in content.fields]
            self._columns[table.name] = names if all(names) and not content.rests else ()

    def write(self, table: Table, content: Relation) -> None:
        if table.name:
            old = self.written.get(table.name) or Written(Relation(), False, table.name.startswith("\0"))
            self.written[table.name] = old._replace(content=merged(old.content, content))

    def empty(self, table: Table) -> None:
        """TRUNCATE. What a temporary table held no longer reaches its later readers."""
        if (old := self.written.get(table.name)) and old.is_temporary:
            fields = tuple(Field(name, NOTHING) for name in table.columns)
            self.written[table.name] = old._replace(content=Relation(fields))
        self.write(table, Relation())

    def reshape(self, table: Table, columns: Sequence[str]) -> None:
        self._columns[table.name] = columns

    def rename_column(self, table: Table, old: str, new: str | None) -> None:
        """With no new name, the column is dropped."""
        names = (new if name.lower() == old.lower() else name for name in table.columns)
        self.reshape(table, list(filter(None, names)))
        if written := self.written.get(table.name):
            content = written.content
            moved = [Field(new, content.column(old).sources)] if new and content.maybe(old) else []
            items = [
                item._replace(name=new)
                if new and isinstance(item, Field) and item in content.named(old)
                else item
                for item in content.items
            ]
            self.written[table.name] = written._replace(
                content=Relation((*without(items, [old]), *moved), content.rows)
            )

    def content(self, table: Table) -> Relation:
        """All that a table holds, for a statement that moves it whole."""
        if (written := self.written.get(table.name)) and written.is_created:
            return written.content
        if table.name and not table.name.startswith("\0"):
            self._read[table.name] = None
        return self.relation(table)

    def drop(self, table: Table) -> None:
        """A table that the script both makes and drops was temporary, whatever it was called."""
        self._columns[table.name] = ()
        gone = self.written.get(table.name)
        if gone is None or not (gone.is_created or gone.is_temporary):
            return
        del self.written[table.name]
        if table.name in self._read:
            del self._read[table.name]
            for name, other in self.written.items():
                self.deadline.check()
                self.written[name] = other._replace(
                    content=_bypassed(other.content, table.name, gone.content)
                )

    def lineage(self) -> SqlLineage:
        outputs = {name: each.content for name, each in self.written.items() if not each.is_temporary}
        spellings: dict[tuple[str, str], str] = {}

        def spelled(table: str, column: str) -> str:
            is_exact = self.dialect.fold is not str
            return column if is_exact else spellings.setdefault((table, column.lower()), column)

        edges = set()
        traced = {
            target: [spelled(target, field.name) for field in content.fields if field.name]
            for target, content in outputs.items()
            if all(
                (field.name and not is_unknown(field.name)) or not field.sources for field in content.fields
            )
        }
        for target, content in outputs.items():
            for name, sources in self._reaching(target, content):
                for each in sorted(sources):
                    if isinstance(each, Gap):
                        self.warn(*each)
                        traced.pop(target, None)
                    else:
                        source, written = spelled(each.table, each.column), name and spelled(target, name)
                        edges.add(SqlEdge(each.table, source, target, written, each.subtype))
        feeding = {edge.source for edge in edges if edge.source != edge.target}
        feeding |= {name for each in outputs.values() for rest in each.rests for name in rest.tables}
        inputs = [
            name for name in self._read if name not in outputs or (name in feeding and len(outputs) > 1)
        ]
        return SqlLineage(
            tuple(sorted(inputs)),
            tuple(sorted(outputs)),
            tuple(_one_for_each_pair(sorted(edge for edge in edges if edge.target_column))),
            tuple(sorted(edge for edge in edges if not edge.target_column)),
            tuple(self._warnings),
            {name: self._columns[name] for name in (*inputs, *outputs) if self._columns.get(name)},
            traced,
        )

    def _reaching(self, target: str, content: Relation) -> list[tuple[str, Sources]]:
        reaching = [
            ("", content.rows),
            *(("", rest.gap) for rest in content.rests if rest.tables or rest.sources),
        ]
        for field in content.fields:
            if field.name and not is_unknown(field.name):
                reaching.append(field)
            elif field.sources:
                self.warn(
                    "unnamed-column", f"a column of {target} has no name that is known; give it an alias"
                )
        return reaching

    def _uri(self, location: str) -> str | None:
        if "://" in location and not is_unknown(location):
            return redact(location.partition("?")[0])
        if location.upper() not in ("STDIN", "STDOUT"):
            self.warn("unknown-location", "a stage, a local file or a template hides where a file is")
        return None


def _bypassed(relation: Relation, table: str, content: Relation) -> Relation:
    """The relation, with what it took from the table traced on to where the table had it from."""

    def traced(sources: Sources) -> Sources:
        return joined(
            through(content.column(each.column).sources, each.subtype)
            if isinstance(each, Source) and each.table == table
            else frozenset([each])
            for each in sources
        )

    items: list[Item] = []
    for item in relation.items:
        is_whole = not isinstance(item, Field) and table in item.tables
        items += content.items if is_whole else [item._replace(sources=traced(item.sources))]
    changed = Relation(tuple(items), traced(relation.rows))
    return relation if changed == relation else Relation(changed.items, changed.rows | content.rows)


def _one_for_each_pair(edges: list[SqlEdge]) -> list[SqlEdge]:
    """Of several ways in which one column reaches another, a direct one says most."""
    order = ("AGGREGATION", "TRANSFORMATION", "IDENTITY", "WINDOW", "CONDITIONAL")
    best: dict[tuple[str, ...], SqlEdge] = {}
    for edge in edges:
        best[edge[:4]] = min(best.get(edge[:4], edge), edge, key=lambda each: order.index(each.subtype))
    return list(best.values())
