"""Reads a bounded batch through the Kafka provider's connection, and commits it only when told to."""

import heapq
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

from airflow_lineage_provider.compat.kafka import with_callbacks
from airflow_lineage_provider.connections.lookup import get_connection
from airflow_lineage_provider.errors import LineageError, needs_extra
from airflow_lineage_provider.producer import DISTRIBUTION
from airflow_lineage_provider.redaction import redact

with needs_extra("kafka", "Receiving from Kafka"):
    from airflow.providers.apache.kafka.hooks.base import KafkaBaseHook
    from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition

_CUT_LETTER_SIZE = 10_000
_CONSUMER_ONLY = ("group.", "auto.offset.", "enable.auto.", "fetch.", "session.", "max.poll.", "on_commit")
_NO_COORDINATOR_YET = (
    KafkaError.NOT_COORDINATOR,
    KafkaError.COORDINATOR_NOT_AVAILABLE,
    KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
)


@dataclass(frozen=True, slots=True)
class Message:
    position: str
    timestamp: int
    key: bytes | None
    value: bytes | None


class _ConfigHook(KafkaBaseHook):
    """The client configuration, with the provider's handling of callbacks and of managed services' logins."""

    def _get_client(self, config: dict[str, Any]) -> dict[str, Any]:
        return config


