import asyncio
import json
import re
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.compat import AirflowException, AirflowFailException
from airflow_lineage_provider.connections.kafka import KafkaReader
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.operators import LineageEventReceiverOperator
from tests.ingest.process_events.events import event, schema, write_lines
from tests.support.catalog import export
from tests.support.services import ROOT
from tests.support.spec import names, read_events

GROUP = "airflow-lineage-provider"


@pytest.fixture
def options(kafka, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_KAFKA_DEFAULT", kafka.connection(**{"fetch.wait.max.ms": 10}))
    return {"topics": kafka.new_topic(), "catalog": str(tmp_path / "c.db"), "events": str(tmp_path / "sent")}


def execute(**options):
    operator = LineageEventReceiverOperator(task_id="receive", **options)
    return operator.execute({"ti": SimpleNamespace(map_index=-1), "run_id": "manual"})


def exported(location):
    with Catalog(str(location)) as catalog:
        return export(catalog)


def test_kafka_and_a_file_give_the_same_records(kafka, options, cli, tmp_path):
    values = [event(schemas=[schema("Bill", "a")]), event(reads=["fees"], Team="Money"), event("audit")]
    kafka.produce(options["topics"], values, partition=1)
    assert execute(**options, input_namespace="db", replace_flows=True)["caught_up"]
    file, catalog = write_lines(tmp_path / "in.jsonl", values), tmp_path / "file.db"
    flags = ["--input-namespace", "db", "--topic-namespace", f"kafka://{kafka.servers}", "--replace-flows"]
    assert cli("receive", file, *flags, "--catalog", catalog, "--events", tmp_path / "other").code == 0
    for kind, number in [("processes", 2), ("datasets", 3)]:
        # What a terminal receives belongs to no DAG.
        by_task, by_hand = (
            [each | {"dag": None} for each in exported(at)[kind]] for at in (options["catalog"], catalog)
        )
        assert by_task == by_hand
        assert len(exported(catalog)[kind]) == number


def test_bad_events_stop_neither_the_others_nor_the_partition(kafka, options):
    topic, dead = options["topics"], kafka.new_topic()
    kafka.produce(topic, [b"\xff\0\x81", None, {"Id": "x"}, b"", event()], partition=0, key=b"key")
    result = execute(**options, dead_letter_topic=dead)

    assert (result["rows"], result["rejected"], len(result["skipped"])) == (5, 3, 1)
    assert (result["processes"]["created"], kafka.committed(GROUP, topic)) == (1, 5)
    catalog = exported(options["catalog"])
    assert [r["position"] for r in catalog["rejected_events"]] == [f"{topic}[0]@{n}" for n in (3, 2, 0)]
    assert catalog["history"][0]["result"] == result
    letters = kafka.messages(dead)
    assert [(m.key(), m.value()) for m in letters] == [
        (b"key", v) for v in (b"\xff\0\x81", b'{"Id": "x"}', b"")
    ]
    assert dict(letters[1].headers()) == {
        "lineage.position": f"{topic}[0]@2".encode(),
        "lineage.code": b"no-input",
        "lineage.reason": result["errors"][1]["message"].encode(),
    }
    assert execute(**options)["rows"] == 0


def test_a_lost_dead_letter_keeps_the_offsets(kafka, options, monkeypatch):
    kafka.produce(options["topics"], [{}])
    monkeypatch.setattr(KafkaReader, "dead_letter", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        execute(**options, dead_letter_topic="dead")
    assert kafka.committed(GROUP, options["topics"]) == 0


def test_failing_on_a_rejection_comes_after_the_commit(kafka, options):
    kafka.produce(options["topics"], [{}, event()])
    with pytest.raises(AirflowFailException, match="Id is missing"):
        execute(**options, on_rejection="fail", group_id="ours")
    assert (kafka.committed("ours", options["topics"]), len(read_events(options["events"]))) == (2, 2)


def test_undelivered_events_fail_the_task_and_its_retry_sends_them(kafka, options, backend):
    kafka.produce(options["topics"], [{}, event()])
    backend.answer = lambda event: 400
    with pytest.raises(AirflowException, match="2 still pending"):
        execute(**options | {"events": backend.url})
    retry = execute(**options)
    assert (retry["rows"], retry["events"]) == (0, {"sent": 2, "pending": 0})


@pytest.mark.parametrize(
    "wrong",
    [
        {"max_messages": 0},
        {"on_rejection": "stop"},
        {"topics": []},
        {"topics": "a", "dead_letter_topic": "a"},
    ],
)
def test_a_wrong_argument_is_named(options, wrong):
    with pytest.raises((ValueError, LineageError), match=list(wrong)[-1]):
        execute(**options | wrong)


KILLED = """
import importlib, json, os, signal, sys, types
from airflow_lineage_provider.operators import LineageEventReceiverOperator

module, holder, method = sys.argv[1].split(":")
holder = getattr(importlib.import_module(f"airflow_lineage_provider.{module}"), holder)
setattr(holder, method, lambda *args, **kwargs: os.kill(os.getpid(), signal.SIGKILL))
operator = LineageEventReceiverOperator(task_id="receive", **json.loads(sys.argv[2]))
operator.execute({"ti": types.SimpleNamespace(), "run_id": "killed"})
"""


def test_a_killed_receiver_loses_nothing_and_doubles_nothing(kafka, options):
    def killed_at(point):
        command = [sys.executable, "-c", KILLED, point, json.dumps(options | {"max_messages": 150})]
        process = subprocess.run(command, capture_output=True, text=True)
        assert process.returncode == -signal.SIGKILL, process.stderr
        assert kafka.committed(GROUP, options["topics"]) == 0
        return len(exported(options["catalog"])["processes"])

    values = [event(f"p{n % 100}", reads=[f"in{n}"], writes=[f"out{n % 100}"]) for n in range(200)]
    kafka.produce(options["topics"], [{}] * 4 + values)
    # First inside the catalog's transaction, then after its commit, with events sent but not yet marked so.
    assert killed_at("catalog.history.results:History:reject") == 0
    assert killed_at("catalog.outbox.queues:Queue:acknowledge") > 0
    assert execute(**options)["rows"] == kafka.committed(GROUP, options["topics"]) == 204

    catalog = exported(options["catalog"])
    expected = {f"p{n}": sorted([f"in{n}", f"in{n + 100}"]) for n in range(100)}
    assert {p["name"]: [ref["name"] for ref in p["inputs"]] for p in catalog["processes"]} == expected
    assert [len(catalog[kind]) for kind in ("processes", "datasets", "rejected_events")] == [100, 300, 4]
    last = {sent["job"]["name"]: sent for sent in read_events(options["events"])}
    assert {job: [ref["name"] for ref in sent["inputs"]] for job, sent in last.items()} == expected


def test_the_example_dag(kafka, airflow):
    kafka.produce("process-events", [event(), {"Id": "x", "password": "s3cret"}])
    dag = ROOT / "example_dags" / "process_events.py"
    run = airflow.run("lineage_process_events", dag, AIRFLOW_CONN_KAFKA_DEFAULT=kafka.connection())
    assert run.states == {"receive": "success"}, run.log
    assert (run.xcoms["receive"]["rejected"], len(kafka.messages("process-events-rejected"))) == (1, 1)
    _, complete = [sent for sent in run.events if sent["job"]["name"] == "billing"]
    assert names(complete["outputs"]) == [(f"kafka://{kafka.servers}", "invoices")]
    assert "s3cret" not in run.log


@pytest.mark.newest
def test_the_documented_trigger_fires_and_leaves_the_event_to_the_receiver(kafka, options, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "receiver.md").read_text(), re.DOTALL)
    exec("".join(blocks).replace("process-events", options["topics"]), page := {})
    config = {"group.id": "wake", "auto.offset.reset": "earliest"}
    monkeypatch.setenv("AIRFLOW_CONN_KAFKA_WAKE", kafka.connection(**config))
    kafka.produce(options["topics"], [event()])

    async def first_event():
        trigger = page["trigger"].trigger
        try:
            return await asyncio.wait_for(anext(trigger.run()), 60)
        finally:
            await trigger.cleanup()

    assert asyncio.run(first_event()).payload == len(json.dumps(event()))
    assert execute(**options)["processes"]["created"] == 1
