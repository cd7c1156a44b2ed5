"""The listener's CPU time for the COMPLETE event of a task whose body adds many Assets to an alias.

The task, its context and OpenLineage's extractor are Airflow 3's own. Only the listener's calls are timed.
"""

import logging
import os
import resource
import statistics
import tempfile
import time
from types import SimpleNamespace
from uuid import uuid4

from openlineage.client.event_v2 import Job, Run, RunEvent, RunState

MAX_RATIO = 12
MAX_MEGABYTES = 500
ASSETS = 1_200
ROUNDS = 3


def seconds(count: int, scheme: str) -> float:
    from airflow.providers.openlineage.extractors import ExtractorManager
    from airflow.sdk import DAG, Asset, AssetAlias, BaseOperator
    from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance
    from airflow.utils.state import TaskInstanceState

    from airflow_lineage_provider.listener.task_check import TaskCheck

    alias, folder = AssetAlias("parts"), uuid4().hex[:8]
    task = BaseOperator(task_id="task", dag=DAG("benchmark"), outlets=[alias])
    instance = RuntimeTaskInstance.model_construct(
        id=uuid4(), dag_id="benchmark", task_id="task", run_id="run", task=task.prepare_for_execution()
    )
    events = instance.get_template_context()["outlet_events"][alias]
    for number in range(count):
        events.add(Asset(scheme.format(f"x{folder}/part_{number}")))
    found = ExtractorManager().extract_metadata(
        SimpleNamespace(run_id="run"), instance.task, TaskInstanceState.SUCCESS, instance
    )
    start = time.process_time()
    check = TaskCheck(instance, sees_lineage=True)
    check.read_declared(has_succeeded=True)
    lineage = check.review_lineage(found)
    event = check.review_event(
        RunEvent(
            eventType=RunState.COMPLETE,
            eventTime="2025-03-01T00:00:00Z",
            run=Run(str(uuid4()), lineage.run_facets),
            job=Job("benchmark", "task"),
            outputs=lineage.outputs,
        )
    )
    spent = time.process_time() - start
    assert (len(event.outputs), check.is_checked) == (count, True)
    return spent


def main() -> None:
    with tempfile.TemporaryDirectory() as home, open(os.devnull, "w") as nowhere:  # noqa: PTH123
        os.environ["AIRFLOW_HOME"] = home
        # An event that is left unchecked would flatter the figure.
        os.environ["AIRFLOW__LINEAGE_PROVIDER__CHECK_TIMEOUT"] = "600"
        log = logging.getLogger("airflow_lineage_provider")
        log.addHandler(logging.StreamHandler(nowhere))
        log.propagate = False
        for kind, scheme in (("clean", "s3://lake/{}"), ("faulty", "s3://lake/dt=2025-03-01/{}/*.csv")):
            # Ten small tasks against one large, so that both meet as many garbage collections.
            rounds = [
                (statistics.mean(seconds(ASSETS, scheme) for _ in range(10)), seconds(10 * ASSETS, scheme))
                for _ in range(ROUNDS)
            ]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            print(
                f"{ASSETS:,} and {10 * ASSETS:,} {kind} Assets: {small:.2f} and {large:.2f} s of CPU, "
                f"{large / small:.1f} times (target {MAX_RATIO})"
            )
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"peak memory, with Airflow: {megabytes:.0f} MB (target {MAX_MEGABYTES})")


if __name__ == "__main__":
    main()
