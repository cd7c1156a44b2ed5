"""The columns that PIVOT and UNPIVOT make."""

from typing import Any

from sqlglot import exp

from airflow_lineage_provider.sql.expressions import Values
from airflow_lineage_provider.sql.relations import Field, Relation, gap, joined, through, without


def pivoted(pivot: Any, values: Values) -> Relation:
    """`values` has the relation that is turned as its only member."""
    scope, fields = values.scope, pivot.args.get("fields") or []
    if not fields or not all(isinstance(each, exp.In) for each in fields):
        return Relation.opaque(gap("unsupported-sql", "this form of PIVOT is not followed"))
    used = [column.name for column in pivot.find_all(exp.Column)]
    if pivot.args.get("unpivot"):
        listed = [column.name for each in fields[0].expressions for column in each.find_all(exp.Column)]
        return Relation((*without(scope.star, listed), *_unpivoted(pivot, values)), frozenset(scope.rows))
    keys = through(joined(values.sources(each.this) for each in fields), "CONDITIONAL")
    totals = [values.sources(each) | keys for each in pivot.expressions]
    names = pivot.args.get("columns") or []
    kept = without(scope.star, used)
    if not names or any(each.args.get("query") or each.find(exp.PivotAny) for each in fields):
        unknown = gap("unknown-columns", "the columns of a PIVOT are known only when it runs")
        return Relation((*kept, *Relation.opaque(unknown).items), frozenset(scope.rows))
    made = [Field(scope.session.names.spell(name), totals[i % len(totals)]) for i, name in enumerate(names)]
    return Relation((*kept, *made), frozenset(scope.rows))


def _unpivoted(pivot: Any, values: Values) -> list[Field]:
    spell, listing = values.scope.session.names.spell, pivot.args["fields"][0]
    groups = [_members(each.this if isinstance(each, exp.Alias) else each) for each in listing.expressions]
    names = [name for each in pivot.expressions for name in _members(each)]
    made = [
        Field(spell(name), through(joined(values.sources(group[i]) for group in groups), "TRANSFORMATION"))
        for i, name in enumerate(names)
    ]
    label = Field(spell(listing.this), frozenset())
    dialect = values.scope.session.dialect
    return [*made, label] if dialect.is_tsql or dialect.name == "bigquery" else [label, *made]


def _members(node: Any) -> list[Any]:
    return list(node.expressions) if isinstance(node, exp.Tuple) else [node.unnest()]
