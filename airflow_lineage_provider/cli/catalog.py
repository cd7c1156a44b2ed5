"""`airflow-lineage catalog`: import, export and forget, and the home of the other actions."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

from airflow_lineage_provider import settings
from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.export import export_text
from airflow_lineage_provider.catalog.file import store
from airflow_lineage_provider.catalog.file_format import read_catalog_file
from airflow_lineage_provider.catalog.forget import forget
from airflow_lineage_provider.cli import ingest, lineage, sync
from airflow_lineage_provider.cli.arguments import add_catalog
from airflow_lineage_provider.cli.output import Output, add_format
from airflow_lineage_provider.connections.catalog import catalog_location
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.atomic import replacing
from airflow_lineage_provider.report.terminal import count, line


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


def run(args: Namespace, output: Output) -> int:
    code: int = args.action(args, output)
    return code


def _add_import(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="YAML or JSON")
    add_catalog(parser)
    add_format(parser)


def _import(args: Namespace, output: Output) -> int:
    file = read_catalog_file(args.file)
    with Catalog(
        catalog_location(args.catalog, args.catalog_conn_id), create=True, policy=settings.policy()
    ) as catalog:
        imported = store(catalog, file)
    if args.format == "json":
        output.json(asdict(imported))
    else:
        stored = f"{count(imported.connections, 'connection')} with {count(imported.assets, 'asset')}"
        added = f", and {count(imported.processes, 'process', 'processes')}," if file.processes else ""
        output.lines([line(f"Imported {stored}{added} into {catalog.database.label}.")])
    return 0


def _add_export(parser: ArgumentParser) -> None:
    parser.add_argument("--output", metavar="FILE", help="replace this file, once the export is whole")
    add_catalog(parser)
    add_format(parser, default="json")


def _export(args: Namespace, output: Output) -> int:
    with (
        Catalog(catalog_location(args.catalog, args.catalog_conn_id)) as catalog,
        closing(export_text(catalog)) as pieces,
    ):
        if args.output in (None, "-"):
            output.text(pieces)
        elif Path(args.output).expanduser().resolve() == Path(catalog.database.label).expanduser().resolve():
            raise LineageError(f"{args.output} is the catalog itself. Write the export to another file.")
        else:
            with replacing(args.output) as file:
                file.writelines(map(str.encode, pieces))
    return 0


def _add_forget(parser: ArgumentParser) -> None:
    parser.add_argument("--dag", metavar="ID", help="a DAG's tasks, runs, findings and results")
    parser.add_argument("--job", metavar="NAME", help="one task, as DAG.TASK, or one ingested job")
    parser.add_argument("--connection", metavar="NAME", help="a connection with its crawled assets")
    parser.add_argument("--target", metavar="NAME", help="a delivery target, with what is pending for it")
    add_catalog(parser)
    add_format(parser)


def _forget(args: Namespace, output: Output) -> int:
    named = {name: getattr(args, name) for name in ("dag", "job", "connection", "target")}
    if all(value is None for value in named.values()):
        raise LineageError("Say what to forget: give --dag, --job, --connection or --target.")
    with Catalog(catalog_location(args.catalog, args.catalog_conn_id)) as catalog:
        gone = forget(catalog, **named)
    if args.format == "json":
        output.json(gone)
    else:
        parts = (count(number, what.removesuffix("s")) for what, number in gone.items() if number)
        output.lines([line(f"Forgot {' and '.join(parts)}.")])
    return 0
