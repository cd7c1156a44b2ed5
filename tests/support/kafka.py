"""librdkafka's mock cluster, which speaks the Kafka protocol on loopback, to other processes too."""

import itertools
import json

import pytest

from tests.support.services import wait_for

PARTITIONS = 4  # of every topic that the mock makes


class Kafka:
    def __init__(self):
        from confluent_kafka import Producer

        # The cluster lives as long as the client that asked for it.
        self._producer = Producer({"test.mock.num.brokers": 1, "log_level": 3, "message.max.bytes": 10**7})
        (broker,) = self._producer.list_topics(timeout=30).brokers.values()
        self.servers = f"{broker.host}:{broker.port}"
        self._numbers = itertools.count()

    def new_topic(self):
        topic = f"topic-{next(self._numbers)}"
        self._producer.list_topics(topic, timeout=30)
        return topic

    def connection(self, **config):
        """The value of an AIRFLOW_CONN_* variable."""
        return json.dumps({"conn_type": "kafka", "extra": {"bootstrap.servers": self.servers, **config}})

    def produce(self, topic, values, partition=None, **options):
        """Send bytes, None, or anything else as JSON. With no partition, they go to each in turn."""
        for index, value in enumerate(values):
            data = value if value is None or isinstance(value, bytes) else json.dumps(value).encode()
            place = index % PARTITIONS if partition is None else partition
            self._producer.produce(topic, data, partition=place, **options)
        assert self._producer.flush(30) == 0

    def messages(self, topic):
        """Every message of the topic, as confluent-kafka's objects."""
        consumer, partitions = self._consumer("reader", topic)
        consumer.assign(partitions)
        polled = []

        def finished():
            polled.extend(consumer.consume(10_000, 0.02))
            return sum(message.error() is not None for message in polled) >= PARTITIONS

        wait_for(finished, f"the end of {topic}", pause=0)
        consumer.close()
        return [message for message in polled if not message.error()]

    def committed(self, group, topic):
        """How many of the topic's messages the group has committed."""
        consumer, partitions = self._consumer(group, topic)
        offsets = consumer.committed(partitions, timeout=30)
        consumer.close()
        return sum(max(partition.offset, 0) for partition in offsets)

    def _consumer(self, group, topic):
        from confluent_kafka import Consumer, TopicPartition

        config = {
            "bootstrap.servers": self.servers,
            "group.id": group,
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "fetch.wait.max.ms": 10,
        }
        return Consumer(config), [TopicPartition(topic, number) for number in range(PARTITIONS)]


@pytest.fixture(scope="module")
def kafka():
    """Take a topic of your own from `new_topic()`. A cluster would not survive another file's `read_only`."""
    return Kafka()