class KafkaReader(AbstractContextManager["KafkaReader"]):
    """Takes every partition of the topics. Use it as a context manager.

    It keeps its offsets under a consumer group but does not join that group. So a short task waits for no
    rebalance, and its retry does not wait for a killed member's session to end.
    """

    def __init__(self, conn_id: str, topics: Sequence[str], group_id: str | None, timeout: float) -> None:
        self.caught_up = False
        self._conn_id, self._topics, self._timeout = conn_id, topics, timeout
        self._offsets: dict[tuple[str, int], int] = {}
        self._last_error = ""
        if not get_connection(conn_id).extra_dejson.get("bootstrap.servers"):
            raise LineageError(f"The connection {conn_id!r} needs 'bootstrap.servers' in its extra field.")
        hook = _ConfigHook(conn_id)  # type: ignore[no-untyped-call]
        try:
            self._config: dict[str, Any] = {"error_cb": self._note_error} | with_callbacks(hook.get_conn)
        except (ImportError, AttributeError, ValueError) as error:
            raise self._failure("load a callback", str(error).rstrip(".")) from None
        group = group_id or self._config.get("group.id") or DISTRIBUTION
        fixed = {"group.id": group, "enable.auto.commit": False, "enable.partition.eof": True}
        with self._explained("use the configuration"):
            self._consumer = Consumer({"auto.offset.reset": "earliest"} | self._config | fixed)

    def __exit__(self, *_: object) -> None:
        self._consumer.close()

    @property
    def namespace(self) -> str:
        """The OpenLineage namespace of the broker's topics."""
        server = self._config["bootstrap.servers"].split(",")[0].strip().rpartition("://")[2].lower()
        return f"kafka://{server}" if server.rpartition(":")[2].isdecimal() else f"kafka://{server}:9092"

    def read(self, max_messages: int, max_seconds: float) -> list[Message]:
        """What is waiting, up to either bound. Partitions are interleaved by time, each in its own order."""
        partitions: dict[tuple[str, int], list[Message]] = {key: [] for key in self._assign()}
        unfinished, count, started = set(partitions), 0, time.monotonic()
        # Until something arrives, only the end of every partition can tell an empty topic from an outage.
        while unfinished and count < max_messages:
            if time.monotonic() - started > (max_seconds if count else self._timeout):
                break
            with self._explained("read"):
                polled: Any = self._consumer.poll(0.1)
                if polled is None:
                    continue
                key, error = (polled.topic(), polled.partition()), polled.error()
                if error and error.code() != KafkaError._PARTITION_EOF:
                    raise KafkaException(error)
            if error:
                unfinished.discard(key)
                self._offsets[key] = polled.offset()
            else:
                position = f"{polled.topic()}[{polled.partition()}]@{polled.offset()}"
                partitions[key].append(Message(position, polled.timestamp()[1], polled.key(), polled.value()))
                self._offsets[key] = polled.offset() + 1
                count += 1
        if unfinished and not count:
            topic, number = min(unfinished)
            raise self._failure(f"read {topic}[{number}]", f"no answer in {self._timeout:g} seconds")
        self.caught_up = not unfinished
        return list(heapq.merge(*partitions.values(), key=lambda message: message.timestamp))

    def dead_letter(self, topic: str, letters: Sequence[tuple[Message, Mapping[str, str]]]) -> None:
        """Copy messages to a topic, with headers, and wait until the broker has them."""
        config = {key: value for key, value in self._config.items() if not key.startswith(_CONSUMER_ONLY)}
        with self._explained(f"write to the dead-letter topic {topic!r}"):
            producer = Producer(config | {"linger.ms": 0, "message.timeout.ms": int(self._timeout * 1000)})
            for message, headers in letters:
                try:
                    _send(producer, topic, message.key, message.value, headers)
                except KafkaException as error:
                    if error.args[0].code() != KafkaError.MSG_SIZE_TOO_LARGE:
                        raise
                    # Or else this one message would hold up its partition for good.
                    start = (message.value or b"")[:_CUT_LETTER_SIZE]
                    _send(producer, topic, None, start, {**headers, "lineage.truncated": "true"})

    def commit(self) -> None:
        """Move the group past everything that was read."""
        offsets = [TopicPartition(*key, offset) for key, offset in self._offsets.items()]
        with self._explained("commit offsets (the group must have no other consumer)"):
            for partition in self._consumer.commit(offsets=offsets, asynchronous=False):
                if partition.error:
                    raise KafkaException(partition.error)

    def _assign(self) -> list[tuple[str, int]]:
        keys = []
        with self._explained("log in"):
            # Older releases of confluent-kafka, such as 2.6.0, call `oauth_cb` only during a poll.
            self._consumer.poll(0)
        for topic in sorted(set(self._topics)):
            with self._explained(f"find the topic {topic!r}"):
                try:
                    found = self._consumer.list_topics(topic, timeout=self._timeout).topics[topic]
                finally:
                    # A cause, such as a refused login, reaches the error callback only during a poll.
                    self._consumer.poll(0)
                if found.error or not found.partitions:
                    raise KafkaException(found.error or KafkaError(KafkaError.UNKNOWN_TOPIC_OR_PART))
            keys += [(topic, number) for number in sorted(found.partitions)]
        with self._explained("fetch the group's offsets"):
            partitions = self._committed([TopicPartition(*key) for key in keys])
        with self._explained("assign partitions"):
            self._consumer.assign(partitions)
        return keys

    def _committed(self, partitions: list[TopicPartition]) -> list[TopicPartition]:
        """The partitions with the group's offsets.

        For a moment after a broker starts or stops, none answers for the group, and the client passes that
        refusal on.
        """
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                return self._consumer.committed(partitions, timeout=self._timeout)
            except KafkaException as error:
                if error.args[0].code() not in _NO_COORDINATOR_YET or time.monotonic() > deadline:
                    raise
            time.sleep(0.1)

    def _note_error(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._last_error = error.str()

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except KafkaException as error:
            raise self._failure(action, error.args[0].str()) from None

    def _failure(self, action: str, reason: str) -> LineageError:
        cause = f" ({self._last_error})" if self._last_error else ""
        message = f"Cannot {action} with the Kafka connection {self._conn_id!r}: {reason}{cause}."
        return LineageError(redact(message))


def _send(
    producer: Producer, topic: str, key: bytes | None, value: bytes | None, headers: Mapping[str, str]
) -> None:
    outcome: list[KafkaError | None] = []
    producer.produce(
        topic, value, key, headers=dict(headers), on_delivery=lambda error, _: outcome.append(error)
    )
    producer.flush()
    if outcome[0]:
        raise KafkaException(outcome[0])
