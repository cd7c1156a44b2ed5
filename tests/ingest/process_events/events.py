"""Builds process events."""

import json

from airflow_lineage_provider.files.json_items import parse_item
from airflow_lineage_provider.ingest.process_events.event import parse_event


def event(process="billing", reads=("orders",), writes=("invoices",), schemas=None, **fields):
    topic = {} if schemas is None else {"schemas": schemas}
    return {
        "Id": process,
        "Input": [{"id": name, "type": "SQL", "value": f"select * from {name}"} for name in reads],
        "Output": [{"id": name, **topic} for name in writes],
        **fields,
    }


def schema(name, *attributes):
    return {"id": name, "type": "object", "properties": {key: {"type": "string"} for key in attributes}}


def parse(value):
    return parse_event(parse_item(json.dumps(value)))


def write_lines(path, values):
    path.write_text("".join(f"{v if isinstance(v, str) else json.dumps(v)}\n" for v in values))
    return path
