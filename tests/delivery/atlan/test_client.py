"""The client's limits, retries and messages."""

import threading

import pytest

from airflow_lineage_provider.connections.atlan import atlan_client
from airflow_lineage_provider.delivery.targets.atlan import client
from airflow_lineage_provider.errors import LineageError
from tests.delivery.atlan.tenant import ETL, refusing
from tests.support.atlan import API_KEY


def connections():
    with atlan_client("atlan") as connected:
        return connected.active_names("Connection")


def test_no_minute_has_more_requests_than_the_setting(atlan, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_ATLAN", atlan.connection(requests_per_minute="3"))
    with atlan_client("atlan") as connected:
        for _ in range(10):
            connected.active_names("Connection")
    times = [request.at for request in atlan.requests]
    assert min(later - earlier for earlier, later in zip(times, times[3:], strict=False)) >= client.MINUTE


@pytest.mark.parametrize(("headers", "wait"), [({}, 0.05), ({"Retry_After": 1}, 1)])
def test_a_429_is_waited_out(atlan, headers, wait):
    atlan.before = refusing(429, times=1, **headers)
    assert ETL in connections()
    first, second = atlan.requests
    assert second.at - first.at >= wait


@pytest.mark.parametrize(
    ("status", "headers", "tries"),
    [(503, {}, 5), (429, {}, 5), (429, {"Retry_After": 3600}, 1), (403, {}, 1), (302, {"Location": "/"}, 1)],
)
def test_retries_are_bounded(atlan, status, headers, tries):
    atlan.before = refusing(status, **headers)
    with pytest.raises(LineageError, match=f"Atlan answered {status}"):
        connections()
    assert len(atlan.requests) == tries


def test_closing_ends_a_wait(atlan):
    atlan.before = refusing(429, Retry_After=200)
    connected = atlan_client("atlan")
    threading.Timer(0.05, connected.__exit__).start()
    with pytest.raises(LineageError, match="interrupted"):
        connected.active_names("Connection")


def test_a_key_that_atlan_repeats_is_not_shown(atlan, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_ATLAN", atlan.connection().replace(API_KEY, "wr0ngs3cret"))
    with pytest.raises(LineageError, match="401: Invalid token") as raised:
        connections()
    assert "s3cret" not in str(raised.value)


@pytest.mark.parametrize("answer", [[], {}, {"approximateCount": 1, "entities": [{"typeName": 1}]}])
def test_another_servers_answer_is_not_taken_for_an_empty_tenant(atlan, answer):
    atlan.answer = lambda request: answer
    with pytest.raises(LineageError, match="does not answer as Atlan's API does"):
        connections()


def test_many_names_and_odd_ones_are_read(atlan):
    names = [f"{ETL}/a b&c=d#e%f+ü{number}" for number in range(300)]
    for name in names:
        atlan.add("Table", name)
    with atlan_client("atlan") as connected:
        assert [found.qualified_name for found in connected.named([*names, f"{ETL}/absent"])] == names


@pytest.mark.parametrize(
    "extra",
    [{"requests_per_minute": 401}, {"requests_per_minute": "fast"}, {"batch_size": 0}, {"batch_size": 51}],
)
def test_a_setting_past_atlans_limits_is_refused(atlan, monkeypatch, extra):
    monkeypatch.setenv("AIRFLOW_CONN_ATLAN", atlan.connection(**extra))
    with pytest.raises(LineageError, match=f"has the {next(iter(extra))} .* from 1 to"):
        connections()
