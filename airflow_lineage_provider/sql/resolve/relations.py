"""The columns of a table or a query, each with the stored columns that it comes from."""

from collections.abc import Iterable, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import NamedTuple

from more_itertools import map_reduce

from airflow_lineage_provider.sql.limits import MAX_WIDTH, TooLargeError
from airflow_lineage_provider.sql.resolve.sources import (
    NOTHING,
    SourceColumn,
    Sources,
    UnknownSource,
    changed,
    columns_in,
    field_of,
    gap,
    gaps_in,
    joined,
    stored_name,
    through,
    whole,
)
from airflow_lineage_provider.sql.result import Table

_MAX_PATH = 8
_UNMATCHED = "a * over unknown columns hides which columns of a UNION are matched"


def check_width(columns: Sized) -> None:
    if len(columns) > MAX_WIDTH:
        raise TooLargeError(f"a query has more than {MAX_WIDTH:,} columns")


class Field(NamedTuple):
    name: str
    """Empty for an expression with no alias."""
    sources: Sources

    def inside(self, path: Sequence[str]) -> "Field":
        """A field of this struct, or a field of that."""
        return Field(path[-1], reduce(field_of, path, self.sources)) if path else self


class Rest(NamedTuple):
    """Any number of columns whose names are not known, as in `*` of a table with no schema."""

    tables: tuple[str, ...] = ()
    """A column of any name comes from the column of that name in each of these."""
    sources: Sources = NOTHING
    """And from these."""
    without: frozenset[str] = frozenset()

    def column(self, name: str) -> Sources:
        return self.sources | {SourceColumn(table, name) for table in self.tables}

    @property
    def gap(self) -> Sources:
        if not self.tables and (own := gaps_in(self.sources)):
            return own
        what = " and ".join(map(stored_name, self.tables)) or "a function or a file"
        return gap("unknown-columns", f"the columns of {what} are not known, so * cannot be expanded")


Item = Field | Rest


