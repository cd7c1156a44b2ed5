"""`airflow-lineage load`."""

from argparse import ArgumentParser, Namespace

from airflow_lineage_provider import api
from airflow_lineage_provider.cli.arguments import add_atlan, add_catalog, add_delivery, keywords
from airflow_lineage_provider.cli.output import Printer, add_format
from airflow_lineage_provider.cli.progress import progress_display
from airflow_lineage_provider.errors import LineageError

_SETTINGS = {
    "workflow_name": "the workflow that the instance ID belongs to (default: the stored one, or the ID)",
    "connection": "a connection of the catalog, or of Atlan, that the processes belong to",
    "metadata_set": "the source of the tag that holds the instance ID (default: Lineage Loader)",
    "metadata_property": "the key of the tag that holds the instance ID (default: Loader Instance)",
    "sheet": "the worksheet to load (default: the one visible sheet with a header)",
    "encoding": "the encoding of a text file, such as cp1251 (default: Unicode, or else cp1252)",
}
_SWITCHES = {
    "dry_run": "print the plan, and write and send nothing",
    "skip_bad_rows": "load the other rows when some are bad, and then deprecate nothing",
    "allow_mass_deprecation": "accept a file with no rows, or one that deprecates most processes",
    "reconcile": "compare every record with Atlan, and mend what differs there",
    "derive_columns": "derive column lineage from the SQL in EXPRESSION",
    "fail_on_skipped": "exit with 1 if any row is skipped; the other rows are still loaded",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "csv", metavar="CSV", help="a CSV or .xlsx file: a path, a URI such as s3://bucket/key, or -"
    )
    parser.add_argument(
        "--instance-id",
        metavar="ID",
        required=True,
        help="a name for this file's lineage; a later load with it deprecates what the file no longer has",
    )
    for name, summary in _SETTINGS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", metavar="NAME", help=summary)
    for name, summary in _SWITCHES.items():
        parser.add_argument(f"--{name.replace('_', '-')}", action="store_true", help=summary)
    for flag, form, summary in (
        ("--rename", "HEADER=COLUMN", "read the file's own header as this column; HEADER= ignores it"),
        ("--default", "COLUMN=VALUE", "the value of a column that is absent or empty"),
    ):
        parser.add_argument(
            flag, metavar=form, action="append", default=[], help=f"{summary}; may be repeated"
        )
    parser.add_argument(
        "--annotate",
        metavar="OUT.xlsx",
        help="write a copy of the file to this path or URI, with each bad cell marked and explained",
    )
    parser.add_argument(
        "--storage-conn-id",
        "--aws-conn-id",
        metavar="ID",
        help="the Airflow connection that reads and writes URIs",
    )
    parser.add_argument("--region", help="the region of the S3 bucket")
    add_catalog(parser)
    add_delivery(parser)
    add_atlan(parser)
    parser.add_argument("--html", metavar="FILE", help="also write the result as a web page")
    add_format(parser)


def run(args: Namespace, output: Printer) -> int:
    if not all("=" in pair for pair in args.rename + args.default):
        raise LineageError("Write --rename HEADER=COLUMN and --default COLUMN=VALUE, each with its = sign.")
    args.rename = dict(pair.rsplit("=", 1) for pair in args.rename)
    args.default = dict(pair.split("=", 1) for pair in args.default)
    with progress_display() as progress:
        answer = api.load(**keywords(args), progress=progress)
    return output.show(answer, args.format)
