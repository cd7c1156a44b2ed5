"""From a first report, through a baseline and `fix`, to a gate that fails on one new mistake."""

import os
import shlex
import subprocess
import sys

import pytest
import yaml

from airflow_lineage_provider.cli.main import build_parser
from tests.support.services import ROOT
from tests.team.test_diff import git, replace

CHECK = ("check", "--dags", "dags", "--catalog", "warehouse.yaml")
GATE = (*CHECK, "--baseline", "known.jsonl")


@pytest.mark.slow
def test_adopting_the_gate(cli, legacy):
    assert cli(*CHECK).code == 1
    assert cli(*CHECK, "--write-baseline", "known.jsonl").code == 0
    written = (legacy / "known.jsonl").read_text().splitlines()
    assert written == sorted(written)

    replace(legacy / "dags/partners.py", "with DAG", "# Two more lines.\n\nwith DAG")
    (legacy / "dags/partners.py").rename(legacy / "dags/common/partners.py")
    assert cli(*GATE).code == 0

    cli("fix", "dags")
    mended = cli(*GATE, "--format=json")
    assert mended.code == 0
    assert {each["where"] for each in mended.json["baseline"]["mended"]} == {
        "churn.score",
        "features.build",
        "land_orders.copy",
        "revenue.build",  # Its table is no longer spelt in two ways.
    }
    assert "Write the baseline again" in cli(*GATE).out

    # The baseline excuses this very dataset, but only for another task.
    replace(legacy / "dags/land_customers.py", "raw.customers", "raw.refund")
    failed = cli(*GATE, "--format=github")
    assert failed.code == 1
    (annotation,) = [line for line in failed.out.splitlines() if line.startswith("::")]
    assert "dags/land_customers.py" in annotation


def test_a_baseline_that_is_missing_or_badly_merged(cli, legacy):
    assert "--write-baseline" in cli(*GATE).err
    cli(*CHECK, "--write-baseline", "known.jsonl")
    lines = (legacy / "known.jsonl").read_text().splitlines()
    (legacy / "known.jsonl").write_text("\r\n".join(["", *lines[::-1], lines[0]]), encoding="utf-8-sig")
    assert cli(*GATE).code == 0
    (legacy / "known.jsonl").write_text("\n".join([lines[0], "<<<<<<< HEAD", *lines]))
    assert "known.jsonl:2 is not an entry" in cli(*GATE).err


@pytest.mark.slow
def test_a_baseline_replaces_only_a_baseline(cli, legacy):
    for name in ("warehouse.yaml", "dags/churn.py"):
        before = (legacy / name).read_text()
        refused = cli(*CHECK, "--write-baseline", name)
        assert (refused.code, "is not a baseline" in refused.err) == (2, True)
        assert (legacy / name).read_text() == before
    cli(*CHECK, "--write-baseline", "known.jsonl")
    written = (legacy / "known.jsonl").read_text()
    (legacy / "known.jsonl").write_text(f"<<<<<<< HEAD\n{written}=======\n")
    cli(*CHECK, "--write-baseline", "known.jsonl")
    assert (legacy / "known.jsonl").read_text() == written


def test_a_known_broken_file_excuses_no_other_of_its_name(cli, dag, legacy):
    dag("1 / 0")
    cli("check", "--dags", "mine", "--write-baseline", "known.jsonl")
    gate = ("check", "--dags", legacy / "mine", "--baseline", "known.jsonl")
    assert cli(*gate).code == 0
    dag("1 / 0", "mine/finance")
    assert cli(*gate).code == 1


def test_a_baseline_says_what_it_holds_and_has_the_mode_once(cli, dag, legacy, monkeypatch):
    rule = '[[operator]]\ncallable = "load"\noutputs = [{ uri = "s3://lake/a" }]'
    (legacy / "airflow-lineage.toml").write_text(rule)
    folder = dag("def load(): ...\nfor name in 'abc': task(task_id=name)(load)()")
    dag("1 / 0", name="broken")
    assert "known of d.a, and of 2 more" in cli("check", "--dags", folder).out
    written = cli("check", "--dags", folder, "--write-baseline", "known.jsonl")
    assert "known.jsonl: 1 dag-import-failed, 1 sql-table-missing." in written.out + written.err
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__SEVERITIES", '{"sql-table-missing": "error"}')
    failed = cli("check", "--dags", folder, "--baseline", "known.jsonl")
    assert (failed.code, failed.out.count("that @task uses")) == (1, 3)


def test_an_empty_baseline(cli, dag):
    clean = ("check", "--dags", dag('Task(task_id="a", outlets=[table("raw.orders")])'))
    assert cli(*clean, "--write-baseline", "known.jsonl").code == 0
    assert cli(*clean, "--baseline", "known.jsonl").code == 0


