"""The receiver, with Atlan as a target."""

from types import SimpleNamespace

import pytest

from airflow_lineage_provider.operators import LineageEventReceiverOperator
from tests.delivery.atlan.tenant import CONNECTIONS, ETL, KAFKA, owners, tally
from tests.ingest.process_events.events import event, write_lines
from tests.support.spec import read_events

TO_ATLAN = ("--atlan-conn-id=atlan", f"--connection={ETL}")
TOPIC = f"{KAFKA}/topic/invoices"


@pytest.fixture
def receive(atlan, load, cli):
    def run(values, *options):
        namespaces = ("--input-namespace=snowflake://acme-prod", "--topic-namespace=kafka://broker:9092")
        file = write_lines(load.folder / "in.jsonl", values)
        return cli("receive", file, *namespaces, "--catalog", load.catalog, "--format=json", *options)

    load.connections(*CONNECTIONS)
    return run


def test_a_process_joins_tables_to_a_topic_beside_a_backend(atlan, receive, tmp_path):
    orders = atlan.crawled("ORDERS")
    values = [event(reads=["DB.PUBLIC.ORDERS"], Name="Billing", Description="Bills")]
    result = receive(values, *TO_ATLAN, "--events", tmp_path / "sent")
    assert (result.code, tally(result.json), len(read_events(tmp_path / "sent"))) == (0, {"created": 2}, 2)
    assert atlan.lineage() == [f"ORDERS>{TOPIC}"]
    (process,) = atlan.of_type("Process")
    said = [process["attributes"][key] for key in ("name", "description", "sql")]
    assert said == ["Billing", "Bills", "select * from DB.PUBLIC.ORDERS"]
    assert (owners(process), owners(orders)) == (["event-receiver"], [])


def test_the_connection_is_remembered_and_a_new_one_leaves_no_double(atlan, receive):
    receive([event(reads=["DB.PUBLIC.A"])], *TO_ATLAN)
    assert receive([event(reads=["DB.PUBLIC.B"])], "--atlan-conn-id=atlan", "--replace-flows").code == 0
    assert atlan.lineage() == [f"B>{TOPIC}"]
    assert receive([], "--atlan-conn-id=atlan", f"--connection={KAFKA}").code == 0
    (process,) = atlan.of_type("Process")
    assert process["attributes"]["connectionQualifiedName"] == KAFKA


def test_what_cannot_be_placed_waits_with_advice(atlan, receive):
    result = receive([event()], *TO_ATLAN)
    assert (result.code, atlan.writes) == (1, [])
    assert "default_schema" in result.json["delivery"]["refused"][0]["reason"]


@pytest.mark.parametrize(
    ("given", "lacking"), [(TO_ATLAN[0], "--connection"), (TO_ATLAN[1], "atlan_conn_id")]
)
def test_each_option_needs_the_other(receive, given, lacking):
    result = receive([event()], given)
    assert (result.code, lacking in result.err) == (2, True)


def test_the_operator_writes_what_kafka_carries(atlan, receive, load, kafka, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_KAFKA_DEFAULT", kafka.connection(**{"fetch.wait.max.ms": 10}))
    kafka.produce(topic := kafka.new_topic(), [event(reads=["DB.PUBLIC.A"])])
    operator = LineageEventReceiverOperator(
        task_id="receive",
        topics=topic,
        catalog=load.catalog,
        input_namespace="snowflake://acme-prod",
        topic_namespace="kafka://broker:9092",
        atlan_conn_id="atlan",
        connection=ETL,
    )
    result = operator.execute({"ti": SimpleNamespace(map_index=-1), "run_id": "manual"})
    assert (tally(result), atlan.lineage()) == ({"created": 5}, [f"A>{TOPIC}"])
