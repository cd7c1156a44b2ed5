"""The rest of a real Airflow 3 deployment, beside an API server: a DAG processor and a scheduler."""

from contextlib import contextmanager

from tests.support.services import running, wait_for

_INSTANCE = "dags/{dag_id}/dagRuns/{dag_run_id}/taskInstances/{task_id}"


class Deployment:
    """Drives Airflow through its REST API, as its UI does."""

    def __init__(self, airflow, server):
        self.airflow, self.server, self.session = airflow, server, server.session()
        self._processes = {}

    def api(self, path, method="GET", **body):
        answer = self.session.request(method, f"{self.server.url}/api/v2/{path}", json=body or None)
        assert answer.ok, f"{method} {path}: {answer.text}"
        return answer.json()

    @contextmanager
    def service(self, name, *args, label=None, **env):
        log = self.airflow.home / f"{label or name}.log"
        command = self.airflow.command(name, *args)
        with running(command, log, env=self.airflow.environment(**self.server.env, **env)) as process:
            self._processes[log] = process
            yield
            del self._processes[log]

    def worker(self, name, slots):
        """A Celery worker with a home of its own, as on another machine."""
        (home := self.airflow.home / name).mkdir()
        options = "--celery-hostname", name, "--concurrency", slots, "--skip-serve-logs", "--without-mingle"
        return self.service("celery", "worker", *options, label=name, AIRFLOW_HOME=str(home))

    def wait_for(self, condition, what, seconds=500):
        """Gives up at once if a service has died."""

        def holds():
            for log, process in self._processes.items():
                assert process.poll() is None, log.read_text()
            return condition()

        return wait_for(holds, what, seconds=seconds, pause=1)

    def dags(self):
        assert self.api("importErrors")["import_errors"] == []
        return {dag["dag_id"]: dag for dag in self.api("dags")["dags"]}

    def start(self, dag_id, **run):
        """Unpausing starts a DAG that has a schedule. Any other needs a trigger too."""
        if not self.api(f"dags/{dag_id}", "PATCH", is_paused=False)["timetable_summary"]:
            self.api(f"dags/{dag_id}/dagRuns", "POST", logical_date=None, **run)

    def finished_runs(self):
        return self.api("dags/~/dagRuns?state=success&state=failed")["dag_runs"]

    def tasks(self):
        """Every task instance, by "dag_id.task_id", with "[map_index]" after a mapped one."""
        found = {}
        for task in self.api("dags/~/dagRuns/~/taskInstances")["task_instances"]:
            index = "" if task["map_index"] < 0 else f"[{task['map_index']}]"
            found[f"{task['dag_id']}.{task['task_id']}{index}"] = task
        return found

    def about(self, task, path):
        """Something that the API keeps under a task instance, such as `links`."""
        return self.api(f"{_INSTANCE.format(**task)}/{path}?map_index={task['map_index']}")

    def mark(self, task, state):
        self.api(_INSTANCE.format(**task), "PATCH", new_state=state)

    def logs(self):
        """What the services, each parse and each task have logged, by file."""
        home = self.airflow.home
        return {str(file.relative_to(home)): file.read_text() for file in home.rglob("*.log")}
