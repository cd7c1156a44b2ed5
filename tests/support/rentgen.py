"""Data.Rentgen, an OpenLineage backend that we did not write. It runs in an environment of its own."""

import json
import os
import subprocess
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta

import pytest
import requests

from tests.support.services import ROOT, free_port, listening, running, unavailable, wait_for

PYTHON = ROOT / ".venvs" / "rentgen" / "bin" / "python"


class Rentgen:
    """Events go in through Kafka, and the graph comes out of the REST API."""

    def __init__(self, kafka, topic, port):
        self.kafka, self.topic, self._url = kafka, topic, f"http://127.0.0.1:{port}/v1"
        self.transport = json.dumps(
            {"type": "kafka", "topic": topic, "config": {"bootstrap.servers": kafka.servers}}
        )
        self._port, self._token = port, None

    def catch_up(self):
        """Wait until it has stored all that was sent, and return those events."""
        messages = self.kafka.messages(self.topic)
        wait_for(lambda: self.kafka.committed(self.topic, self.topic) >= len(messages), "Data.Rentgen")
        return [json.loads(message.value()) for message in messages]

    def refused(self):
        return [message.value() for message in self.kafka.messages(f"{self.topic}-refused")]

    def get(self, path, **query):
        if not self._token:
            wait_for(lambda: listening(self._port), "Data.Rentgen's API")
            login = requests.post(f"{self._url}/auth/token", {"username": "test", "password": "test"})
            self._token = login.json()["access_token"]
        answer = requests.get(
            f"{self._url}/{path}", query, headers={"Authorization": f"Bearer {self._token}"}
        )
        assert answer.ok, answer.text
        return answer.json()

    def datasets(self):
        return [item["data"] for item in self.get("datasets", page_size=50)["items"]]

    def lineage(self, name, direction="BOTH", since=None, **query):
        """Around the one dataset of that name."""
        (start,) = (dataset["id"] for dataset in self.datasets() if dataset["name"] == name)
        since = since or datetime.now(UTC) - timedelta(days=1)
        query = {"depth": 10, "granularity": "JOB", "include_column_lineage": True} | query
        return self.get(
            "datasets/lineage", start_node_id=start, direction=direction, since=since.isoformat(), **query
        )


@pytest.fixture(scope="module")
def rentgen(request, tmp_path_factory):
    if not PYTHON.exists():
        unavailable("Data.Rentgen is not installed: run `make environments`")
    kafka, database = request.getfixturevalue("kafka"), request.getfixturevalue("new_database")()
    folder, topic, port = tmp_path_factory.mktemp("rentgen"), kafka.new_topic(), free_port()
    settings = {
        "DATABASE__URL": database.replace("postgresql:", "postgresql+asyncpg:"),
        "KAFKA__BOOTSTRAP_SERVERS": json.dumps([kafka.servers]),
        "CONSUMER__TOPICS_LIST": json.dumps([topic]),
        "CONSUMER__GROUP_ID": topic,
        "CONSUMER__AUTO_OFFSET_RESET": "earliest",
        "PRODUCER__MALFORMED_TOPIC": f"{topic}-refused",
        "AUTH__ACCESS_TOKEN__SECRET_KEY": "a key that is only for these tests",
        "AUTH__PERSONAL_TOKENS__ENABLED": "false",
        "SERVER__STATIC_FILES__ENABLED": "false",
    }
    env = os.environ | {f"DATA_RENTGEN__{name}": value for name, value in settings.items()}
    for module, *args in (["migrations", "upgrade", "head"], ["scripts.create_partitions"]):
        subprocess.run([PYTHON, "-m", f"data_rentgen.db.{module}", *args], env=env, cwd=folder, check=True)
    with ExitStack() as servers:
        for module, own_port in (("consumer", free_port()), ("server", port)):
            command = [PYTHON, "-m", f"data_rentgen.{module}", "--host", "127.0.0.1", "--port", own_port]
            servers.enter_context(running(command, folder / f"{module}.log", env=env, cwd=folder))
        yield Rentgen(kafka, topic, port)
