import json

import pytest

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.catalog.history.results import History
from airflow_lineage_provider.delivery.targets.openlineage.destinations import events_sink
from airflow_lineage_provider.delivery.targets.openlineage.sink import OpenLineageTarget
from airflow_lineage_provider.files.json_items import parse_item
from airflow_lineage_provider.ingest.process_events import Batch, receive, receiver_source
from tests.ingest.process_events.events import event, schema
from tests.support.catalog import export, rejections
from tests.support.spec import names, read_events
from tests.support.work import calls


class Receiver:
    def __init__(self, catalog, events_file):
        self.catalog, self.events_file = catalog, events_file

    def take(self, *values, replace_flows=False, dag_id=None):
        """Leaves the events that this run sent in `sent`."""
        batch = Batch("db", "kafka://broker:9092", replace_flows=replace_flows)
        for number, value in enumerate(values):
            batch.add(parse_item(value if isinstance(value, str) else json.dumps(value)), f"at {number}")
        self.events_file.unlink(missing_ok=True)
        sink = events_sink(str(self.events_file))
        result = receive(
            self.catalog, receiver_source("r", "jobs", dag_id), batch, [OpenLineageTarget(sink)], file="test"
        )
        sink.close()
        self.sent = read_events(self.events_file)
        return result

    def records(self, kind):
        return {record["name"]: record for record in export(self.catalog)[kind]}

    def event_types(self, topic="invoices"):
        found = self.records("datasets")[topic]["event_types"]
        return {kind["name"]: [attribute["name"] for attribute in kind["attributes"]] for kind in found}


@pytest.fixture
def receiver(tmp_path):
    with Catalog.in_memory() as catalog:
        yield Receiver(catalog, tmp_path / "events.jsonl")


HISTORY = [
    event(schemas=[schema("Bill", "a", "b")], Description="First."),
    event(reads=["refunds", "orders"], writes=["credits"], Team="Money"),
    event("audit", schemas=[schema("Bill", "c"), schema("Note", "d")]),
    "{not json",
    event(reads=["customers"], Name="Billing"),
]


@pytest.mark.parametrize("replace_flows", [False, True])
def test_a_replay_changes_nothing_and_sends_nothing(catalog_location, tmp_path, replace_flows):
    with Catalog(catalog_location, create=True) as catalog:
        receiver = Receiver(catalog, tmp_path / "events.jsonl")
        assert receiver.take(*HISTORY, replace_flows=replace_flows).changes.jobs == {"created": 2}
        before = export(catalog)
        result = receiver.take(*HISTORY, replace_flows=replace_flows)
        assert (result.changes.jobs, result.changes.datasets) == ({"unchanged": 2}, {})
        assert (export(catalog), receiver.sent) == (before, [])


def test_one_batch_gives_the_records_of_many(receiver, tmp_path):
    receiver.take(*HISTORY)
    with Catalog.in_memory() as catalog:
        stepwise = Receiver(catalog, tmp_path / "other.jsonl")
        for value in HISTORY:
            stepwise.take(value)
        assert stepwise.records("processes") == receiver.records("processes")
        assert stepwise.records("datasets") == receiver.records("datasets")


def test_old_flows_stay_with_their_sql_and_events_carry_the_union(receiver):
    receiver.take(event(reads=["orders", "refunds"]))
    receiver.take(event(Input=[{"id": "orders", "value": "select 2"}, {"id": "fees"}], writes=["credits"]))
    flows = receiver.records("processes")["billing"]["input_sql"]
    assert [(flow["input"]["name"], flow["sql"]) for flow in flows] == [
        ("orders", "select 2"),
        ("refunds", "select * from refunds"),
    ]
    assert [sent["eventType"] for sent in receiver.sent] == ["START", "COMPLETE"]
    assert names(receiver.sent[1]["inputs"]) == [("db", "fees"), ("db", "orders"), ("db", "refunds")]
    assert [output["name"] for output in receiver.sent[1]["outputs"]] == ["credits", "invoices"]


