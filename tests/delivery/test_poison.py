"""A job that the backend always fails on, and a backend that never finishes its reply."""

import threading
import time
from socketserver import BaseRequestHandler, ThreadingTCPServer

import pytest

from airflow_lineage_provider.delivery.targets.openlineage import posting
from airflow_lineage_provider.delivery.targets.openlineage.http import HttpPost
from tests.support.backend import serving
from tests.support.mappings import chain


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(posting, "PAUSES", (0,))


def hang_up():
    raise ConnectionResetError


@pytest.mark.parametrize("answer", [403, 408, 502, 503, 504, hang_up])
def test_the_others_pass_a_job_that_always_fails_even_if_it_is_first(load, backend, answer):
    first = []

    def fail_the_first(event):
        first[:] = first or [event["job"]["name"]]
        return 201 if [event["job"]["name"]] != first else answer() if callable(answer) else answer

    backend.answer = fail_the_first
    result = load(chain(30), events=backend.url, code=1)
    assert result["events"] == {"sent": 58, "pending": 2}
    assert [refused["job"] for refused in result["delivery"]["refused"]] == first
    assert first[0] in load.run(chain(30), events=backend.url, form="text").out


def test_a_new_change_goes_before_any_number_of_old_failures(load, backend, monkeypatch):
    monkeypatch.setattr(posting, "MAX_STALLS_IN_A_ROW", 1)
    backend.answer = lambda event: 201 if event["inputs"][0]["name"].endswith(".t60") else 504
    load(chain(60), events=backend.url, code=1)
    assert load(chain(61), events=backend.url, code=1)["events"] == {"sent": 2, "pending": 120}


def test_wrong_keys_that_get_403_stop_the_run(load, backend):
    backend.answer = lambda event: 403
    assert "Check the token" in load(chain(200), events=backend.url, code=1)["delivery"]["message"]
    assert len(backend.requests) <= posting.MAX_FORBIDDEN_IN_A_ROW + posting.CONCURRENCY


@pytest.mark.parametrize(
    "opening",
    [
        b"HTTP/1.1 201 Created\r\nX-Slow: ",
        b"HTTP/1.1 201 Created\r\nContent-Length: 5000\r\n\r\n",
        b"HTTP/1.1 400 Bad\r\nTransfer-Encoding: chunked\r\n\r\nfff\r\n",
    ],
)
def test_a_reply_that_drips_meets_the_timeout(opening):
    done = threading.Event()

    class Drip(BaseRequestHandler):
        def handle(self):
            self.request.recv(65536)
            self.request.sendall(opening)
            end = time.monotonic() + 20
            while not done.wait(0.01) and time.monotonic() < end:
                self.request.sendall(b"x")

    with serving(ThreadingTCPServer(("127.0.0.1", 0), Drip)) as server:
        post = HttpPost(f"http://127.0.0.1:{server.server_address[1]}", dict, 0.3)
        with pytest.raises(posting.UnavailableError, match=r"did not answer within 0\.3 s"):
            post(b"{}")
        done.set()
        post.close()
