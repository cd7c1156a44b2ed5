"""Finds what is public today. Each function gives pairs of a subject of public.txt and its words."""

import csv
import inspect
import json
import shutil
from argparse import _SubParsersAction
from importlib import import_module
from pathlib import Path
from typing import get_args
from uuid import uuid4

from openpyxl import Workbook

from airflow_lineage_provider import api, compat, datasets
from airflow_lineage_provider.cli.main import build_parser
from airflow_lineage_provider.extraction.options import MODE_PARAM, MODES
from airflow_lineage_provider.ingest.csv.read.header import COLUMNS
from airflow_lineage_provider.linking import link
from airflow_lineage_provider.provider_info import get_provider_info
from airflow_lineage_provider.validation import RULES, backend_name
from tests.compatibility.write_catalog import LOAD, RECEIVE
from tests.ingest.process_events.events import event, write_lines
from tests.linking.examples import dataset
from tests.support import spark

PACKAGE = "airflow_lineage_provider"
MODULES = (
    "",
    ".api",
    ".datasets",
    ".operators",
    ".spark",
    ".hooks.spark",
    ".sql",
    ".testing",
    ".transformer",
)

_IDLE_DAG = """
from airflow_lineage_provider.compat import DAG, BaseOperator

with DAG("idle", params={"lineage_mode": "loud"}):
    BaseOperator(task_id="wait")
"""


def python():
    yield from (("compat.DAG", []), ("compat.task", [])) if compat.DAG and compat.task else ()
    yield "validation.backend_name", _arguments(backend_name)
    for module in (import_module(PACKAGE + name) for name in MODULES):
        names = (
            ["sql_lineage"] if module.__name__.endswith(".sql") else getattr(module, "__all__", dir(module))
        )
        for name in names:
            if callable(value := getattr(module, name)):
                subject = f"{module.__name__}.{name}".removeprefix(f"{PACKAGE}.")
                yield subject, _arguments(value)
                if fields := getattr(value, "template_fields", None):
                    yield f"{subject} templates", [field for field in fields if _is_ours(value, field)]


def _is_ours(operator, field):
    foreign = next(base for base in operator.__mro__ if not base.__module__.startswith(PACKAGE))
    return field not in foreign.template_fields


def _arguments(value):
    """`name` is optional, and `name!` is required. `name@1` may also be given first, with no keyword."""
    if value is datasets.Details:
        return list(value.__annotations__)
    if value is api.LineageError or value is api.Answer:  # Users get these, and make none.
        return [name for name in vars(value) if not name.startswith("_")]
    ours = [base for base in getattr(value, "__mro__", [value]) if base.__module__.startswith(PACKAGE)]
    return [
        argument.name
        + f"@{place}" * (argument.kind != argument.KEYWORD_ONLY)
        + "!" * (argument.default is argument.empty)
        for base in ours
        for place, argument in enumerate(inspect.signature(base).parameters.values(), 1)
        if argument.kind not in (argument.VAR_KEYWORD, argument.VAR_POSITIONAL)
    ]


def commands(parser=None):
    parser = parser or build_parser()
    words = []
    for action in parser._actions:
        if isinstance(action, _SubParsersAction):
            for subparser in action.choices.values():
                yield from commands(subparser)
        elif action.dest != "help":
            required = action.required and action.nargs != "*"
            words += [flag + "!" * required for flag in action.option_strings or [action.metavar]]
            words += [f"{action.option_strings[0]}={choice}" for choice in action.choices or ()]
    if words:
        yield parser.prog, words


def settings():
    provider = get_provider_info()
    for section, about in provider["config"].items():
        yield section, [f"{name}={option['default']}" for name, option in about["options"].items()]
    yield f"tag or param {MODE_PARAM}", MODES
    yield "connection types", [kind["connection-type"] for kind in provider["connection-types"]]
    yield "CSV columns", COLUMNS


def routes():
    from airflow_lineage_provider.web import APP
    from airflow_lineage_provider.web.app import app

    for route in app.routes:
        yield f"GET {APP['url_prefix']}{route.path}", [field.name for field in route.dependant.query_params]


def codes(run):
    """Those that are in no table are provoked."""
    yield "rules", list(RULES)
    yield "link statuses", get_args(link.Status)
    yield "link reasons", get_args(link.Reason)

    Path("dags").mkdir()
    Path("dags/broken.py").write_text("import airflow  # a DAG\nraise ValueError")
    Path("dags/idle.py").write_text(_IDLE_DAG)
    Path("empty.json").touch()
    damaged = write_lines(Path("damaged.jsonl"), [dataset("s3://lake", "raw"), "{"])
    problems = run("check", "empty.json", damaged, "--dags", "dags")["problems"]
    yield "check", [problem["code"] for problem in problems]

    deep = {}
    for _ in range(60):
        deep = {"items": deep}
    bad = ["{", [], {}, event(reads=[]), event(writes=[]), event(reads=[""]), event("a\0"), event(Input=1)]
    bad += [event(Name="n" * 2**21), event(schemas=[deep])]
    run("receive", write_lines(Path("bad.jsonl"), bad), "--events", "sent.jsonl")
    yield "receive", [rejection["code"] for rejection in run("catalog", "export")["rejected_events"]]


