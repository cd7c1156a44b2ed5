"""Which changes the gate calls unknown: each that may hide something, and no other."""

from pathlib import Path

import pytest

from tests.team.test_diff import CATALOG, git, replace
from tests.team.test_trust import sql

RULES = """
[[operator]]
callable = "ruled"
outputs = [{{ uri = "s3://lake/ruled" }}]
[[operator]]
callable = "reruled"
outputs = [{{ uri = "s3://lake/{0}" }}]
[[operator]]
class = "Own"
outputs = [{{ uri = "s3://lake/own" }}]
"""
CLAIMED = """
from airflow_lineage_provider.compat import find
Bash = find("airflow.providers.standard.operators.bash:BashOperator", "airflow.operators.bash:BashOperator")
out = [table("raw.orders")]
def ruled(x=0): return {0}
def reruled(): return {0}
task(ruled)(), task(reruled)(), task(task_id="mapped")(ruled).expand(x=[1]), task(task_id="name{0}")(ruled)()
Own(task_id="own")
task(task_id="declared", outlets=out)(lambda: {0})()
Bash(task_id="command", bash_command="load {0}; aws s3 cp s3://lake/a s3://lake/b", outlets=out)
task(task_id="redeclared", outlets=[table("raw.t{0}")])(lambda: {0})()
task(task_id="exempt", params={{"lineage_exempt": "it sends mail"}})(lambda: {0})()
Task(task_id="settings", outlets=out, retries={0}, params={{"lineage_ignore": {{"no_asset": "{0}"}}}})
Sql(task_id="sql", conn_id="warehouse", sql="DELETE FROM raw.orders WHERE id = {0}", outlets=out)
def same():
    def ruled(size): return size
    task(task_id="argument")(ruled)({0})
same()
"""
VOLATILE = """
import datetime, random, tempfile, time, uuid
from pathlib import Path
now = datetime.datetime.now()
values = [
    Path.cwd(), Path.cwd().name, Path(__file__).parent, f"cd {Path.cwd()} && ls", __name__, "/tmp/out.csv",
    now.isoformat(), now.strftime("t_%Y%m%d_%H%M%S"), str(now - datetime.timedelta(9)),
    time.time(), time.time_ns(), f"run-{uuid.uuid4()}", f"stage{uuid.uuid4().hex[:8]}",
    random.random(), str(object()), tempfile.mktemp(),
]
for number, value in enumerate(values):
    def helper(default=value): return default
    task(task_id=f"default{number}")(lambda: helper())()
    task(task_id=f"argument{number}")(lambda given: given)(value)
"""


def commit():
    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "--message", "first")


def subjects(result):
    return {note.split()[0].removeprefix("d.") for note in result.json["unknown"]}


def write(files):
    for path, text in files.items():
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).write_text(text)


def test_code_that_changes_behind_a_rule_or_a_declaration(cli, dag):
    for version in (1, 2):
        write({f"v{version}/airflow-lineage.toml": "\n" * version + RULES.format(version)})
        file = Path(dag(CLAIMED.format(version), f"v{version}/dags"), "d.py")
        own = f"def helper(): return {version}\nclass Own(Task):\n    def execute(self, context): helper()\n"
        replace(file, "with DAG", f"{own}with DAG")
    result = cli("diff", "v1/dags", "v2/dags", *CATALOG, "--fail-on=unknown", "--format=json")
    assert subjects(result) == {"ruled", "mapped", "name2", "own", "declared", "command"}
    assert (result.code, result.json["breaking"]) == (1, [])


def test_what_differs_between_two_readings_is_no_change(cli, dag):
    written = 'task(task_id="{}")(lambda given: given)("{}")\n'.format
    literals = {"id": "3f2b8c1e-9d4a-4c6b-8e7f-0a1b2c3d4e5{}", "day": "t_2020010{}", "path": "/tmp/{}"}
    tasks = VOLATILE + "".join(written(*each) for each in literals.items())
    dag(tasks.replace("{}", "1"))
    commit()
    dag(tasks.replace("{}", "2"))
    assert subjects(cli("diff", "mine", "--base=HEAD", "--format=json")) == set(literals)