@dataclass(init=False)
class Relation:
    items: tuple[Item, ...]
    rows: Sources
    """The columns that filter, join, group or sort it."""

    def __init__(self, items: Iterable[Item] = (), rows: Sources = NOTHING) -> None:
        self.items, self.rows = tuple(items), rows
        check_width(self.items)

    @classmethod
    def of(cls, table: Table) -> "Relation":
        fields = tuple(Field(name, frozenset([SourceColumn(table.name, name)])) for name in table.columns)
        return cls(fields or (Rest((table.name,)),))

    @classmethod
    def blank(cls, names: Iterable[str], rows: Sources = NOTHING) -> "Relation":
        """Columns that come from no other."""
        return cls((Field(name, NOTHING) for name in names), rows)

    @classmethod
    def opaque(cls, sources: Sources) -> "Relation":
        return cls((Rest(sources=sources),))

    @cached_property
    def fields(self) -> list[Field]:
        return [item for item in self.items if isinstance(item, Field)]

    @cached_property
    def rests(self) -> list[Rest]:
        return [item for item in self.items if isinstance(item, Rest)]

    @cached_property
    def tables(self) -> set[str]:
        """Those that its columns come from."""
        named = {each.table for item in self.items for each in columns_in(item.sources)}
        return named.union(*(rest.tables for rest in self.rests))

    @property
    def leading(self) -> list[Field]:
        """The fields whose positions are known."""
        return self.fields[: self.items.index(self.rests[0])] if self.rests else self.fields

    @cached_property
    def _by_name(self) -> dict[str, list[Field]]:
        return map_reduce(self.fields, lambda field: field.name.lower())

    @property
    def namesakes(self) -> list[list[Field]]:
        """The groups of fields that are spelled alike."""
        return [
            own for name, own in map_reduce(self.fields, lambda field: field.name).items() if name and own[1:]
        ]

    @property
    def has_sources(self) -> bool:
        return any(item.sources for item in self.items) or any(rest.tables for rest in self.rests)

    def named(self, name: str) -> list[Field]:
        """The fields of this name. Case counts only where it tells two apart."""
        alike = self._by_name.get(name.lower(), [])
        return alike if len(alike) < 2 else [field for field in alike if field.name == name] or alike

    def maybe(self, name: str) -> list[Field]:
        """What the name would be in each stretch of unknown columns that may hold it."""
        return [Field(name, rest.column(name)) for rest in self.rests if name.lower() not in rest.without]

    def candidates(self, name: str) -> list[Field]:
        return self.named(name) or self.maybe(name)

    def column(self, name: str) -> Field:
        return only(self.candidates(name), name)

    def everything(self) -> Sources:
        return joined(item.sources if isinstance(item, Field) else item.gap for item in self.items)

    def by_position(self, width: int) -> list[Sources]:
        """The sources of each column, given how many there are. Unknown columns hide only the middle."""
        if not self.rests:
            return [field.sources for field in self.fields]
        first, last = self.leading, Relation(self.items[::-1]).leading[::-1]
        middle = [self.rests[0].gap] * (width - len(first) - len(last))
        return [*(field.sources for field in first), *middle, *(field.sources for field in last)]

    def renamed(self, names: Sequence[str]) -> "Relation":
        """With new names for its first columns."""
        if not names:
            return self
        known = self.leading
        fields = [Field(name, field.sources) for name, field in zip(names, known, strict=False)]
        if len(names) <= len(known) or not self.rests:
            return Relation((*fields, *self.items[len(names) :]), self.rows)
        rest = self.rests[0]
        fields += [Field(name, rest.gap if rest.tables else rest.sources) for name in names[len(known) :]]
        return Relation(fields, self.rows)

    def emptied(self) -> "Relation":
        """Its columns, with no rows."""
        return Relation(Field(e.name, NOTHING) if isinstance(e, Field) else Rest() for e in self.items)

    def stacked(self, bottom: "Relation") -> "Relation":
        """The rows of both, with columns matched by position."""
        rows, width = self.rows | bottom.rows, len(self.items)
        if self.rests and not bottom.has_sources:
            return Relation(self.items, rows)
        if self.rests:
            lost = gap("unknown-columns", _UNMATCHED)
            below = [field.sources for field in bottom.leading][: len(self.leading)]
            below += [lost] * (width - len(below))
        elif len(below := bottom.by_position(width)) != width:
            below = [gap("column-count", "the sides of a UNION differ in their number of columns")] * width
        pairs = zip(self.items, below, strict=True)
        return Relation((item._replace(sources=item.sources | more) for item, more in pairs), rows)

    def merged(self, bottom: "Relation") -> "Relation":
        """The rows of both, with columns matched by name."""

        def widened(field: Field, other: Relation) -> Field:
            found = other.candidates(field.name)
            return Field(field.name, field.sources | only(found, field.name).sources) if found else field

        kept = self.fields if bottom.rests else self.items
        items = [widened(item, bottom) if isinstance(item, Field) else item for item in kept]
        items += [widened(field, self) for field in bottom.fields if not self.named(field.name)]
        if len(self.rests) == len(bottom.rests) == 1:
            one, other = self.rests[0], bottom.rests[0]
            tables = tuple(dict.fromkeys(one.tables + other.tables))
            items.append(Rest(tables, one.sources | other.sources, one.without | other.without))
        elif bottom.rests:
            items += self.rests + bottom.rests
        return Relation(items, self.rows | bottom.rows)

    def bypassing(self, passed: dict[str, "Relation"]) -> "Relation":
        """With what it took from dropped tables traced on to where they had it from."""
        used: set[str] = set()

        def traced(sources: Sources) -> Sources:
            dropped = [each for each in columns_in(sources) if each.table in passed]
            used.update(each.table for each in dropped)
            return sources.difference(dropped).union(*map(further, dropped))

        def further(source: SourceColumn) -> Sources:
            own = through(whole(passed[source.table].column(source.column).sources), source.subtype)
            return changed(own, lambda each: each._replace(path=source.path))

        if not passed:
            return self
        items: list[Item] = []
        for item in self.items:
            if isinstance(item, Field):
                items.append(Field(item.name, traced(item.sources)))
                continue
            used.update(gone := [name for name in item.tables if name in passed])
            items += (each for name in gone for each in without(passed[name].items, item.without))
            kept = tuple(name for name in item.tables if name not in passed)
            if kept or item.sources or not gone:
                items.append(Rest(kept, traced(item.sources), item.without))
        rows = traced(self.rows)
        return Relation(items, rows.union(*(passed[name].rows for name in used)))

    def as_struct(self) -> Sources:
        """Its fields stay apart. Each also leaves a source with no table, for its name and its position."""
        found: set[SourceColumn | UnknownSource] = set()
        for position, item in enumerate(self.items):
            if isinstance(item, Rest):
                found |= item.gap
                continue
            own = through(item.sources, "TRANSFORMATION")
            found.add(SourceColumn("", f"{position:06}", path=(item.name,)))
            found.update(each._replace(path=(item.name, *each.path)[:_MAX_PATH]) for each in columns_in(own))
            found |= gaps_in(own)
            check_width(found)
        return frozenset(found)


def only(candidates: Sequence[Field], name: str) -> Field:
    """The one field that a name can mean."""
    if not candidates:
        absent = UnknownSource("unknown-column", f"no table in scope has a column {name}", name)
        return Field(name, frozenset([absent]))
    if any(each.sources != candidates[0].sources for each in candidates[1:]):
        return Field(name, gap("ambiguous-column", f"the column {name} may belong to more than one table"))
    return candidates[0]


def without(items: Iterable[Item], names: Iterable[str]) -> list[Item]:
    gone = frozenset(name.lower() for name in names)
    return [
        item._replace(without=item.without | gone) if isinstance(item, Rest) else item
        for item in items
        if isinstance(item, Rest) or item.name.lower() not in gone
    ]


def fields_of(struct: Sources) -> list[Item]:
    """What `struct.*` gives."""
    marks = (each for each in columns_in(struct) if not each.table and len(each.path) == 1)
    positions = sorted({(each.column, each.path[0]) for each in marks})
    is_known = len(dict(positions)) == len({name for _, name in positions}) == len(positions) > 0
    if not is_known or gaps_in(struct):
        sources = through(whole(struct), "TRANSFORMATION")
        if len({each.column.lower() for each in columns_in(sources)}) > 1:
            sources = gap("unknown-columns", "which column fills which field of a struct is not known")
        return [Rest(sources=sources)]
    return [Field(name, field_of(struct, name)) for _, name in positions]
