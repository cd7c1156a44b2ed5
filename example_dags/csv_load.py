"""Every night, load the lineage that no tool can extract. Each team has a file and an instance of its own."""

from pathlib import Path

import pendulum

from airflow_lineage_provider.compat import DAG
from airflow_lineage_provider.operators import LineageCsvLoaderOperator

DATA = Path(__file__).parent / "data"

with DAG(
    "lineage_csv_load",
    schedule="@daily",
    start_date=pendulum.datetime(2025, 1, 1, tz="UTC"),
    catchup=False,
    doc_md=__doc__,
):
    LineageCsvLoaderOperator.partial(task_id="load", derive_columns=True, retries=2).expand_kwargs(
        [{"csv_path": str(DATA / f"{team}.csv"), "instance_id": team} for team in ("crm", "finance")]
    )
