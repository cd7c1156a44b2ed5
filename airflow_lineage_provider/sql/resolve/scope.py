"""Says which column a name means at one place in a query."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from airflow_lineage_provider.sql.placeholders import is_unknown
from airflow_lineage_provider.sql.resolve.relations import Field, Item, Relation, Rest, only, without
from airflow_lineage_provider.sql.resolve.sources import (
    NOTHING,
    Sources,
    columns_in,
    gap,
    gaps_in,
    through,
)
from airflow_lineage_provider.sql.session import Session

Ctes = Mapping[str, Relation]
ReadQuery = Callable[[Any, "Scope | None", Ctes], Relation]

_OF_ROWS = ("rowid", "ctid", "tableoid", "ora_rowscn")
_ALIAS_LIKELY = ("GROUP_BY", "HAVING")


class Member(NamedTuple):
    """One item of a FROM clause."""

    name: tuple[str, ...]
    """Its alias, or the parts of its table's name, in lower case."""
    relation: Relation
    is_value: bool = False
    """An unnested array. Its name stands for the element, and the element's fields may be used bare."""
    is_open: bool = False
    """An unnested array whose element is never named, so a bare name is likely one of its fields."""


class Scope:
    def __init__(self, session: Session, read: ReadQuery, outer: "Scope | None", ctes: Ctes) -> None:
        self.session, self.read, self.outer, self.ctes = session, read, outer, ctes
        self.members: list[Member] = []
        self.star: list[Item] = []
        self.rows = NOTHING
        self.aliases: dict[str, Field] = {}
        self.windows: dict[str, Any] = {}
        self.clause = "SELECT"
        self.pseudo_columns = session.dialect.pseudo_columns
        self.definitions: dict[str, Any] = {}
        """ClickHouse's named expressions, which hold anywhere in a query."""
        self._shared: dict[str, Field] = {}
        """The columns of USING, and the elements of ARRAY JOIN, which hide those of the members."""
        self._used: set[str] = set()

    def apart(self, *members: Member, outer: "Scope | None" = None) -> "Scope":
        """Another scope, with the same CTEs and only these members."""
        scope = Scope(self.session, self.read, outer, self.ctes)
        for member in members:
            scope.add(member)
        return scope

    def subquery(self, node: Any) -> Relation:
        """Its row columns decide on this scope's rows too."""
        relation = self.read(node, self, self.ctes)
        self.rows |= relation.rows
        return relation

    def add(self, member: Member, using: Sequence[str] = (), side: str = "", in_star: bool = True) -> None:
        shared = []
        for name in using:
            left, right = self._among_members(name) or only([], name), member.relation.column(name)
            self._use(left, name, self.members)
            self._note_unplaced(name)
            self._use(right, name, [member])
            self.rows |= through(left.sources | right.sources, "JOIN")
            # In an inner join the two are equal, and the standard takes the left one.
            sides = {"RIGHT": right.sources, "FULL": left.sources | right.sources}
            shared.append(Field(left.name, sides.get(side, left.sources)))
        self._shared |= {field.name.lower(): field for field in shared}
        self.members.append(member)
        self.rows |= member.relation.rows
        if in_star and using:
            self.star = [*shared, *without([*self.star, *member.relation.items], using)]
        elif in_star:
            self.star += member.relation.items

    def hide(self, field: Field) -> None:
        self._shared[field.name.lower()] = field

    def member(self, qualifier: Sequence[str]) -> Member | None:
        wanted = tuple(part.lower() for part in qualifier)
        for scope in self._outwards():
            found = [each for each in scope.members if each.name[-len(wanted) :] == wanted]
            found = found or [each for each in scope.members if each.name == wanted[-len(each.name) :] != ()]
            exact = [each for each in found if each.name == wanted]
            if len(exact or found) > 1:
                reason = gap("ambiguous-column", f"{'.'.join(qualifier)} names more than one table")
                return Member(wanted, Relation.opaque(reason))
            if found:
                return (exact or found)[0]
        return None

    def column(self, parts: Sequence[str], is_quoted: bool = False) -> Field:
        field = self._column(parts, is_quoted)
        owner = self.member(parts[:-1]) if len(parts) > 1 else None
        members = (each for scope in self._outwards() for each in scope.members)
        self._use(field, parts[-1], [owner] if owner else members)
        if len(parts) == 1 and field.sources and field is not self.aliases.get(parts[0].lower()):
            self._note_unplaced(parts[0])
            if gaps_in(field.sources):
                self._note_ambiguous(parts[0])
        return field

    def _note_unplaced(self, name: str) -> None:
        """A bare name may be meant for any table that is searched before one is known to have it."""
        searched: list[Member] = []
        for scope in self._outwards():
            if scope.has_for_sure(name):
                break
            searched += scope.members
            if scope._among_members(name):
                break
        tables = {table for each in searched for table in each.relation.tables}
        if len(searched) > 1 or len(tables) > 1 or scope is not self:
            self.session.tables.note_unplaced(name, tables)

    def _note_ambiguous(self, name: str) -> None:
        """Where a selected column has the name, some databases take that one."""
        if self.clause not in (*_ALIAS_LIKELY, "SORT") and name.lower() not in {*self.aliases, *self._shared}:
            tables = (each.relation for each in self.members if not each.is_value)
            self.session.note_namesakes([field for each in tables for field in each.named(name)])

    def _use(self, field: Field, name: str, members: Iterable[Member]) -> None:
        """A name that cannot be placed counts for each table that it may be meant for."""
        self.session.tables.use([field])
        if unknown := gaps_in(field.sources):
            is_absent = any(each.absent_column == name for each in unknown)
            for member in members:
                self.session.tables.use(member.relation.candidates(name))
                if member.name[-1:] == (name.lower(),) or (is_unknown(name) and self.clause == "SELECT"):
                    self.session.tables.use(member.relation.items)
                for item in member.relation.fields[:1] if is_absent else ():
                    tables = tuple(each.table for each in columns_in(item.sources))
                    self.session.tables.use(Relation([Rest(tables)]).maybe(name))

    def _column(self, parts: Sequence[str], is_quoted: bool) -> Field:
        self.session.deadline.check()
        name = parts[-1]
        if any(map(is_unknown, parts)):
            return Field("", gap("unknown-column", "a column or a value is known only when the SQL runs"))
        if len(parts) == 1:
            return self._bare(name, is_quoted)
        for length in range(len(parts) - 1, 0, -1):
            if member := self.member(parts[:length]):
                if self._is_system(parts[length]) and not member.relation.named(parts[length]):
                    return Field(name, NOTHING)
                field = member.relation.column(parts[length])
                if member.is_value and not member.relation.named(parts[length]):
                    return member.relation.fields[0].inside(parts[length:])
                return field.inside(parts[length + 1 :])
        if name.lower() in ("nextval", "currval"):
            return Field(name, NOTHING)
        is_column = any(each.relation.named(parts[0]) for scope in self._outwards() for each in scope.members)
        if is_column or self.session.dialect.has_structs or parts[0].lower() in self.session.body.variables:
            return self._bare(parts[0], is_quoted).inside(parts[1:])
        return Field(name, gap("unknown-column", f"no table in scope is called {'.'.join(parts[:-1])}"))

    def has_for_sure(self, name: str) -> bool:
        return name.lower() in self._shared or any(each.relation.named(name) for each in self.members)

    def _is_system(self, name: str) -> bool:
        """A pseudo column that may be qualified. `t.user` and `t.date` are a table's own."""
        key = name.lower()
        return key in self.pseudo_columns and (key in _OF_ROWS or key.startswith("_") or "$" in key)

    def _bare(self, name: str, is_quoted: bool) -> Field:
        key, dialect = name.lower(), self.session.dialect
        alias = self.aliases.get(key)
        if alias and self.clause == "SORT":
            return alias
        if self.has_for_sure(name):
            return self._among_members(name) or only([], name)
        is_bind = key.startswith("$") and key[1:].isdigit()
        if is_bind or (key in self.pseudo_columns and (not is_quoted or key.startswith("$"))):
            return Field(name, NOTHING)
        found = self._among_members(name)
        if key in self.session.body.variables and not dialect.is_tsql:
            is_sure = self.session.body.prefers_variables or not self._may_have(name)
            unsure = gap("unknown-column", f"{name} may be a variable of the script")
            return Field(name, NOTHING if is_sure and key in self.session.body.values else unsure)
        if alias and key not in self._used:
            if found is None or self.clause in _ALIAS_LIKELY:
                return alias
            if dialect.has_lateral_aliases and _columns(alias.sources) != _columns(found.sources):
                return Field(name, gap("ambiguous-column", f"{name} may be an alias or a table's column"))
        if dialect.has_row_values and (row := self.member([name])) and not row.is_value:
            if found is None:
                return Field(name, row.relation.as_struct())
            return Field(name, gap("ambiguous-column", f"{name} may be a column or a whole row"))
        if found is None:
            return self._elsewhere(name, is_quoted)
        if any(each.is_open for each in self.members):
            return Field(name, gap("ambiguous-column", f"{name} may be a column or a field of an array"))
        if self._may_be_outer(name):
            return Field(name, gap("ambiguous-column", f"{name} may belong to a subquery or to its query"))
        self._used.add(key)
        return found

    def _may_be_outer(self, name: str) -> bool:
        if self.outer and not self.session.assume_columns:
            return self.outer._may_have(name)
        if not self.outer or self.clause == "SELECT":
            return False
        if self.clause == "VALUE":
            return bool(self.outer._among_members(name))
        return self.outer.has_for_sure(name)

    def _may_have(self, name: str) -> bool:
        return any(scope._among_members(name) for scope in self._outwards())

    def _elsewhere(self, name: str, is_quoted: bool) -> Field:
        """A name that no table of this query has: a column of an outer query, or a field of an array."""
        arrays = [each for each in self.members if each.is_value]
        if self.outer:
            is_sure = any(scope.has_for_sure(name) for scope in self.outer._outwards())
            may_be = self.outer._may_have(name) and not any(each.is_open for each in arrays)
            if is_sure or may_be or not arrays:
                return self.outer._bare(name, is_quoted)
        arrays = [each for each in arrays if each.is_open] or arrays
        return only([each.relation.fields[0].inside([name]) for each in arrays], name)

    def _among_members(self, name: str) -> Field | None:
        if shared := self._shared.get(name.lower()):
            return shared
        # A valid query has a bare name in one table only, so a known column rules out the unknown ones.
        found = [field for each in self.members for field in each.relation.named(name)]
        if len(found) > 1 and self.session.dialect.fold is not str:
            found = [field for field in found if field.name == name] or found
        found = found or [field for each in self.members for field in each.relation.maybe(name)]
        return only(found, name) if found else None

    def _outwards(self) -> Iterator["Scope"]:
        yield self
        yield from self.outer._outwards() if self.outer else ()


def _columns(sources: Sources) -> set[tuple[str, str]]:
    return {(each[0], each[1].lower()) for each in sources if each[0]}