def outputs(run, cli):
    """The keys of each command's JSON, on input that fills its lists."""
    yield from _keys("catalog export", run("catalog", "export"))
    yield from _keys("catalog import", run("catalog", "import", "connections.yaml"))
    yield from _keys("catalog lineage", run("catalog", "lineage", "shop.public.revenue"))
    source = ("sql", "--conn-id", "shop", "--connection", "shop", "--namespace", "postgres://db:5432")
    yield from _keys("catalog sync", run("catalog", "sync", *source))
    yield from _keys("receive", run(*RECEIVE, "--events", "sent.jsonl"))

    rows = Path("mappings.csv").read_text().replace("DESCRIPTION", "NOTE").replace("as total", "total")
    Path("mappings.csv").write_text(
        f"{rows}Tabel,shop,a,b,c,,Table,shop,a,b,d,,,,\nTable,shop,a,b,c,,Table,shop,a,b,c,,,,\n"
    )
    yield from _keys("load", run(*LOAD, "--dry-run", "--skip-bad-rows", "--events", "sent.jsonl"))

    book = Workbook()
    for sheet in book.active, book.create_sheet():
        for cells in csv.reader(Path("mappings.csv").read_text().splitlines()):
            sheet.append(cells)
    book.save("sheets.xlsx")
    sheets = ("--sheet=Sheet", "--sheet=Sheet1", "--instance-id=sheets", "--dry-run", "--skip-bad-rows")
    yield from _keys("load", run("load", "sheets.xlsx", *sheets))

    wrong = [
        dataset("jdbc:redshift://etl.abc123.eu-west-1.redshift.amazonaws.com/prod", "prod.public.orders")
    ]
    sides = {"inputs": wrong, "outputs": [dataset("redshift://other.eu-west-1:5439", "a.b.c")]}
    events = [{"eventType": "START", "run": {}, "job": {"namespace": "etl", "name": "job"}, **sides}, "{"]
    yield from _keys("check", run("check", write_lines(Path("events.jsonl"), events)))

    yield from _keys(
        "check", run("check", "events.jsonl", "--backend=marquez", "--write-baseline=known.jsonl")
    )
    yield from _keys("template", run("template", "template.xlsx"))
    yield from _observed_outputs(run, wrong)
    yield from _team_outputs(run, cli)

    manifest = spark.stackable(lineage=spark.lineage(spark.http(credentialsSecretName="token")))
    Path("manifest.json").write_text(json.dumps(manifest))
    yield from _keys("spark", cli("spark", "manifest.json", "--format", "json").json)


def _observed_outputs(run, inputs):
    job = {"run": {"runId": str(uuid4())}, "job": {"namespace": "etl", "name": "job"}, "inputs": inputs}
    events = [{"eventType": "COMPLETE", "eventTime": "2025-03-01T00:00:00Z", **job}, "{"]
    yield from _keys("catalog ingest", run("catalog", "ingest", write_lines(Path("ran.jsonl"), events)))
    yield from _keys("findings", run("findings"))
    yield from _keys("catalog export", run("catalog", "export"))
    yield from _keys("catalog forget", run("catalog", "forget", "--job", "job"))


def _team_outputs(run, cli):
    legacy, catalog = Path(__file__).parents[1] / "team" / "legacy", ("--catalog", "warehouse.yaml")
    shutil.copytree(legacy, ".", dirs_exist_ok=True)
    shutil.copytree("dags", "after")
    query = Path("after/sql/revenue.sql")
    query.write_text("INSERT INTO mart.revenue (day, extra) SELECT email, id FROM raw.customers; SELEC (")
    Path("after/land_orders.py").unlink()
    for folder in ("dags", "after"):
        Path(folder, "vendor.py").write_text("import airflow, vendor_sdk  # a DAG")
    for command, *arguments in (
        ("diff", "dags", "after", *catalog),
        ("impact", "raw.orders", "--dags", "dags", *catalog),
        ("fix", "dags", "--diff"),
        ("init",),
        ("sql", query, "dags/sql/revenue.sql"),
    ):
        yield from _keys(command, cli(command, *arguments, "--format", "json").json)
    Path("dags/broken.py").write_text("import airflow  # a DAG\nraise ValueError")
    yield from _keys("coverage", cli("coverage", "--dags", "dags", *catalog, "--format", "json").json)


_DATA = {"properties", "result", "conf", "env", "facets", "definitions"}
"""The keys of these are data, or those of another document."""


def _keys(subject, value):
    if isinstance(value, list):
        for item in value:
            yield from _keys(subject, item)
    elif isinstance(value, dict):
        yield subject, list(value)
        for key in value.keys() - _DATA:
            yield from _keys(f"{subject} .{key}" if " ." not in subject else f"{subject}.{key}", value[key])
