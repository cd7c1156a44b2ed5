"""`airflow-lineage catalog`: import, export and forget, and the home of the other actions."""

from argparse import ArgumentParser, Namespace

from airflow_lineage_provider import api
from airflow_lineage_provider.cli import ingest, lineage, sync
from airflow_lineage_provider.cli.arguments import add_catalog, keywords
from airflow_lineage_provider.cli.output import Printer, add_format


def add_arguments(parser: ArgumentParser) -> None:
    subparsers = parser.add_subparsers(metavar="ACTION", required=True)
    for name, summary, add, action in (
        ("import", "Store the connections of a catalog file, or restore an export.", _add_import, _import),
        ("export", "Print everything in the catalog, as JSON.", _add_export, _export),
        ("sync", "Crawl a real system into the catalog.", sync.add_arguments, sync.run),
        ("ingest", "Record the OpenLineage events of any producer.", ingest.add_arguments, ingest.run),
        ("forget", "Forget a deleted DAG, job, connection or delivery target.", _add_forget, _forget),
        ("lineage", "Show what is upstream and downstream of a dataset.", lineage.add_arguments, lineage.run),
    ):
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        add(subparser)
        subparser.set_defaults(action=action)


def run(args: Namespace, output: Printer) -> int:
    code: int = args.action(args, output)
    return code


def _add_import(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a catalog file or an export, in YAML or JSON")
    add_catalog(parser)
    add_format(parser)


def _import(args: Namespace, output: Printer) -> int:
    return output.show(api.import_catalog(**keywords(args)), args.format)


def _add_export(parser: ArgumentParser) -> None:
    parser.add_argument("--output", metavar="FILE", help="replace this file, once the export is whole")
    add_catalog(parser)
    add_format(parser, default="json")


def _export(args: Namespace, output: Printer) -> int:
    target = output.text if args.output in (None, "-") else args.output
    api.export_catalog(target, catalog=args.catalog, catalog_conn_id=args.catalog_conn_id)
    return 0


def _add_forget(parser: ArgumentParser) -> None:
    parser.add_argument("--dag", metavar="ID", help="a DAG's tasks, runs, findings and results")
    parser.add_argument("--job", metavar="NAME", help="one task, as DAG.TASK, or one ingested job")
    parser.add_argument("--connection", metavar="NAME", help="a connection with its crawled assets")
    parser.add_argument("--target", metavar="NAME", help="a delivery target, with what is pending for it")
    add_catalog(parser)
    add_format(parser)


def _forget(args: Namespace, output: Printer) -> int:
    return output.show(api.forget(**keywords(args)), args.format)
