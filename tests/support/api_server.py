"""A real Airflow 3 API server, with users to log in as."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import requests

from tests.support.services import ROOT, free_port, running, wait_for

PASSWORD = "letmein"


@dataclass
class ApiServer:
    url: str
    env: dict
    """What a scheduler or a DAG processor needs in order to work with this server."""
    log: Path

    def session(self, user="admin"):
        """A `requests` session that is logged in."""
        answer = requests.post(f"{self.url}/auth/token", json={"username": user, "password": PASSWORD})
        assert answer.ok, answer.text
        session = requests.Session()
        session.headers["Authorization"] = f"Bearer {answer.json()['access_token']}"
        return session

    def log_in(self, page, user="admin"):
        """Gives a browser the cookie that the login form would."""
        token = self.session(user).headers["Authorization"].removeprefix("Bearer ")
        page.context.clear_cookies()
        page.context.add_cookies([{"name": "_token", "value": token, "url": f"{self.url}/"}])


@contextmanager
def api_server(airflow, prefix="", **env):
    """Serves an `Airflow` home to `admin`, under a path such as `/airflow`."""
    port = free_port()
    url = f"http://127.0.0.1:{port}{prefix}"
    passwords = airflow.home / "passwords.json"
    passwords.write_text(json.dumps({"admin": PASSWORD}))
    env = {
        "AIRFLOW__API__BASE_URL": f"{url}/",
        "AIRFLOW__API_AUTH__JWT_SECRET": "a secret for tests " * 4,
        "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{url}/execution/",
        # The default of 5 s fails a task on a busy machine.
        "AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT": "120",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": "admin:admin",
        "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(passwords),
        "PYTHONPATH": str(ROOT),
    } | env
    server = ApiServer(url, env, airflow.home / "api-server.log")
    command = airflow.command("api-server", "--host", "127.0.0.1", "--port", port, "--workers", 1)
    with running(command, server.log, env=airflow.environment(**env)) as process:

        def answers():
            assert process.poll() is None, server.log.read_text()
            try:
                return requests.get(f"{url}/api/v2/version").ok
            except requests.ConnectionError:
                return False

        wait_for(answers, "the API server", seconds=300, pause=0.3)
        yield server
