"""A backend that is down, slow or unwilling. Each test loads on SQLite and on PostgreSQL."""

import itertools
import json
import ssl
import threading
import time
from email.utils import formatdate

import pytest
import trustme

from airflow_lineage_provider.delivery.targets.openlineage import posting
from tests.support.backend import FakeBackend, serving
from tests.support.mappings import chain, counts, row
from tests.support.services import free_port


@pytest.fixture
def load(load_anywhere):
    return load_anywhere


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """What the sender would have slept for."""
    slept = []
    clock = type("Clock", (), {"sleep": staticmethod(slept.append), "monotonic": staticmethod(lambda: 0)})
    monkeypatch.setattr(posting, "time", clock)
    monkeypatch.setattr("tenacity.nap.time", clock)
    return slept


def connect(monkeypatch, url, **fields):
    monkeypatch.setenv(
        "AIRFLOW_CONN_BACKEND", json.dumps({"conn_type": "lineage_backend", "host": url, **fields})
    )
    return "--backend-conn-id", "backend"


def about(event, table):
    return event["inputs"][0]["name"].endswith(f".{table}")


def test_an_outage_leaves_events_pending_for_the_next_run(load, backend):
    result = load(chain(3), events=f"http://127.0.0.1:{free_port()}", code=1)
    assert (counts(result), result["events"]) == ((3, 0, 0, 0), {"sent": 0, "pending": 6})
    assert "cannot be reached" in result["delivery"]["message"]
    result = load(chain(3), events=backend.url)
    assert (counts(result), result["events"]) == ((0, 0, 3, 0), {"sent": 6, "pending": 0})
    assert {path for path, _ in backend.requests} == {"/api/v1/lineage"}


@pytest.mark.parametrize("status", [429, 500, 503])
def test_retries_are_bounded(load, backend, status, monkeypatch):
    monkeypatch.setattr(posting, "MAX_FAULTS_IN_A_ROW", 20)
    monkeypatch.setattr(posting, "MAX_STALLS_IN_A_ROW", 20)
    answers = itertools.chain([status] * 2, itertools.repeat(201))
    backend.answer = lambda event: next(answers)
    assert load(chain(1), events=backend.url)["events"] == {"sent": 2, "pending": 0}

    backend.answer = lambda event: status
    backend.requests.clear()
    assert load(chain(300), events=backend.url, code=1)["events"] == {"sent": 0, "pending": 598}
    assert len(backend.requests) <= (5 if status == 429 else 20 + 6 * (10 + posting.CONCURRENCY))


def test_many_events_that_crash_the_backend_do_not_starve_the_others(load, backend):
    backend.answer = lambda event: 201 if event["inputs"][0]["name"].endswith("00") else 500
    assert load(chain(301), events=backend.url, code=1)["events"]["sent"] == 6


@pytest.mark.parametrize("wait", [lambda: "60", lambda: formatdate(time.time() + 61, usegmt=True)])
def test_retry_after_is_honoured(load, backend, pauses, wait):
    backend.answer = lambda event: 201 if len(backend.requests) > 1 else (429, {"Retry-After": wait()})
    load(chain(1), events=backend.url)
    assert 50 < max(pauses) <= 61


def test_a_wait_of_hours_is_left_to_the_next_run(load, backend):
    backend.answer = lambda event: (503, {"Retry-After": "7200"})
    assert "7200" in load(chain(2), events=backend.url, code=1)["delivery"]["message"]
    assert len(backend.requests) == 1


def test_a_slow_backend_times_out(load, backend, monkeypatch):
    release = threading.Event()
    backend.answer = lambda event: release.wait(60) and 500
    result = load(chain(1), *connect(monkeypatch, backend.url, extra={"timeout": 0.02}), events=False, code=1)
    release.set()
    assert "did not answer" in result["delivery"]["message"]


