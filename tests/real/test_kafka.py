"""The receiver and the Kafka transport, against Apache Kafka itself."""

import json
import signal
import subprocess
import sys

import pytest

from airflow_lineage_provider.errors import LineageError
from tests.ingest.process_events.events import event
from tests.operators.test_receive import GROUP, execute, exported
from tests.real.broker import PASSWORD, Broker
from tests.support.mappings import csv_text, row
from tests.support.services import ROOT

EVENTS = [event(f"process-{number}", writes=[f"topic-{number}"]) for number in range(8)]
PLAIN = {"sasl.mechanism": "PLAIN", "sasl.username": "etl", "sasl.password": PASSWORD}
OAUTH = {"sasl.mechanism": "OAUTHBEARER", "oauth_cb": "tests.real.broker.token"}
KILLED_BEFORE_COMMIT = """
import json, os, signal, sys
from airflow_lineage_provider.connections.kafka import KafkaReader
from tests.operators.test_receive import execute

KafkaReader.commit = lambda reader: os.kill(os.getpid(), signal.SIGKILL)
execute(**json.loads(sys.argv[1]))
"""


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    broker = Broker(tmp_path_factory.mktemp("kafka"))
    try:
        broker.start()
        yield broker
    finally:
        broker.kill()


@pytest.fixture
def options(broker, tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_KAFKA_DEFAULT", broker.connection())
    broker.produce(topic := broker.new_topic(), EVENTS)
    return {"topics": topic, "catalog": str(tmp_path / "c.db"), "events": str(tmp_path / "sent")}


@pytest.fixture
def log_in(broker, options, monkeypatch):
    def use(login):
        config = {"bootstrap.servers": broker.login_servers, "security.protocol": "SASL_PLAINTEXT"} | login
        monkeypatch.setenv("AIRFLOW_CONN_KAFKA_DEFAULT", broker.connection(**config))
        monkeypatch.setenv("AIRFLOW__APACHE_KAFKA__CALLBACK_ALLOWLIST", OAUTH["oauth_cb"])

    return use


@pytest.mark.parametrize("login", [PLAIN, OAUTH], ids=["PLAIN", "OAUTHBEARER"])
def test_a_sasl_login_reads_commits_and_writes_dead_letters(broker, options, log_in, login):
    log_in(login)
    broker.produce(options["topics"], [b"not JSON"])
    result = execute(**options, dead_letter_topic=(dead := broker.new_topic()))
    assert (result["processes"]["created"], broker.committed(GROUP, options["topics"])) == (8, 9)
    assert [letter.value() for letter in broker.messages(dead)] == [b"not JSON"]


def test_a_refused_login_is_explained_without_the_password(options, log_in):
    log_in(PLAIN | {"sasl.password": "not-the-s3cret"})
    with pytest.raises(LineageError, match="Invalid username or password") as raised:
        execute(**options, broker_timeout=5)
    assert "s3cret" not in str(raised.value)


def test_a_receiver_that_is_killed_loses_and_doubles_nothing(broker, options):
    killed = subprocess.run([sys.executable, "-c", KILLED_BEFORE_COMMIT, json.dumps(options)], cwd=ROOT)
    assert (killed.returncode, broker.committed(GROUP, options["topics"])) == (-signal.SIGKILL, 0)
    again = execute(**options)
    assert (again["rows"], again["processes"]["created"]) == (8, 0)
    assert (len(exported(options["catalog"])["processes"]), broker.committed(GROUP, options["topics"])) == (
        8,
        8,
    )


def test_the_receiver_and_the_transport_carry_on_after_the_broker_dies(
    broker, options, cli, tmp_path, monkeypatch
):
    def load(milliseconds):
        config = {"bootstrap.servers": broker.servers, "log_level": 0, "message.timeout.ms": milliseconds}
        transport = {"type": "kafka", "topic": lineage, "config": config}
        monkeypatch.setenv("AIRFLOW__OPENLINEAGE__TRANSPORT", json.dumps(transport))
        flags = ["--instance-id", "etl", "--catalog", tmp_path / "loads.db", "--format", "json"]
        return cli("load", file, *flags).json["events"]

    (file := tmp_path / "mappings.csv").write_text(csv_text([row("orders", "revenue")]))
    lineage = broker.new_topic()
    assert execute(**options)["rows"] == 8
    broker.produce(options["topics"], [event("late")])

    broker.kill()
    try:
        with pytest.raises(LineageError, match="Connection refused"):
            execute(**options, broker_timeout=2)
        assert load(500) == {"sent": 0, "pending": 2}
    finally:
        broker.start()

    after = execute(**options)
    assert (after["rows"], after["processes"]["created"]) == (1, 1)
    assert load(60_000) == {"sent": 2, "pending": 0}
    assert [json.loads(each.value())["eventType"] for each in broker.messages(lineage)] == [
        "START",
        "COMPLETE",
    ]