def test_replace_flows_keeps_the_latest_and_deletes_no_asset(receiver):
    receiver.take(event())
    receiver.take(event(reads=["fees"], writes=["credits"]), replace_flows=True)
    last = receiver.sent[1]
    assert names(last["inputs"] + last["outputs"]) == [("db", "fees"), ("kafka://broker:9092", "credits")]
    assert last["job"]["facets"]["sql"]["query"] == "select * from fees"
    assert [asset["status"] for asset in receiver.records("datasets").values()] == ["active"] * 4


def test_the_order_of_flows_is_no_change(receiver):
    receiver.take(event(reads="ab", writes="cd"))
    receiver.take(event(reads="bab", writes="dc"), replace_flows=True)
    assert receiver.sent == []


def test_event_types_are_replaced_whole_even_by_another_process(receiver):
    receiver.take(event(schemas=[schema("Bill", "a", "b"), schema("Note", "c")]), event("audit"))
    assert receiver.event_types() == {"Bill": ["a", "b"], "Note": ["c"]}
    result = receiver.take(event("audit", schemas=[schema("Bill", "b", "z")]))
    assert receiver.event_types() == {"Bill": ["b", "z"]}
    assert result.changes.jobs == {"updated": 1}
    fields = receiver.sent[1]["outputs"][0]["facets"]["schema"]["fields"]
    assert [field["name"] for field in fields] == ["b", "z"]


@pytest.mark.parametrize("schemas", [None, []])
def test_no_schemas_and_no_name_leave_the_stored_ones(receiver, schemas):
    receiver.take(event(Output=[{"id": "invoices", "name": "Invoices", "schemas": [schema("Bill", "a")]}]))
    receiver.take(event(schemas=schemas))
    assert (receiver.event_types(), receiver.sent) == ({"Bill": ["a"]}, [])
    assert receiver.records("datasets")["invoices"]["display_name"] == "Invoices"


def test_a_topic_that_is_listed_twice_has_the_schemas_of_both(receiver):
    receiver.take(event(Output=[{"id": "invoices", "schemas": [schema(name, "a")]} for name in "XYX"]))
    assert receiver.event_types() == {"X": ["a"], "Y": ["a"]}


def test_a_rejection_is_recorded_without_credentials(receiver):
    bad = {"Id": "x", "url": "postgres://etl:s3cret@db/shop", "password": "s3cret", "Team": "Money"}
    result = receiver.take(bad, event(), '{"Id": "\xff\0', dag_id="intake")
    assert list(receiver.records("processes")) == ["billing"]
    damaged, first = rejections(receiver.catalog)
    assert (first.position, first.code, first.dag_id) == ("at 0", "no-input", "intake")
    assert first.payload == '{"Id": "x", "url": "postgres://db/shop", "Team": "Money"}'
    assert first.reason == result.errors[0].message
    assert damaged.code == "bad-json"


def test_a_credential_in_sql_or_a_description_is_neither_stored_nor_sent(receiver):
    sql = "COPY t FROM 's3://b/k' SECRET_ACCESS_KEY '{}'"
    inputs = [{"id": "t", "SQL": sql.format("s3cret")}]
    result = receiver.take(
        event(Input=inputs, Description="ftp://etl:s3cret@h"), event("bad", Input=inputs, Output=[])
    )
    assert receiver.sent[0]["job"]["facets"]["sql"]["query"] == sql.format("***")
    assert "s3cret" not in str([export(receiver.catalog), receiver.sent])
    assert [warning.message for warning in result.warnings] == [
        f"A credential in {field} is replaced by ***." for field in ("Input[0]", "Description")
    ]


def test_records_and_rejections_commit_together(receiver, monkeypatch):
    monkeypatch.setattr(History, "reject", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        receiver.take(event(), "bad")
    assert receiver.records("processes") == receiver.records("datasets") == {}


def test_a_run_outside_airflow_brings_nothing_to_a_dag(receiver):
    receiver.take(event(), dag_id="intake")
    receiver.take(event(), event("by-hand"))
    reader = receiver.catalog.graph({"intake"})
    assert [job.name for job in reader.some_jobs(9)] == ["billing"]


def test_events_that_each_add_an_input_cost_work_in_proportion(receiver):
    def work(count):
        receiver.take(*(event(f"of{count}", reads=[f"t{count}_{number}"]) for number in range(count)))
        assert len(receiver.sent[-1]["inputs"]) == count

    work(1)
    assert calls(work, 1000) < 12 * calls(work, 100)
