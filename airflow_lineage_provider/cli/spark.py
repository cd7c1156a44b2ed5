"""`airflow-lineage spark`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from airflow_lineage_provider.cli.output import Printer, add_format
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.documents import read_documents
from airflow_lineage_provider.report import spark as report
from airflow_lineage_provider.spark.manifest import patch
from airflow_lineage_provider.spark.resources import Resources


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "manifest",
        metavar="MANIFEST",
        type=Path,
        help="a YAML or JSON file with a SparkApplication, and any OpenLineageConnection that it refers to",
    )
    parser.add_argument("--jar", metavar="PATH", help="the OpenLineage jar in the image (default: use Maven)")
    parser.add_argument(
        "--spark-version", metavar="VERSION", help="Spark's version (default: the manifest's)"
    )
    parser.add_argument(
        "--scala-version", metavar="VERSION", help="Scala's version (default: 2.13 for Spark 4, else 2.12)"
    )
    parser.add_argument("--application", metavar="NAME", help="which SparkApplication, if there are several")
    add_format(parser, "yaml")
    parser.epilog = "--format yaml prints the patched SparkApplication, ready for kubectl."


def run(args: Namespace, output: Printer) -> int:
    documents = read_documents(args.manifest)
    overrides = {"jar": args.jar, "spark_version": args.spark_version, "scala_version": args.scala_version}
    try:
        patched = patch(Resources.of(documents, args.application), overrides=overrides)
    except LineageError as error:
        raise LineageError(f"{args.manifest}: {error}") from None
    if args.format == "json":
        output.json(report.document(patched.configuration))
    elif args.format == "yaml":
        output.text([report.manifest_text(patched.manifest)])
        Printer(sys.stderr).lines(report.warning_lines(patched.configuration))
    else:
        output.lines(report.lines(patched.configuration, patched.additions))
    return 0
