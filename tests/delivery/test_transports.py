"""With the client's own transports, only a confirmed send counts."""

import json
import os
import subprocess

import pytest
from openlineage.client.transport import get_default_factory

from airflow_lineage_provider.connections import targets
from airflow_lineage_provider.delivery.targets.openlineage import posting, transports
from tests.support.backend import FakeBackend, serving
from tests.support.cli import COMMAND
from tests.support.mappings import chain
from tests.support.services import free_port
from tests.support.spec import read_events

NONE_SENT, ALL_SENT = {"sent": 0, "pending": 4}, {"sent": 4, "pending": 0}


@pytest.fixture
def send(load, monkeypatch):
    """Loads two rows through a transport's configuration."""
    monkeypatch.setattr(posting, "PAUSES", (0,))

    def run(config, code=0):
        transport = get_default_factory().create(config)
        monkeypatch.setattr(targets, "_configured_sink", lambda: transports.transport_sink(transport))
        return load(chain(2), events=False, code=code)["events"]

    return run


@pytest.mark.parametrize("kind", ["http", pytest.param("async_http", marks=pytest.mark.newest)])
def test_http(send, backend, kind):
    auth = {"type": "api_key", "apiKey": "token"}
    config = {"type": kind, "url": backend.url, "endpoint": "in", "auth": auth, "compression": "gzip"}
    backend.answer = lambda event: 400
    assert send(config, code=1) == NONE_SENT
    backend.answer = lambda event: 200
    assert (send(config), len(backend.events)) == (ALL_SENT, 4)
    assert {(path, headers["Authorization"]) for path, headers in backend.requests} == {
        ("/in", "Bearer token")
    }


def test_kafka(send, kafka):
    def config(servers):
        return {"type": "kafka", "topic": topic, "config": {"bootstrap.servers": servers, "log_level": 0}}

    topic = kafka.new_topic()
    down = config(f"127.0.0.1:{free_port()}")
    down["config"]["message.timeout.ms"] = 100
    assert send(down, code=1) == NONE_SENT
    assert send(config(kafka.servers)) == ALL_SENT
    messages = sorted(kafka.messages(topic), key=lambda message: message.key())
    assert [json.loads(message.value())["eventType"] for message in messages] == ["START", "COMPLETE"] * 2


def test_a_composite_has_sent_only_when_every_member_has(send, backend):
    with serving(FakeBackend()) as other:
        members = [{"type": "console"}, *({"type": "http", "url": server.url} for server in (backend, other))]
        other.answer = lambda event: 503
        assert send({"type": "composite", "transports": members}, code=1) == NONE_SENT
        other.answer = lambda event: 200
        assert (send({"type": "composite", "transports": members}), len(other.events)) == (ALL_SENT, 4)


@pytest.mark.newest
def test_a_fail_over_list_needs_one_member(send, backend):
    members = [{"type": "http", "url": url} for url in (f"http://127.0.0.1:{free_port()}", backend.url)]
    assert send({"type": "composite", "transports": members, "continue_on_success": False}) == ALL_SENT
    assert len(backend.events) == 4


@pytest.mark.parametrize(
    "config",
    [{"type": "console"}, {"type": "noop"}, {"type": "composite", "transports": [{"type": "console"}]}],
)
def test_these_count_as_no_transport(send, config):
    assert send(config) == NONE_SENT


@pytest.mark.needs("openlineage.client.transport.transform:EventTransformer")
def test_a_transformer_sees_each_event(send, tmp_path, spec):
    config = {
        "type": "transform",
        "transformer_class": "openlineage.client.transport.transform.JobNamespaceReplaceTransformer",
        "transformer_properties": {"new_job_namespace": "moved"},
        "transport": {"type": "file", "log_file_path": str(tmp_path / "out"), "append": True},
    }
    assert send(config) == ALL_SENT
    events = read_events(tmp_path / "out")
    assert [event["job"]["namespace"] for event in events] == ["moved"] * 4
    spec.check_event(events[0])


def test_airflows_own_configuration_is_used(load, backend):
    def run(**env):
        result = subprocess.run(
            [COMMAND, *load.arguments(events=False)], env=os.environ | env, capture_output=True
        )
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    load.write(chain(2))
    env = {
        "AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps({"type": "http", "url": backend.url}),
        "AIRFLOW__OPENLINEAGE__NAMESPACE": "prod",
    }
    disabled = run(**env, AIRFLOW__OPENLINEAGE__DISABLED="true")
    assert disabled["events"] == NONE_SENT
    assert "no transport" in disabled["delivery"]["message"]
    assert run(**env)["events"] == ALL_SENT
    assert {event["job"]["namespace"] for event in backend.events} == {"prod"}
