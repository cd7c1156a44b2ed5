"""The columns that PIVOT, UNPIVOT and MATCH_RECOGNIZE make."""

from typing import Any

from sqlglot import exp

from airflow_lineage_provider.sql.resolve.expressions import Values
from airflow_lineage_provider.sql.resolve.relations import Field, Relation, Rest, without
from airflow_lineage_provider.sql.resolve.scope import Member
from airflow_lineage_provider.sql.resolve.sources import NOTHING, gap, joined, through


def pivoted(pivot: Any, values: Values) -> Relation:
    """`values` has the relation that is turned as its only member."""
    scope, fields = values.scope, pivot.args.get("fields") or []
    if not fields or not all(isinstance(each, exp.In) for each in fields):
        return Relation.opaque(gap("unsupported-sql", "this form of PIVOT is not followed"))
    used = [column.name for column in pivot.find_all(exp.Column)]
    if pivot.args.get("unpivot"):
        listed = [column.name for each in fields[0].expressions for column in each.find_all(exp.Column)]
        return Relation((*without(scope.star, listed), *_unpivoted(pivot, values)), scope.rows)
    keys = through(joined(values.sources(each.this) for each in fields), "CONDITIONAL")
    totals = [values.sources(each) | keys for each in pivot.expressions]
    names = pivot.args.get("columns") or []
    kept = without(scope.star, used)
    if not names or any(each.args.get("query") or each.find(exp.PivotAny) for each in fields):
        unknown = gap("unknown-columns", "the columns of a PIVOT are known only when it runs")
        return Relation((*kept, Rest(sources=unknown)), scope.rows)
    made = [Field(scope.session.names.spell(name), totals[i % len(totals)]) for i, name in enumerate(names)]
    return Relation((*kept, *made), scope.rows)


def _unpivoted(pivot: Any, values: Values) -> list[Field]:
    spell, listing = values.scope.session.names.spell, pivot.args["fields"][0]
    groups = [_members(each.this if isinstance(each, exp.Alias) else each) for each in listing.expressions]
    names = [name for each in pivot.expressions for name in _members(each)]
    made = [
        Field(spell(name), through(joined(values.sources(group[i]) for group in groups), "TRANSFORMATION"))
        for i, name in enumerate(names)
    ]
    label = Field(spell(listing.this), NOTHING)
    return [*made, label] if values.scope.session.dialect.unpivots_values_first else [label, *made]


def _members(node: Any) -> list[Any]:
    return list(node.expressions) if isinstance(node, exp.Tuple) else [node.unnest()]


def matched(clause: Any, values: Values) -> Relation:
    """MATCH_RECOGNIZE. Each variable of its pattern stands for rows of the one source."""
    scope, source = values.scope, Relation(values.scope.star)
    variables = {column.table.lower() for column in clause.find_all(exp.Column)} - {""}
    scope.members += [Member((name,), source) for name in variables if not scope.member([name])]
    for each in clause.args.get("define") or ():
        values.restrict(each.this, "FILTER")
    values.restrict(clause.args.get("order"), "SORT")
    fields = [values.field(each) for each in clause.args.get("partition_by") or ()]
    fields += [values.field(each.this) for each in clause.args.get("measures") or ()]
    if not clause.text("rows").upper().startswith("ALL"):
        return Relation(fields, scope.rows)
    # Databases differ in the order of the columns, so only their names are given.
    others = without(source.items, [field.name for field in fields])
    return Relation([Rest(), *others, *fields, Rest()], scope.rows)
