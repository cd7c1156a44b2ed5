"""The columns of a function that stands in a FROM clause."""

from functools import reduce
from typing import Any

from sqlglot import exp

from airflow_lineage_provider.sql.resolve import functions
from airflow_lineage_provider.sql.resolve.expressions import Values
from airflow_lineage_provider.sql.resolve.functions import name_of
from airflow_lineage_provider.sql.resolve.relations import Field, Relation, Rest, fields_of
from airflow_lineage_provider.sql.resolve.scope import Member
from airflow_lineage_provider.sql.resolve.sources import Sources, gap, joined, through, whole


class TableFunctions:
    def __init__(self, values: Values) -> None:
        self._values, self._scope, self._session = values, values.scope, values.scope.session

    def member(self, call: Any, name: tuple[str, ...], columns: list[str]) -> Member:
        if isinstance(call, exp.Unnest):
            return self._unnest(call, name, columns)
        if (files := functions.files_read(call)) is not None:
            relation = reduce(Relation.merged, map(self._session.read_file, files), Relation())
            return Member(name, relation.renamed(columns))
        known = columns or functions.result_columns(call, name[0] if name else "", self._session.names)
        fields = self.generated(call, known)
        if name and not columns and self._session.dialect.has_value_functions and len(known) < 2:
            sources = fields[0].sources if fields else self._sources(call)
            more = [each for each in fields if each.name != name[0]] if fields else [Rest(sources=sources)]
            return Member(name, Relation((Field(name[0], sources), *more)), is_value=True)
        return Member(name, Relation(fields) if fields else Relation.opaque(self._sources(call)))

    def generated(self, call: Any, columns: list[str]) -> list[Field]:
        """The function's result, given the names of all its columns."""
        if not columns:
            return []
        if stacked := functions.stacked_arguments(call, len(columns)):
            each = (through(joined(map(self._values.sources, some)), "TRANSFORMATION") for some in stacked)
            return list(map(Field, columns, each))
        if name_of(call) == "inline":
            return _spread(self._values.sources(call.this), columns)
        sources = self._sources(call)
        return [Field(column, sources if len(columns) == 1 else whole(sources)) for column in columns]

    def _sources(self, call: Any) -> Sources:
        named = (each for each in call.find_all(exp.Table) if isinstance(each.this, exp.Identifier))
        tables = [each for each in named if each is not call]
        # These are arguments of the call, and not parts of a query that is one.
        direct = [each for each in tables if each.parent_select is call.parent_select]
        is_function = isinstance(call, exp.Func | exp.Dot)
        is_contained = is_function and functions.is_self_contained(call, self._session.dialect)
        if not is_function or direct or (tables and not is_contained):
            for query in (each for each in call.iter_expressions() if isinstance(each, exp.Query)):
                self._values.sources(query)
            for table in direct:
                is_model = table is call.this and not isinstance(call, exp.Anonymous)
                if not is_model and table.name.lower() not in self._scope.ctes:
                    self._session.read(self._session.names.parts(table))
            return gap("unsupported-sql", "columns are not followed through a table function")
        if name_of(call) in self._session.called:
            return gap("unsupported-sql", f"columns are not followed through {name_of(call)}")
        if not is_contained:
            problem = f"what the table function {name_of(call)} reads is not known"
            self._session.miss(problem, "unknown-table")
            return gap("unknown-table", problem)
        return through(self._values.sources(call), "TRANSFORMATION")

    def _unnest(self, call: Any, name: tuple[str, ...], columns: list[str]) -> Member:
        arrays = [through(self._values.sources(each), "TRANSFORMATION") for each in call.expressions]
        every, offset = joined(arrays), call.args.get("offset")
        is_counted = isinstance(offset, exp.Identifier)
        position = [Field(self._session.names.spell(offset), whole(every))] if is_counted else []
        if not name or not columns:
            element = (*columns, *name, "")[0]
            own = [each for each in fields_of(every) if isinstance(each, Field)]
            may_spread = bool(every) and not own and self._session.dialect.spreads_structs
            is_open, is_value = may_spread and not _is_used(element, call), bool(element or not own)
            fields = [Field(element, every)] if is_value else own
            return Member((element.lower(),), Relation((*fields, *position)), is_value, is_open)
        count = len(columns) - (offset is True)
        if count == len(arrays):
            fields = list(map(Field, columns, arrays))
        elif len(arrays) == 1:
            fields = _spread(every, columns[:count])
        else:  # an array of rows, or a map, fills several columns, and then positions say nothing
            unknown = gap("unknown-columns", "which array of an UNNEST fills which column is not known")
            fields = [Field(column, unknown) for column in columns[:count]]
        ordinal = [Field(column, whole(every)) for column in columns[count:]]
        return Member(name, Relation((*fields, *ordinal, *position)))


def _spread(structs: Sources, columns: list[str]) -> list[Field]:
    """An array of structs, with a column for each field."""
    return Relation(fields_of(structs)).renamed(columns).fields


def _is_used(alias: str, call: Any) -> bool:
    query = call.parent_select
    columns = query.find_all(exp.Column) if alias and query else ()
    return any(column.parts[0].name.lower() == alias.lower() for column in columns)
