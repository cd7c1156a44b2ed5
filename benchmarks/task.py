"""What a task pays for the provider in all, under a real scheduler with the LocalExecutor.

The same tasks run with no provider, with it, and with it and a catalog. A task's cost is the CPU time of the
process that imports its DAG file, from its fork to its exit, with that of the children in which OpenLineage
builds the events. BENCHMARK_TASKS says how many tasks of each kind run each time.
"""

import json
import os
import statistics
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from airflow_lineage_provider.catalog import Catalog
from tests.support.airflow import IS_AIRFLOW_2, Airflow
from tests.support.api_server import api_server
from tests.support.postgres import postgres_server, sql
from tests.support.services import running, wait_for
from tests.support.spec import read_events

TASKS = int(os.environ.get("BENCHMARK_TASKS", "7"))
TARGETS_MS = {"plain": 100, "declared": 100, "bash": 100, "sql": 300}
SETUPS = ("stock", "provider", "catalog")

# It imports nothing of the provider, so that a task with no provider pays for none of it.
DAG = '''
import json, os, resource
from datetime import datetime
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from openlineage.client.event_v2 import Dataset
try:
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, get_parsing_context, task
except ImportError:
    from airflow.decorators import task
    from airflow.models.dag import DAG
    from airflow.operators.bash import BashOperator
    from airflow.utils.dag_parsing_context import get_parsing_context

def note_and_exit(code, exit=os._exit, pid=os.getpid(), running=get_parsing_context()):
    if os.getpid() == pid and running.task_id:
        used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        seconds = sum(each.ru_utime + each.ru_stime for each in used)
        with open(COSTS, "a") as file:
            print(json.dumps([running.dag_id, running.task_id, seconds]), file=file)
    exit(code)

os._exit = note_and_exit

def nothing():
    pass

def tables(*names):
    return [Dataset("postgres://db:5432", f"shop.public.{name}") for name in names]

QUERY = """
INSERT INTO totals (customer, spent)
WITH paid AS (SELECT customer_id, amount FROM orders WHERE day = '{{ run_id }}')
SELECT c.name, sum(p.amount) FROM paid p JOIN customers c ON c.id = p.customer_id GROUP BY c.name
"""
with DAG(SETUP, schedule="@once", start_date=datetime(2025, 1, 1), max_active_tasks=1):
    for n in range(TASKS):
        order = {"priority_weight": TASKS - n}
        task(nothing, task_id=f"plain_{n}", **order)()
        task(nothing, task_id=f"declared_{n}", inlets=tables(*"abc"), outlets=tables(f"d{n}"), **order)()
        BashOperator(task_id=f"bash_{n}", bash_command="echo {{ run_id }}", **order)
        SQLExecuteQueryOperator(task_id=f"sql_{n}", conn_id="shop", sql=QUERY, **order)
'''
SHOP = """
CREATE TABLE orders (id int, customer_id int, amount numeric, day text);
CREATE TABLE customers (id int, name text);
CREATE TABLE totals (customer text, spent numeric)
"""


class Bench:
    """One Airflow home, with a DAG for each setup. Each is run by a scheduler of its own."""

    def __init__(self, stack, folder):
        new_database = stack.enter_context(postgres_server())
        self.database, self.catalog, shop = new_database(), new_database(), new_database()
        sql(shop, SHOP)
        Catalog(self.catalog, create=True).database.close()
        self.airflow = airflow = Airflow(folder)
        self.costs = folder / "costs.jsonl"
        self.costs.touch()
        for setup in SETUPS:
            head = f"SETUP, TASKS, COSTS = {setup!r}, {TASKS}, {str(self.costs)!r}"
            (airflow.dags / f"{setup}.py").write_text(head + DAG)
        airflow.env |= {
            "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN": self.database.replace(":", "+psycopg2:", 1),
            "AIRFLOW__CORE__EXECUTOR": "LocalExecutor",
            "AIRFLOW__CORE__PARALLELISM": "1",
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            "AIRFLOW__SCHEDULER__MIN_FILE_PROCESS_INTERVAL": "3600",
            "AIRFLOW_CONN_SHOP": shop.replace("postgresql:", "postgres:"),
            "AWS_EC2_METADATA_DISABLED": "true",
            # An installed package has its bytecode.
            "PYTHONDONTWRITEBYTECODE": "",
        }
        for command in ("db", "migrate"), ("dags", "reserialize"):
            result = airflow.cli(*command)
            assert result.returncode == 0, result.stdout + result.stderr
        if not IS_AIRFLOW_2:
            airflow.env |= stack.enter_context(api_server(airflow)).env
        provider = airflow.environment()
        self.environments = {
            "provider": provider,
            "catalog": provider | {"AIRFLOW__LINEAGE_PROVIDER__CATALOG": self.catalog},
            "stock": airflow.without_provider().environment(),
        }

    def scheduler(self, setup):
        command = [self.airflow.bin / "airflow", "scheduler", "--skip-serve-logs"]
        return running(command, self.airflow.home / f"{setup}.log", env=self.environments[setup])

    def milliseconds(self, setup):
        """The costs of that setup's tasks so far, by their kind."""
        found = defaultdict(list)
        for dag_id, task_id, seconds in map(json.loads, self.costs.read_text().splitlines()):
            if dag_id == setup:
                found[task_id.partition("_")[0]].append(seconds * 1000)
        return found

    def run(self, setup):
        count = TASKS * len(TARGETS_MS)
        with self.scheduler(setup):
            sql(self.database, f"UPDATE dag SET is_paused = false WHERE dag_id = '{setup}'")
            wait_for(
                lambda: sum(map(len, self.milliseconds(setup).values())) == count, setup, 100 + 20 * count
            )
        # A task that failed, or lost its event, would look cheap.
        events = [each for each in read_events(self.airflow.events_file) if each["eventType"] == "COMPLETE"]
        assert sum(each["job"]["name"].startswith(f"{setup}.") for each in events) == count
        return self.milliseconds(setup)


def main():
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        bench = Bench(stack, Path(folder))
        costs = {setup: bench.run(setup) for setup in SETUPS}
        with Catalog(bench.catalog) as catalog:
            recorded = list(catalog.graph().tasks())
    assert len(recorded) == TASKS * len(TARGETS_MS)
    assert sum("sql" in job.known_by for job in recorded) == TASKS
    print(f"ms of CPU, the median of {TASKS} tasks (and the least)")
    print(f"{'':10}{'no provider':>16}{'provider adds':>16}{'with a catalog':>16}{'target':>8}")
    for kind, target in TARGETS_MS.items():
        stock, *others = ((statistics.median(each[kind]), min(each[kind])) for each in costs.values())
        cells = stock, *((median - stock[0], least - stock[1]) for median, least in others)
        print(f"{kind:10}{''.join(f'{median:9.0f} ({least:4.0f})' for median, least in cells)}{target:8}")


if __name__ == "__main__":
    main()
