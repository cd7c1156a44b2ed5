import pickle
from types import SimpleNamespace

import pytest
from airflow.providers.openlineage import conf
from airflow.providers.openlineage.plugins import listener

from airflow_lineage_provider.listener.hook_points import attach


@pytest.fixture
def openlineage(monkeypatch):
    found = SimpleNamespace(
        extractor_manager=SimpleNamespace(extract_metadata=lambda: "lineage"),
        adapter=SimpleNamespace(emit=lambda event: f"sent {event}"),
    )
    monkeypatch.setattr(conf, "is_disabled", lambda: False)
    monkeypatch.setattr(listener, "get_openlineage_listener", lambda: found)
    return found


def test_a_change_that_raises_leaves_the_lineage_and_the_event_as_they_were(openlineage):
    assert attach(int, int)
    assert openlineage.extractor_manager.extract_metadata() == "lineage"
    assert openlineage.adapter.emit("event") == "sent event"


def test_without_the_adapter_the_extractor_is_still_wrapped(openlineage, caplog):
    del openlineage.adapter
    assert attach(str.upper, str.upper)
    assert openlineage.extractor_manager.extract_metadata() == "LINEAGE"
    assert caplog.text.count("has no adapter.emit") == 1


class Adapter:
    def emit(self, event):
        return f"sent {event}"

    def dag_started(self):
        return self.emit("dag")


def test_the_adapter_can_still_be_pickled_for_a_dags_events(openlineage):
    openlineage.adapter = Adapter()
    attach(lambda lineage: lineage, lambda event: event.upper())
    assert openlineage.adapter.dag_started() == "sent DAG"
    assert pickle.loads(pickle.dumps(openlineage.adapter.dag_started))() == "sent dag"
