import pytest
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import (
    DatasetEvent,
    InputDataset,
    Job,
    OutputDataset,
    Run,
    RunEvent,
    RunState,
)
from openlineage.client.generated.base import StaticDataset
from openlineage.client.uuid import generate_new_uuid

from airflow_lineage_provider import transformer
from tests.support.spec import names, read_events

pytestmark = pytest.mark.needs("openlineage.client.transport.transform:EventTransformer")

NOW = "2025-03-01T00:00:00Z"
INPUT, OUTPUT = ("s3a://lake", "/raw"), ("postgresql://etl:hunter2@db", "a.b.c")


def run_event():
    return RunEvent(
        eventType=RunState.START,
        eventTime=NOW,
        run=Run(str(generate_new_uuid())),
        job=Job("etl", "load"),
        inputs=[InputDataset(*INPUT)],
        outputs=[OutputDataset(*OUTPUT)],
    )


@pytest.fixture
def send(tmp_path):
    def send(*events, **properties):
        path = tmp_path / "events.jsonl"
        transport = {
            "type": "transform",
            "transformer_class": "airflow_lineage_provider.transformer.LineageTransformer",
            "transformer_properties": properties,
            "transport": {"type": "file", "log_file_path": str(path), "append": True},
        }
        client = OpenLineageClient(config={"transport": transport})
        for event in events:
            client.emit(event)
        return read_events(path)

    return send


@pytest.mark.parametrize(
    ("properties", "expected"),
    [
        ({"mode": "off"}, [INPUT, OUTPUT]),
        ({"mode": False}, [INPUT, OUTPUT]),
        ({}, [INPUT, ("postgresql://db", "a.b.c")]),
        ({"mode": "repair"}, [("s3://lake", "raw"), ("postgres://db:5432", "a.b.c")]),
        (
            {"mode": "repair", "ignore": ["slashes"], "aliases": {"postgres://db": "postgres://main:5432"}},
            [("s3://lake", "/raw"), ("postgres://main:5432", "a.b.c")],
        ),
    ],
)
def test_what_each_mode_sends(send, properties, expected):
    (event,) = send(run_event(), **properties)
    assert names(event["inputs"] + event["outputs"]) == expected


def test_a_dataset_event_is_repaired(send):
    (event,) = send(DatasetEvent(eventTime=NOW, dataset=StaticDataset(*INPUT)), mode="repair")
    assert names([event["dataset"]]) == [("s3://lake", "raw")]


def test_a_finding_is_logged_once_and_without_the_credential(send, caplog):
    assert len(send(run_event(), run_event())) == 2
    assert caplog.text.count("missing-port") == 1
    assert "hunter2" not in caplog.text


def test_a_fault_of_ours_loses_no_event_and_leaks_no_credential(send, monkeypatch, caplog):
    monkeypatch.setattr(transformer, "validate_json", lambda *_: 1 / 0)
    (event,) = send(run_event(), mode="repair")
    assert names(event["inputs"] + event["outputs"]) == [INPUT, ("postgresql://db", "a.b.c")]
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize(
    ("properties", "message"),
    [
        ({"mode": "block"}, "off, warn or repair"),
        ({"mod": "x"}, "'mod'"),
        ({"ignore": ["x"]}, "unknown code"),
    ],
)
def test_bad_properties_are_refused_when_the_client_is_made(send, properties, message):
    with pytest.raises(ValueError, match=message):
        send(**properties)