@pytest.mark.parametrize(
    ("params", "code"),
    [
        ({"no_asset": "it is made on Monday"}, 0),
        ({"no_asset": ""}, 1),
        (["no_asset"], 1),
        ({"format": "x"}, 1),
    ],
)
def test_one_finding_of_one_task_is_silenced_with_a_reason(cli, dag, params, code):
    tasks = f'Task(task_id="a", inlets=[table("raw.nope")], params={{"lineage_ignore": {params}}})'
    check = ("--dags", dag(tasks), "--catalog", "warehouse.yaml")
    assert cli("check", *check).code == cli("coverage", *check, "--fail-under", "100").code == code
    dag(f'{tasks}; Task(task_id="b", inlets=[table("raw.nope")])')
    assert cli("check", *check).code == 1


def test_a_link_reason_can_be_ignored_or_made_a_warning(cli, dag, monkeypatch):
    check = (
        "check",
        "--dags",
        dag('Task(task_id="a", inlets=[table("raw.nope")])'),
        *CHECK[3:],
        "--format=json",
    )
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__SEVERITIES", '{"no_asset": "warning"}')
    result = cli(*check)
    assert (result.code, result.json["datasets"][0]["link"]["severity"]) == (0, "warning")
    monkeypatch.setenv("AIRFLOW__LINEAGE_PROVIDER__IGNORE", "no_asset")
    assert cli(*check).json["datasets"][0]["link"]["severity"] is None


def test_the_gate_passes_nothing_that_cannot_link(cli, dag):
    folder = dag("""
        Sql(task_id="sql", conn_id="warehouse", sql="INSERT INTO mart.nope SELECT x FROM raw.nothing")
        Task(
            task_id="declared",
            inlets=[
                Dataset("postgresql://db.example.com:5432", "shop.mart.revenue"),
                Dataset("postgres://db.exmple.com:5432", "shop.mart.revenue"),
                Dataset("postgres://db.example.com:5433", "shop.mart.revenue"),
                datasets.s3(bucket="lake", key="features/customers"),
            ],
            outlets=["s3://lake/exports/contacts.csv", datasets.from_connection("warehouse", "mart.refundz")],
        )
    """)
    result = cli("check", "--dags", folder, *CHECK[3:], "--format=json")
    links = {each["name"]: each["link"]["status"] for each in result.json["datasets"]}
    assert result.code == 1
    assert links.pop("features/customers") == "linked"
    assert result.json["summary"]["unlinked"] == 7


@pytest.mark.parametrize(
    ("namespace", "status"),
    [
        ("postgres://db.exampel.com:5432", "unlinked"),
        ("postgres://db.example.com", "unlinked"),
        ("mysql://db.example.com:5432", "unlinked"),
        ("postgres://db2.example.com:5432", "out_of_scope"),
        ("postgres://crm.example.com:5432", "out_of_scope"),
        ("mysql://db.example.com:3306", "out_of_scope"),
    ],
)
def test_a_slip_is_told_from_another_server(cli, legacy, namespace, status):
    (legacy / "one.json").write_text(f'{{"namespace": "{namespace}", "name": "shop.mart.revenue"}}')
    (checked,) = cli("check", "one.json", *CHECK[3:], "--format=json").json["datasets"]
    assert checked["link"]["status"] == status


@pytest.mark.newest
@pytest.mark.slow
def test_the_workflow_and_the_hooks_run(cli, legacy):
    for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text()):
        arguments = [*shlex.split(hook["entry"])[1:], *hook.get("args", ["dags/churn.py"])]
        assert build_parser().parse_args(arguments).run
    cli("fix", "dags")
    cli("init")
    cli(*CHECK[:3], "--write-baseline", "lineage-baseline.jsonl")
    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "--message", "first")
    (legacy / "dags/land_customers.py").unlink()

    steps = yaml.safe_load((ROOT / "docs/lineage-workflow.yml").read_text())["jobs"]["lineage"]["steps"]
    env = os.environ | {
        "BASE": "HEAD",
        "DAGS": "dags",
        "AIRFLOW_CONN_WAREHOUSE": "postgres://db.example.com/shop",
        "PATH": f"{sys.prefix}/bin{os.pathsep}{os.environ['PATH']}",
    }
    ours = [step["run"] for step in steps if step.get("run", "").startswith("airflow-lineage")]
    assert [subprocess.run(each, shell=True, env=env).returncode for each in ours] == [0, 0, 1]
    assert "revenue.build" in (legacy / "lineage.md").read_text()
