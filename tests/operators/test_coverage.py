import pytest

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.compat import DAG, AirflowException
from airflow_lineage_provider.operators import LineageCoverageOperator
from tests.support.observed import seen

REPORT = """
from pathlib import Path

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.compat import DAG, find, task
from airflow_lineage_provider.operators import LineageCoverageOperator

BaseNotifier = find("airflow.sdk:BaseNotifier") or find("airflow.notifications.basenotifier:BaseNotifier")

class ToFile(BaseNotifier):
    template_fields = ("text",)

    def __init__(self, text):
        super().__init__()
        self.text = text

    def notify(self, context):
        Path(__file__).with_name("sent.txt").write_text(self.text)

with DAG("report", default_args={"owner": "ann"}):
    @task(outlets=[Dataset("postgres://None:5432", "a.b.c")])
    def wrong(): ...

    @task(outlets=[Dataset("s3://lake", "k")])
    def right(): ...

    notifiers = [ToFile("Lineage: {{ lineage.text }}")]
    report = LineageCoverageOperator(task_id="coverage", dags=Path(__file__).parent, notifiers=notifiers)
    [wrong(), right()] >> report
"""
CONTEXT = {"ti": None, "run_id": "manual"}


def test_in_real_airflow_a_notifier_gets_the_report(airflow, cli):
    location = str(airflow.home / "catalog.db")
    run = airflow.run("report", REPORT, AIRFLOW__LINEAGE_PROVIDER__CATALOG=location)
    assert run.states["coverage"] == "success", run.log
    assert run.xcoms["coverage"]["summary"].items() >= {"percent": 50.0, "new_findings": 1}.items()
    sent = (airflow.dags / "sent.txt").read_text()
    assert sent.startswith("Lineage: Coverage is 50% (1 of 2)")
    assert "- report.wrong (ann): placeholder" in sent
    with Catalog(location) as catalog:
        assert [(day.dag, day.covered) for day in catalog.coverage.days()] == [("report", 1)]
    backup, copy = airflow.home / "backup.json", airflow.home / "copy.db"
    backup.write_text(cli("catalog", "export", "--catalog", location).out)
    assert cli("catalog", "import", backup, "--catalog", copy).code == 0
    assert cli("catalog", "export", "--catalog", copy).json["coverage"][0]["covered"] == 1


class Down:
    def render_template_fields(self, context): ...

    def notify(self, context):
        raise ConnectionError


def test_a_finding_is_new_until_it_has_been_sent_once(tmp_path):
    location = str(tmp_path / "catalog.db")

    def report(**arguments):
        with DAG("report"):
            operator = LineageCoverageOperator(task_id="coverage", catalog=location, **arguments)
        return [each["name"] for each in operator.execute(CONTEXT)["new_findings"]]

    with Catalog(location, create=True) as catalog:
        catalog.observed.record([seen(1, writes="a", faults="a"), seen(1, task="idle")])
    with pytest.raises(ConnectionError):
        report(notifiers=[Down()])
    assert report() == ["shop.public.a"]
    assert report() == []
    # Its run was long before the last report, and was recorded after it.
    with Catalog(location) as catalog:
        catalog.observed.record([seen(2, writes="a b", faults="a b")])
    assert report() == ["shop.public.b"]
    with pytest.raises(AirflowException, match="Coverage is 50%, and must reach 80%"):
        report(fail_under=80)


TEAM = """
from airflow_lineage_provider.compat import DAG, task

with DAG({dag!r}):
    for name in {tasks!r}.split():
        task(task_id=name)(lambda: None)()
"""


@pytest.mark.slow
def test_a_report_takes_out_what_its_files_no_longer_have_unless_one_is_unread(tmp_path, cli):
    location = str(tmp_path / "catalog.db")

    def write(file, tasks):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(TEAM.format(dag=(tmp_path / file).stem, tasks=tasks))

    def report(task_id, folder):
        with DAG("report"):
            operator = LineageCoverageOperator(
                task_id=task_id, catalog=location, dags=folder and tmp_path / folder
            )
        result = operator.execute(CONTEXT)
        with Catalog(location) as catalog:
            assert sum(day.tasks for day in catalog.coverage.days()) == len(known())
        return result

    def known():
        return [
            f"{each['dag']}.{each['task']}"
            for each in cli("coverage", "--catalog", location, "--format=json").json["tasks"]
        ]

    with Catalog(location, create=True) as catalog:
        catalog.observed.record(
            [seen(1, writes="a", faults="a", task="old"), seen(1, writes="b", dag="stock")]
        )
    for file, tasks in {
        "a/orders.py": "new",
        "a/stock.py": "load",
        "a/mail.py": "send",
        "b/crm.py": "sync",
    }.items():
        write(file, tasks)
    first = report("one", "a")
    assert first["new_findings"] == []
    report("two", "b")
    report("all", None)
    everything = ["crm.sync", "mail.send", "orders.new", "stock.load"]
    assert known() == everything

    (tmp_path / "a/orders.py").write_text("import airflow  # a DAG\n1 / 0")
    broken = report("one", "a")
    assert (broken["summary"]["percent"], len(broken["problems"])) == (first["summary"]["percent"], 1)
    (tmp_path / "a/stock.py").unlink()
    report("one", "a")
    assert known() == everything
    write("a/orders.py", "new")
    report("one", "a")
    assert known() == everything[:-1]
    report("one", "b")
    with Catalog(location) as catalog:
        assert catalog.gone.tasks({}) == {("orders", "old"), ("stock", "load")}
