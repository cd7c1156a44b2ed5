"""The lineage of SQL, as text."""

from collections.abc import Iterator

from more_itertools import map_reduce
from rich.text import Text

from airflow_lineage_provider.report.terminal import printable
from airflow_lineage_provider.sql import SqlLineage


def lines(lineage: SqlLineage) -> Iterator[Text]:
    for name in lineage.inputs:
        yield Text(printable(f"reads   {name}"))
    edges = map_reduce((*lineage.columns, *lineage.row_columns), lambda edge: edge.target)
    for name in lineage.outputs:
        yield Text(printable(f"writes  {name}"), "bold")
        listed = sorted(edges.get(name, ()), key=lambda edge: (not edge.target_column, edge.target_column))
        width = max((len(edge.target_column or "(rows)") for edge in listed), default=0)
        for edge in listed:
            column, source = edge.target_column or "(rows)", f"{edge.source}.{edge.source_column}"
            yield Text(printable(f"  {column:{width}} <- {source}  {edge.subtype.lower()}"))
    if not lineage.inputs and not lineage.outputs:
        yield Text("No table was found.")
    for warning in lineage.warnings:
        yield Text(printable(f"warning  {warning.code}  {warning.message}"), "yellow")
