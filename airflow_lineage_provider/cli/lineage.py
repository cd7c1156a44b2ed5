"""`airflow-lineage catalog lineage`: what is upstream and downstream of a dataset."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from airflow_lineage_provider.catalog.file import open_for_reading
from airflow_lineage_provider.catalog.graph_reader import GraphReader
from airflow_lineage_provider.catalog.team_graph import TeamGraph
from airflow_lineage_provider.cli.arguments import add_catalog
from airflow_lineage_provider.cli.output import Output, add_format
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.graph import DIRECTIONS
from airflow_lineage_provider.report import lineage


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "dataset", metavar="DATASET", help="NAMESPACE/NAME, or the name, or its last parts if they are unique"
    )
    parser.add_argument("--direction", choices=DIRECTIONS, help="only this side (default: both)")
    parser.add_argument("--depth", type=_positive, metavar="N", help="follow at most N processes in a row")
    parser.add_argument(
        "--limit",
        type=_positive,
        default=200,
        metavar="N",
        help="show at most N datasets and processes on each side (default: 200)",
    )
    add_catalog(parser, "a SQLite file, a PostgreSQL URL or an export (default: the configured catalog)")
    add_format(parser, "mermaid")


def run(args: Namespace, output: Output) -> int:
    directions = [args.direction] if args.direction else DIRECTIONS
    with (
        open_for_reading(catalog_location(args.catalog, args.catalog_conn_id)) as catalog,
        catalog.snapshot(),
    ):
        reader = GraphReader(catalog)
        found = reader.trace(TeamGraph(reader).find(args.dataset), directions, args.limit, args.depth)
    if args.format == "json":
        output.json(lineage.document(found))
    else:
        output.lines(lineage.mermaid(found) if args.format == "mermaid" else lineage.tree(found))
    return 0


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 1_000_000:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 to 1000000")
    return int(text)
