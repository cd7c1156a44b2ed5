"""Good inputs, from which the bad ones are made."""

import json
from pathlib import Path
from xml.sax.saxutils import escape

from tests.ingest.process_events.events import event
from tests.linking import examples
from tests.support import spark
from tests.support.mappings import csv_text, row, s3, table
from tests.support.services import ROOT


def _json(*values):
    return [json.dumps(value).encode() for value in values]


def _cases(file):
    lines = Path(ROOT, "tests", file).read_text().splitlines()
    return [line for line in lines if line and not line.startswith("#")]


NAMES = ["\n".join(line.split(" | ")[:2]).encode() for line in _cases("validation/names.txt")]
NAMES += ["\n".join(line.split()[:2]).encode() for line in _cases("datasets/uris.txt")]

_ROWS = [
    row("a", "b", PROCESS="p", DESCRIPTION="d", EXPRESSION="insert into b (x)\nselect a.y as x from a"),
    row("b", "c", "warehouse", SOURCE_COLUMN="x", TARGET_COLUMN="y", CREATE_TARGET_IF_NOT_EXISTS="TRUE"),
    s3("SOURCE", "lake", "raw/a.csv") | table("TARGET", "c", "snowflake://acme-prod"),
]
CSV = [csv_text(_ROWS).encode(), csv_text(_ROWS[:1], delimiter=";", lineterminator="\r\n").encode()]


def _sheet(rows):
    cell = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
    cells = ["".join(cell(escape(text)) for text in texts) for texts in [rows[0], *map(dict.values, rows)]]
    cells[-1] += '<c r="N2" t="n"><v>1</v></c>'
    lines = "".join(f'<row r="{number}">{line}</row>' for number, line in enumerate(cells, 1))
    namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    return f'<worksheet xmlns="{namespace}"><sheetData>{lines}</sheetData></worksheet>'.encode()


SHEETS = [_sheet([_ROWS[0] | {"NOTE": "n"}])]

_A, _B = ({"namespace": "postgres://db:5432", "name": f"shop.public.{name}"} for name in "ab")
_AT = "2025-03-01T00:00:00Z"
_COLUMN = {"source": _A, "source_column": "x", "target": _B, "target_column": "y"}
_TYPE = {"name": "e", "attributes": [{"name": "a", "attributes": [{"name": "b"}]}]}
_TASK = {"dag_id": "d", "task_id": "t", "run_id": "r", "map_index": 1}
CATALOGS = [
    (ROOT / "example_dags/data/catalog.yaml").read_bytes(),
    *_json(
        {"connections": [examples.REDSHIFT | {"crawled_at": _AT}, examples.PUBSUB, examples.REST]},
        {
            "instances": [{"name": "etl", "kind": "loader", "connection": "c", "dag_id": "d"}],
            "processes": [
                {"name": "p", "owner": "etl", "inputs": [_A], "outputs": [_B], "columns": [_COLUMN]}
                | {"pending": True}
            ],
            "datasets": [
                _A | {"owner": "etl", "connection": "c", "event_types": [_TYPE], "facets": {"f": {"k": 1}}}
            ],
        },
        {
            "rejected_events": [
                {"position": "f:1", "payload": "{", "code": "c", "reason": "r", "at": _AT, "dag_id": "d"}
            ],
            "history": [{"kind": "load", "task": _TASK, "at": _AT, "result": {"rows": 1}}],
        },
    ),
]

_LINEAGE = {"columnLineage": {"fields": {"x": {"inputFields": [_A | {"field": "y"}]}}}}
_RUN = {
    "eventType": "COMPLETE",
    "eventTime": _AT,
    "run": {"runId": "01954f00-b000-7000-8000-000000000000", "facets": {}},
    "job": {"namespace": "etl", "name": "orders"},
    "inputs": [examples.dataset(examples.JDBC, "prod.public.orders"), examples.iceberg_glue()],
    "outputs": [examples.iceberg_rest(), _B | {"facets": _LINEAGE}],
}
EVENTS = [
    *_json(_RUN, [examples.dataset("pubsub", "topic:my-gcp-project:orders"), examples.iceberg_rest()]),
    b"\n".join(_json(_RUN, examples.dataset(examples.ARN, "table/sales/order"))),
]

_SCHEMA = {
    "id": "Invoice",
    "$defs": {"line": {"$anchor": "line", "properties": {"next": {"$ref": "#line"}}}},
    "properties": {
        "total": {"type": ["number", "null"], "formula": "net + tax", "description": "d"},
        "lines": {"type": "array", "items": {"$ref": "#/$defs/line"}},
        "either": {"anyOf": [{"$ref": "Invoice#/properties/total"}, {"type": "string"}]},
    },
}
PROCESS_EVENTS = [
    *_json(event(schemas=[_SCHEMA], Name="n", Team="t"), [event(), event("b", ["invoices"], ["paid"])]),
    b"\n".join(_json(event(), {"Id": "no-input"})),
]

_SECURE = {"tls": spark.verified(secretClass="ca"), "credentialsSecretName": "token", "path": "/api"}
_CONF = {spark.DRIVER_OPTIONS: "-Da='b c'", "spark.jars.packages": "a:b:1", "spark.extraListeners": "a.B"}
MANIFESTS = [
    *_json(
        spark.stackable(lineage=spark.lineage(spark.http(**_SECURE)), sparkConf=_CONF, env=[{"name": "A"}]),
        spark.kubeflow("4.0.1", lineage=spark.lineage(spark.http(**_SECURE)), sparkConf=_CONF),
    ),
    b"\n---\n".join(
        _json(spark.stackable(lineage={"connection": {"reference": "marquez"}}), spark.connection_resource())
    ),
]
