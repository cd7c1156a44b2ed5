import itertools
import json
import time

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException

from airflow_lineage_provider.compat.kafka import with_callbacks
from airflow_lineage_provider.connections.kafka import KafkaReader
from airflow_lineage_provider.errors import LineageError
from tests.support.services import free_port

CONSUMER = "airflow_lineage_provider.connections.kafka.Consumer"


@pytest.fixture
def topic(kafka):
    return kafka.new_topic()


@pytest.fixture
def reader(kafka, topic, monkeypatch):
    def make(timeout=30, group_id=None, **config):
        monkeypatch.setenv("AIRFLOW_CONN_BROKER", kafka.connection(**{"fetch.wait.max.ms": 10} | config))
        return KafkaReader("broker", [topic], group_id, timeout)

    return make


def values(messages):
    return [json.loads(message.value) for message in messages]


def test_offsets_move_only_on_commit_whatever_the_connection_says(kafka, topic, reader):
    kafka.produce(topic, range(10))
    config = {"group.id": "theirs", "enable.auto.commit": True}
    with reader(**config) as source:
        assert len(source.read(100, 30)) == 10
    assert kafka.committed("theirs", topic) == 0
    with reader(**config) as source:
        first = values(source.read(6, 30))
        source.commit()
    assert (len(first), source.caught_up, kafka.committed("theirs", topic)) == (6, False, 6)
    with reader(**config) as source:
        assert sorted(first + values(source.read(100, 30))) == list(range(10))
    assert source.caught_up


def test_time_bounds_a_batch(kafka, topic, reader):
    kafka.produce(topic, range(10))
    with reader() as source:
        assert len(source.read(100, 1e-9)) == 1


def test_partitions_are_interleaved_by_time_and_keep_their_own_order(kafka, topic, reader):
    for value, partition, timestamp in [("b", 0, 20), ("c", 0, 5), ("a", 3, 10), ("d", 3, 30)]:
        kafka.produce(topic, [value], partition, timestamp=timestamp)
    with reader() as source:
        messages = source.read(100, 30)
    assert values(messages) == list("abcd")
    assert messages[2].position == f"{topic}[0]@1"


def test_starting_from_the_latest_misses_nothing_after_the_first_run(kafka, topic, reader):
    for value, expected in [("old", []), ("new", ["new"])]:
        kafka.produce(topic, [value])
        with reader(**{"auto.offset.reset": "latest"}) as source:
            assert values(source.read(100, 30)) == expected
            source.commit()


def test_an_unreachable_broker_is_an_error(reader):
    with (
        reader(0.5, **{"bootstrap.servers": f"127.0.0.1:{free_port()}"}) as source,
        pytest.raises(LineageError, match=r"Kafka connection 'broker'.*Connection refused"),
    ):
        source.read(100, 30)


def test_a_broker_that_lists_the_topic_and_then_says_nothing_is_an_error(reader):
    # An empty fetch is answered only after this wait.
    with (
        reader(1, **{"fetch.wait.max.ms": 3000}) as source,
        pytest.raises(LineageError, match="no answer in 1 s"),
    ):
        source.read(100, 30)


def refusing(codes):
    """A consumer whose requests for the group's offsets fail with each of the codes first."""
    codes = iter(codes)

    class Refusing(Consumer):
        def committed(self, partitions, timeout):
            if code := next(codes, None):
                raise KafkaException(KafkaError(code))
            return super().committed(partitions, timeout=timeout)

    return Refusing


def test_a_broker_that_has_just_started_is_given_time_to_load_the_group(kafka, topic, reader, monkeypatch):
    codes = [
        KafkaError.COORDINATOR_NOT_AVAILABLE,
        KafkaError.NOT_COORDINATOR,
        KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
    ]
    monkeypatch.setattr(CONSUMER, refusing(codes))
    kafka.produce(topic, ["a"])
    with reader() as source:
        assert values(source.read(100, 30)) == ["a"]


@pytest.mark.parametrize(
    ("codes", "reason"),
    [
        (itertools.repeat(KafkaError.NOT_COORDINATOR), "Not coordinator"),
        ([KafkaError.GROUP_AUTHORIZATION_FAILED], "Group authorization failed"),
    ],
)
def test_offsets_that_cannot_be_fetched_are_an_error(reader, monkeypatch, codes, reason):
    monkeypatch.setattr(CONSUMER, refusing(codes))
    with reader(2) as source, pytest.raises(LineageError, match=f"fetch the group's offsets.*{reason}"):
        source.read(100, 30)


@pytest.mark.parametrize(
    ("config", "message"),
    [({"bootstrap.servers": ""}, "needs 'bootstrap.servers'"), ({"no.such": "s3cret"}, "no.such")],
)
def test_a_wrong_configuration(reader, config, message):
    with pytest.raises(LineageError, match=message) as caught:
        reader(**config)
    assert "s3cret" not in str(caught.value)


def test_the_namespace_is_the_first_brokers(kafka, reader):
    with reader(**{"bootstrap.servers": f"PLAINTEXT://{kafka.servers}, {kafka.servers}"}) as source:
        assert source.namespace == f"kafka://{kafka.servers}"


def test_a_dead_letter_that_is_too_large_is_cut(kafka, topic, reader):
    kafka.produce(topic, [b"x" * 1_500_000])
    dead = kafka.new_topic()
    with reader() as source:
        source.dead_letter(dead, [(message, {"why": "large"}) for message in source.read(1, 30)])
    (letter,) = kafka.messages(dead)
    assert dict(letter.headers()) == {"why": b"large", "lineage.truncated": b"true"}
    assert letter.value() == b"x" * 10_000


logins = []


def fetch_token(settings):
    logins.append("token")
    return "t0ken", time.time() + 600


class Watched(Consumer):
    def list_topics(self, *args, **kwargs):
        logins.append("first request")
        return super().list_topics(*args, **kwargs)


OAUTH = {
    "security.protocol": "SASL_PLAINTEXT",
    "sasl.mechanism": "OAUTHBEARER",
    "oauth_cb": f"{__name__}.fetch_token",
}


def test_an_oauth_token_is_fetched_before_the_first_request(reader, monkeypatch):
    monkeypatch.setenv("AIRFLOW__APACHE_KAFKA__CALLBACK_ALLOWLIST", OAUTH["oauth_cb"])
    monkeypatch.setattr(CONSUMER, Watched)
    # The mock cluster speaks no SASL, so the request itself fails.
    with reader(timeout=0.2, **OAUTH) as source, pytest.raises(LineageError, match="find the topic"):
        source.read(1, 1)
    assert logins == ["token", "first request"]


def test_a_callback_that_an_older_provider_left_as_text_must_be_allowed():
    with pytest.raises(LineageError, match="callback_allowlist"):
        with_callbacks(OAUTH)
