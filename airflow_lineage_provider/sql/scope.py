"""Says which column a name means at one place in a query."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from airflow_lineage_provider.sql.dialects import word_set
from airflow_lineage_provider.sql.names import is_unknown
from airflow_lineage_provider.sql.relations import (
    NOTHING,
    Field,
    Item,
    Relation,
    Sources,
    gap,
    only,
    through,
    without,
)
from airflow_lineage_provider.sql.session import Session

# Parsers read these as columns, and a table with no schema would be given them.
_PSEUDO_COLUMNS = word_set(
    "default sysdate systimestamp rownum rowid current_user session_user system_user current_role "
    "current_schema current_catalog current_date current_time current_timestamp localtime localtimestamp "
    "utc_timestamp utc_date connect_by_isleaf connect_by_iscycle ctid"
)
_ALIAS_FIRST = ("SORT",)
_ALIAS_LIKELY = ("GROUP_BY", "HAVING")


class Member(NamedTuple):
    """One item of a FROM clause."""

    name: tuple[str, ...]
    """Its alias, or the parts of its table's name, in lower case."""
    relation: Relation
    is_value: bool = False
    """An unnested array. Its name stands for the element, and the element's fields may be used bare."""


class Scope:
    def __init__(self, session: Session, outer: "Scope | None", ctes: Mapping[str, Relation]) -> None:
        self.session, self.outer, self.ctes = session, outer, ctes
        self.members: list[Member] = []
        self.star: list[Item] = []
        self.rows: set[Any] = set()
        self.aliases: dict[str, Field] = {}
        self.windows: dict[str, Any] = {}
        self.clause = "SELECT"
        self.pseudo_columns = _PSEUDO_COLUMNS
        self._shared: dict[str, Field] = {}
        """The columns of USING, and the elements of ARRAY JOIN, which hide those of the members."""
        self._used: set[str] = set()

    def add(self, member: Member, using: Sequence[str] = (), side: str = "", in_star: bool = True) -> None:
        shared = []
        for name in using:
            left, right = self._among_members(name) or only([], name), member.relation.column(name)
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
        name = parts[-1]
        if any(map(is_unknown, parts)):
            return Field("", gap("unknown-column", "a column or a value is known only when the SQL runs"))
        if len(parts) == 1:
            return self._bare(name, is_quoted)
        for length in range(len(parts) - 1, 0, -1):
            if member := self.member(parts[:length]):
                field = member.relation.column(parts[length])
                if member.is_value and not member.relation.named(parts[length]):
                    return Field(name, member.relation.fields[0].sources)
                return field if length == len(parts) - 1 else _inside(field, name)
        if name.lower() in ("nextval", "currval") or parts[0].lower() in self.session.variables:
            return Field(name, NOTHING)
        is_column = any(each.relation.named(parts[0]) for scope in self._outwards() for each in scope.members)
        if is_column or self.session.dialect.has_structs:
            return _inside(self._bare(parts[0], is_quoted), name)
        return Field(name, gap("unknown-column", f"no table in scope is called {'.'.join(parts[:-1])}"))

    def has_for_sure(self, name: str) -> bool:
        return name.lower() in self._shared or any(each.relation.named(name) for each in self.members)

    def _bare(self, name: str, is_quoted: bool) -> Field:
        key, dialect = name.lower(), self.session.dialect
        alias = self.aliases.get(key)
        if alias and (self.clause in _ALIAS_FIRST or dialect.name == "clickhouse"):
            return alias
        if self.has_for_sure(name):
            return self._among_members(name) or only([], name)
        if key in self.pseudo_columns and not is_quoted:
            return Field(name, NOTHING)
        if key in self.session.variables:
            return Field(name, gap("unknown-column", f"{name} may be a variable of the script"))
        found = self._among_members(name)
        if alias and key not in self._used:
            if found is None or self.clause in _ALIAS_LIKELY:
                return alias
            if dialect.has_lateral_aliases and _columns(alias.sources) != _columns(found.sources):
                return Field(name, gap("ambiguous-column", f"{name} may be an alias or a table's column"))
        if dialect.has_row_values and (row := self.member([name])) and not row.is_value:
            if found is None:
                return Field(name, through(row.relation.everything(), "TRANSFORMATION"))
            return Field(name, gap("ambiguous-column", f"{name} may be a column or a whole row"))
        if found is None:
            if self.outer:
                return self.outer._bare(name, is_quoted)
            elements = [each.relation.fields[0] for each in self.members if each.is_value]
            return Field(name, only(elements, name).sources)
        if self.outer and self.clause != "SELECT" and self.outer.has_for_sure(name):
            return Field(name, gap("ambiguous-column", f"{name} may belong to a subquery or to its query"))
        self._used.add(key)
        return found

    def _among_members(self, name: str) -> Field | None:
        if shared := self._shared.get(name.lower()):
            return shared
        # A valid query has a bare name in one table only, so a known column rules out the unknown ones.
        found = [field for each in self.members for field in each.relation.named(name)]
        found = found or [field for each in self.members for field in each.relation.maybe(name)]
        return only(found, name) if found else None

    def _outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.outer


def _inside(struct: Field, name: str) -> Field:
    return Field(name, through(struct.sources, "TRANSFORMATION"))


def _columns(sources: Sources) -> set[tuple[str, str]]:
    return {(each[0], each[1].lower()) for each in sources}
