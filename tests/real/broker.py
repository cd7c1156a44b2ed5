"""One Apache Kafka node on loopback, with a plain listener and one that wants a SASL login."""

import base64
import itertools
import json
import subprocess
import time
from contextlib import ExitStack

from confluent_kafka import Producer
from confluent_kafka.admin import AdminClient, NewTopic

from tests.real.producers import java
from tests.support.kafka import PARTITIONS, Kafka
from tests.support.services import free_port, listening, running, wait_for

PASSWORD = "kafka-s3cret"

_SETTINGS = """
process.roles=broker,controller
node.id=1
log.dirs={folder}/data
listeners=PLAINTEXT://127.0.0.1:{plain},LOGIN://127.0.0.1:{login},CONTROLLER://127.0.0.1:{controller}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,LOGIN:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT
controller.listener.names=CONTROLLER
controller.quorum.voters=1@127.0.0.1:{controller}
auto.create.topics.enable=false
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=4000
sasl.enabled.mechanisms=PLAIN,OAUTHBEARER
listener.name.login.plain.sasl.jaas.config={security}.plain.PlainLoginModule required user_etl="{password}";
listener.name.login.oauthbearer.sasl.jaas.config={security}.oauthbearer.OAuthBearerLoginModule required \\
    unsecuredLoginStringClaim_sub="broker";
"""


def token(_config):
    """An `oauth_cb`. The broker's own validator takes an unsigned token."""
    expiry = time.time() + 3600
    parts = [{"alg": "none"}, {"sub": "etl", "iat": int(time.time()) - 60, "exp": int(expiry)}]
    encoded = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") for part in parts)
    return ".".join([*encoded, ""]), expiry


class Broker(Kafka):
    """It answers as the mock cluster does, and can also be killed and started again."""

    def __init__(self, folder):
        self._ports = {name: free_port() for name in ("plain", "login", "controller")}
        self.servers, self.login_servers = (f"127.0.0.1:{self._ports[name]}" for name in ("plain", "login"))
        self._settings, self._log = folder / "server.properties", folder / "broker.log"
        self._numbers, self._process = itertools.count(), ExitStack()
        fields = {"folder": folder, "password": PASSWORD, "security": "org.apache.kafka.common.security"}
        self._settings.write_text(_SETTINGS.format(**self._ports, **fields))
        storage = java(
            "kafka.tools.StorageTool", "format", "-t", "MkU3OEVBNTcwNTJENDM2Qk", "-c", self._settings
        )
        subprocess.run(storage, check=True)

    def start(self):
        self._log.unlink(missing_ok=True)
        process = self._process.enter_context(running(java("kafka.Kafka", self._settings), self._log))

        def has_started():
            assert process.poll() is None, self._log.read_text()[-4000:]
            return "Kafka Server started" in self._log.read_text() and listening(self._ports["login"])

        wait_for(has_started, "the broker")
        self._producer = Producer({"bootstrap.servers": self.servers, "log_level": 0})

    def kill(self):
        self._process.close()

    def new_topic(self):
        topic, admin = f"topic-{next(self._numbers)}", AdminClient({"bootstrap.servers": self.servers})
        admin.create_topics([NewTopic(topic, PARTITIONS)])[topic].result(60)
        wait_for(lambda: admin.list_topics(topic, timeout=30).topics[topic].partitions, topic)
        return topic