def test_a_changed_sql_file_that_no_task_was_seen_to_use(cli, dag):
    dag(f"""
        import pathlib
        here = pathlib.Path(__file__).parent
        {sql("template", "template.sql").strip()}
        Sql(task_id="read", conn_id="warehouse", sql=(here / "read.sql").read_text())
        task(task_id="late")(lambda: open("named.sql"))()
    """)
    quiet = ["template", "read", "ddl/f", "dbt/models/m", "archive/a"]
    files = [f"mine/{name}.sql" for name in (*quiet, "late", "archive/named")]
    write(dict.fromkeys(files, "DELETE FROM raw.orders WHERE id = 1"))
    write({"mine/gone.sql": "1", "mine/moved.sql": "2", "mine/layout.sql": "SELECT 3"})
    write({"mine/dbt/dbt_project.yml": "name: a", "mine/.airflowignore": "archive/", ".gitignore": "built"})
    write({"airflow-lineage.toml": 'definitions = "mine/ddl"'})
    commit()
    write(dict.fromkeys(files, "DELETE FROM raw.orders WHERE id = 2"))
    write({"mine/new.SQL": "4", "mine/built/b.sql": "5", "mine/layout.sql": "SELECT\n  3\n"})
    git("mv", "mine/moved.sql", "mine/there.sql")
    git("rm", "--quiet", "mine/gone.sql")
    unknown = cli("diff", "mine", "--base=HEAD", *CATALOG, "--format=json").json["unknown"]
    assert [note.partition(",")[0] for note in unknown if "The models of" not in note] == [
        "archive/named.sql changed",
        "gone.sql is gone",
        "late.sql changed",
        "new.SQL is new",
    ]


def load(source, columns="a int"):
    return f"CREATE TABLE raw.t ({columns}); COPY raw.t FROM '{source}' CSV"


@pytest.mark.parametrize(
    "source", ["{{ ti.xcom_pull(1) }}/t.csv", "{{ var.value.home }}/t.csv", "/data/t.csv"]
)
def test_the_unknown_file_of_a_load_hides_nothing_that_it_writes(cli, dag, source):
    reader = sql("r", "INSERT INTO mart.u (a) SELECT a FROM raw.t")
    before = dag(sql("w", load(source)) + reader, "before")
    after = dag(
        sql("w", load(source, "b int")) + sql("new", f"COPY raw.orders FROM '{source}'") + reader, "after"
    )
    found = cli("diff", before, after, *CATALOG, "--format=json").json
    assert ([each["column"] for each in found["breaking"]], found["unknown"]) == (["a"], [])
    for direction, unseen in (("downstream", 0), ("upstream", 1)):
        found = cli(
            "impact", "raw.t", "--dags", after, "--direction", direction, *CATALOG, "--format=json"
        ).json
        assert (found["unseen_tasks"], bool(found["warnings"])) == (unseen, unseen)


def test_an_unknown_file_may_be_one_that_is_known(cli, dag):
    export = sql("export", "COPY raw.orders TO '/data/{}.csv'")
    before = dag(sql("w", load("s3://lake/t.csv")) + export.format(1), "before")
    declared = sql("declared", load("/t")).replace("sql=", "inlets=[Dataset('s3://lake', 't')], sql=")
    after = dag(sql("w", load("{{ run_id }}")) + export.format(2) + declared, "after")
    assert subjects(cli("diff", before, after, *CATALOG, "--format=json")) == {"w", "export"}
    warnings = cli("impact", "s3://lake/t", "--dags", after, *CATALOG, "--format=json").json["warnings"]
    assert {each.split()[3] for each in warnings[1:]} == {"d.w", "d.export"}
