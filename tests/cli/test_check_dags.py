import textwrap

import pytest

from tests.linking.examples import JDBC, write_catalog

ORDERS = f"""\
from airflow_lineage_provider.compat import DAG, BaseOperator
from openlineage.client.event_v2 import Dataset
from airflow_lineage_provider import datasets

print("noise")
with DAG("orders", params={{"lineage_mode": "repair"}}):
    BaseOperator(
        task_id="load",
        inlets=[Dataset("s3://lake", "raw/orders"), Dataset("s3://lake", "daily/{{{{ ds }}}}")],
        outlets=[Dataset("{JDBC}", "prod.public.orders"), datasets.from_connection("dw", "public.x")],
    )
"""
REPORTS = """\
from airflow_lineage_provider.compat import DAG, BaseOperator
from openlineage.client.event_v2 import Dataset

with DAG("reports"):
    BaseOperator(task_id="read", inlets=[Dataset("s3a://lake", "raw/orders")], outlets=[42])
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dags").mkdir()
    (tmp_path / "empty").mkdir()
    broken = "# an Airflow DAG\nraise RuntimeError('postgres://etl:hunter2@db is down')"
    for name, text in {"orders": ORDERS, "reports": REPORTS, "broken": broken}.items():
        (tmp_path / "dags" / f"{name}.py").write_text(textwrap.dedent(text))


def test_each_finding_has_its_file_dag_and_task(cli, tmp_path):
    result = cli("check", "--dags", "dags", "--catalog", write_catalog(tmp_path / "c.db"), "--format", "json")
    raw, daily, jdbc, placeholder, alias, junk = result.json["datasets"]
    assert result.code == 1
    assert jdbc["where"] == ["dags/orders.py:10 orders.load outlets[0]"]
    assert jdbc["places"] == [
        {"file": "dags/orders.py", "line": 10, "dag": "orders", "task": "load", "position": "outlets[0]"}
    ]
    assert (jdbc["findings"][0]["severity"], jdbc["link"]["after_repair"]["status"]) == ("error", "linked")
    for pending in (daily, placeholder):
        assert (pending["findings"], pending["repaired"], pending["link"]["status"]) == (
            [],
            None,
            "out_of_scope",
        )
    for spelling in (raw, alias):
        assert "split-identity" in [finding["code"] for finding in spelling["findings"]]
    assert junk["findings"][0]["code"] == "not-a-dataset"
    assert [(job["dag"], job["task"], job["inputs"]) for job in result.json["jobs"]] == [
        ("orders", "load", [0, 1]),
        ("reports", "read", [4]),
    ]


def test_a_file_that_fails_to_import_fails_the_check(cli):
    result = cli("check", "--dags", "dags/broken.py", "--format", "json")
    (problem,) = result.json["problems"]
    assert (result.code, problem["code"], problem["where"]) == (1, "dag-import-failed", "dags/broken.py:2")
    assert "hunter2" not in result.out + result.err


def test_github_annotates_the_line(cli):
    out = cli("check", "--dags", "dags", "--format", "github").out
    assert (
        "::error file=dags/orders.py,line=10,title=redshift-jdbc-namespace::orders.load outlets[0]: " in out
    )
    assert "::error file=dags/broken.py,line=2,title=dag-import-failed::" in out


def test_a_folder_without_dags_is_not_passed_in_silence(cli):
    assert "no DAG was found" in cli("check", "--dags", "empty").out
    assert cli("check", "--dags", "typo").code == 2


def test_what_is_not_a_dataset_gets_a_builder_call(cli, tmp_path):
    (tmp_path / "odd.py").write_text(
        textwrap.dedent("""
        from airflow_lineage_provider.compat import DAG, Asset, BaseOperator
        from openlineage.client.event_v2 import Dataset

        with DAG("odd"):
            beside = [Asset("file:///data/x"), Dataset("file", "/data/x")]
            unserialisable = Dataset("s3a://lake", "y", facets={"own": {"at": object()}})
            BaseOperator(task_id="t", outlets=[*beside, "s3://lake/raw", unserialisable])
        """)
    )
    paired, uri, odd = cli("check", "--dags", "odd.py", "--format", "json").json["datasets"]
    assert (paired["findings"], paired["occurrences"]) == ([], 2)
    assert uri["builder_call"] == 'datasets.s3(bucket="lake", key="raw")'
    assert odd["repaired"]["namespace"] == "s3://lake"