@pytest.mark.parametrize("status", [400, 413, 422, 500])
def test_one_refused_event_holds_back_no_other(load, backend, status):
    backend.answer = lambda event: status if about(event, "t2") else 201
    result = load(chain(5), events=backend.url, code=1)
    assert result["events"] == {"sent": 8, "pending": 2}
    (refused,) = result["delivery"]["refused"]
    assert "t2 ->" in refused["job"]
    assert str(status) in refused["reason"]


def test_a_retry_sends_only_what_is_owed(load, backend):
    backend.answer = lambda event: 400 if about(event, "t1") and event["eventType"] == "COMPLETE" else 201
    load(chain(3), events=backend.url, code=1)
    backend.answer = lambda event: 201
    assert load(chain(3), events=backend.url)["events"] == {"sent": 1, "pending": 0}
    start, complete = (event for event in backend.events if about(event, "t1"))
    assert (start["eventType"], complete["eventType"], start["run"]) == ("START", "COMPLETE", complete["run"])


@pytest.mark.parametrize("answer", [401, 404, (302, {"Location": "/elsewhere"})])
def test_a_wrong_token_or_address_stops_at_once(load, backend, answer):
    backend.answer = lambda event: answer
    assert load(chain(50), events=backend.url, code=1)["events"] == {"sent": 0, "pending": 100}
    assert len(backend.requests) == 1


def test_a_jobs_events_stay_in_order(load, backend):
    numbers = itertools.count()
    backend.answer = lambda event: 503 if next(numbers) in range(5, 60, 15) else 201
    for description in "ab":
        load(chain(40, DESCRIPTION=description), events=backend.url)
    by_job = {}
    for event in backend.events:
        by_job.setdefault(event["job"]["name"], []).append(event)
    assert len(by_job) == 40
    for events in by_job.values():
        assert [event["eventType"] for event in events] == ["START", "COMPLETE"] * 2
        assert [event["eventTime"] for event in events] == sorted({event["eventTime"] for event in events})


def test_a_newer_change_replaces_one_that_was_never_delivered(load):
    load([row("a", "b", DESCRIPTION="old")], events=load.folder, code=1)
    load([row("a", "b", DESCRIPTION="new")])
    assert [event["job"]["facets"]["documentation"]["description"] for event in load.events] == ["new"] * 2


def test_resend_sends_every_active_process(load):
    load(chain(3))
    load(chain(2))
    result = load(chain(2), "--resend")
    assert (counts(result), len(load.events)) == ((0, 0, 2, 0), 4)


@pytest.mark.parametrize(
    ("fields", "headers"),
    [
        ({"password": "s3cret-token"}, {"Authorization": "Bearer s3cret-token"}),
        (
            {"login": "key", "password": "s3cret"},
            {"accessKey": "key", "secretKey": "s3cret", "Authorization": None},
        ),
    ],
)
def test_a_backend_connection_with_a_private_ca(load, monkeypatch, fields, headers):
    authority, tls, ca_file = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), load.folder / "ca.pem"
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(ca_file)
    with serving(FakeBackend(tls)) as backend:
        fields = fields | {"port": backend.server_port}
        untrusted = load.run(chain(1), *connect(monkeypatch, "127.0.0.1", **fields), events=False)
        assert (untrusted.code, backend.requests) == (1, [])
        assert "ca_file" in untrusted.out

        extra = {"ca_file": str(ca_file), "path": "admin/lineage"}
        trusted = load.run(chain(1), *connect(monkeypatch, "127.0.0.1", **fields, extra=extra), events=False)
    path, sent = backend.requests[1]
    assert (path, {name: sent[name] for name in headers}) == ("/admin/lineage", headers)
    assert "s3cret" not in f"{untrusted}{trusted}{backend.events}"


def test_a_dash_is_no_destination(load):
    result = load.run(chain(1), events="-")
    assert (result.code, result.out) == (2, "")
    assert "Give a file" in result.err
