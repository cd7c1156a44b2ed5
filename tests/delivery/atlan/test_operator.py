"""The loader's whole life in real Airflow, with its file in S3."""

import signal
import subprocess
import textwrap
from subprocess import PIPE, STDOUT

import boto3

from tests.delivery.atlan.tenant import CONNECTIONS, ETL, tally
from tests.delivery.atlan.test_lifecycle import AFTER, BEFORE, is_after
from tests.support.atlan import API_KEY
from tests.support.mappings import Loader, csv_text

DAG = f"""
    import os
    from airflow import DAG
    from airflow_lineage_provider.operators import LineageCsvLoaderOperator

    def load(name, key, catalog="catalog.db"):
        return LineageCsvLoaderOperator(
            task_id=name,
            bucket="mappings",
            key=f"lineage/{{key}}.csv",
            region="eu-west-1",
            instance_id="etl",
            atlan_conn_id="atlan",
            connection="{ETL}",
            adopt=catalog == "new.db",
            catalog=os.path.join(os.path.dirname(__file__), catalog),
        )

    with DAG("killed"):
        load("create", "before") >> load("update", "after") >> load("killed", "before")

    with DAG("retried"):
        load("restore", "before") >> load("unchanged", "before") >> load("lost", "after", "new.db")
"""


def test_create_update_archive_kill_restore_and_a_lost_catalog(airflow, aws, atlan, cli, tmp_path):
    s3 = boto3.client("s3", region_name="eu-west-1")
    s3.create_bucket(Bucket="mappings", CreateBucketConfiguration={"LocationConstraint": "eu-west-1"})
    for name, rows in (("before", BEFORE), ("after", AFTER)):
        s3.put_object(Bucket="mappings", Key=f"lineage/{name}.csv", Body=csv_text(rows))
    for name in ("catalog.db", "new.db"):
        Loader(cli, tmp_path, str(airflow.dags / name)).connections(*CONNECTIONS)
    (airflow.dags / "retried.py").write_text(textwrap.dedent(DAG))

    def kill_at_the_first_restored_table(request):
        sent = request.body.get("entities", ())
        if any(each["typeName"] == "Table" and "businessAttributes" not in each for each in sent):
            running.kill()

    atlan.after = kill_at_the_first_restored_table
    command = airflow.command("dags", "test", "killed")
    with subprocess.Popen(
        command, env=airflow.environment(), stdout=PIPE, stderr=STDOUT, text=True
    ) as running:
        log = running.communicate()[0]
    assert running.returncode == -signal.SIGKILL, log
    assert "in Atlan   4 created, 2 updated, 0 restored, 12 archived" in log
    assert ("C" in atlan.names("Table"), atlan.lineage()) == (True, ["A>B", "B>E", "E>F"])

    atlan.heal()
    run = airflow.run("retried", DAG)
    assert set(run.states.values()) == {"success"}, run.log
    assert [tally(run.xcoms[task]) for task in ("restore", "unchanged", "lost")] == [
        {"updated": 2, "restored": 6, "archived": 4},
        {},
        {"updated": 2, "restored": 4, "archived": 12},
    ]
    assert is_after(atlan)
    assert API_KEY not in f"{run.log}{run.xcoms}{run.events}"
