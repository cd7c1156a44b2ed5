"""Every Monday, report the team's coverage and the findings that are new since the last report."""

from pathlib import Path

import pendulum

from airflow_lineage_provider.compat import DAG
from airflow_lineage_provider.operators import LineageCoverageOperator

with DAG(
    "lineage_coverage_report",
    schedule="0 7 * * 1",
    start_date=pendulum.datetime(2025, 1, 1, tz="UTC"),
    catchup=False,
    doc_md=__doc__,
):
    # To post it, add notifiers=[SlackNotifier(channel="data", text="{{ lineage.text }}")].
    LineageCoverageOperator(task_id="report", dags=Path(__file__).parent)
