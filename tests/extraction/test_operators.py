"""Rules, providers' operators, shell commands and exemptions: in the files, and in a task's own events."""

import tomllib

import pytest

from airflow_lineage_provider import api
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.project_file import read_project_file
from tests.support.postgres import sql

RULES = """
[[operator]]
class = "TableToLake"
inputs = [{ conn_id = "{{ postgres_conn_id }}", table = "{{ source }}" }]
outputs = [{ uri = "s3://lake/{{ key }}" }]

[[operator]]
class = "Query"
sql = { conn_id = "shop", text = "{{ query }}" }

[[operator]]
class = "Grant"
exempt = "it only grants rights"

[[operator]]
callable = "load_table"
outputs = [{ conn_id = "shop", table = "{{ layer }}.{{ table }}" }]

[[operator]]
class = "Misspelt"
outputs = [{ uri = "s3://lake/{{ kye }}" }]

[[operator]]
class = "Checks"
sql = { conn_id = "shop", text = "{{ checks | map(attribute='sql') | list }}" }

[[operator]]
class = "Export"
outputs = [{ uri = "gs://{{ env_vars.BUCKET }}/{{ env_vars.KEY }}" }]

[[operator]]
callable = "start"
exempt = "the rule with the module comes first"

[[operator]]
callable = "d.start"
command = "{{ words }}"

[[operator]]
callable = "publish"
command = ["aws s3 rm s3://lake/{{ keys }}", "psql -h db shop -c '{{ sql }}'"]
"""
HEAD = """
from airflow.operators.bash import BashOperator as Bash
from airflow.providers.amazon.aws.operators.s3 import S3CopyObjectOperator as Copy
from airflow.providers.amazon.aws.transfers.sql_to_s3 import SqlToS3Operator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.openlineage.extractors import OperatorLineage
from openlineage.client.event_v2 import Dataset
from airflow_lineage_provider.compat import DAG, BaseHook, BaseOperator, task
try:
    from airflow.providers.common.sql.operators.generic_transfer import GenericTransfer
except ImportError:
    from airflow.operators.generic_transfer import GenericTransfer

class Idle(BaseOperator):
    def execute(self, context): ...

class TableToLake(Idle):
    template_fields = ("key",)
    def __init__(self, source, key, postgres_conn_id="shop", **kwargs):
        super().__init__(**kwargs)
        self.source, self.key, self.postgres_conn_id = source, key, postgres_conn_id

class Query(Idle):
    def __init__(self, query, **kwargs):
        super().__init__(**kwargs)
        self.query = query

class OwnSql(Idle):
    template_fields = ("sql",)
    def __init__(self, sql, db_conn_id="shop", **kwargs):
        super().__init__(**kwargs)
        self.sql, self.db_conn_id = sql, db_conn_id

class Checks(Idle):
    def __init__(self, checks, **kwargs):
        super().__init__(**kwargs)
        self.checks = checks

Check = __import__("dataclasses").make_dataclass("Check", ["sql"])
class Grant(Idle): ...
class Misspelt(Idle): ...
class Child(TableToLake): ...
class OwnCopy(Copy):
    def execute(self, context): ...

class OwnQuery(SQLExecuteQueryOperator):
    def execute(self, context): ...

class Tells(Idle):
    def get_openlineage_facets_on_start(self):
        return OperatorLineage(outputs=[Dataset("s3://lake", "told")])

class Asks(Idle):
    def get_openlineage_facets_on_start(self):
        try:
            bucket = BaseHook.get_connection("lake").host
        except Exception:
            bucket = "fallback"
        return OperatorLineage(outputs=[Dataset(f"s3://{bucket}", "told")])

def load_table(table, layer="mart"): ...
def start(words): ...
def publish(keys, sql): ...
FILL = "INSERT INTO mart.totals (n) SELECT id FROM raw.orders"
"""
IMPORTS = """
from airflow.operators.latest_only import LatestOnlyOperator
from airflow.operators.python import BranchPythonOperator, ShortCircuitOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator as Pod
from airflow.providers.google.cloud.operators.bigquery import BigQueryInsertJobOperator as Job
from airflow.providers.google.cloud.operators.kubernetes_engine import GKEDeleteClusterOperator
from airflow.providers.google.cloud.transfers.gcs_to_gcs import GCSToGCSOperator
from airflow.providers.google.cloud.operators.cloud_sql import CloudSQLExportInstanceOperator
from airflow.providers.google.suite.transfers.sql_to_sheets import SQLToGoogleSheetsOperator
from airflow.providers.slack.operators.slack import SlackAPIPostOperator
from airflow_lineage_provider.operators.spark import LineageSparkSubmitOperator
from their_library import S3ToRedshiftOperator as NotAmazons
class Export(Pod): ...
"""
ORDERS, TOTALS = (f"postgres://db:5432/shop.{name}" for name in ("raw.orders", "mart.totals"))
COPY = "task_id=ID, source_bucket_key='s3://lake/a', dest_bucket_name='lake'"
MADE = "task(task_id=ID + '_source')(lambda: 1)()"
IF = "{% if ds > '2025' %}"
EITHER = f"DELETE FROM {IF}raw.orders{{% else %}}mart.totals{{% endif %}}"
FILTERED = "INSERT INTO mart.totals (n) SELECT id FROM raw.orders " + IF + "WHERE a = '{{ ds }}'{% endif %}"


def bash(command):
    return f"Bash(task_id=ID, bash_command={command!r})"


# Each has its inputs, its outputs, and its gaps less those of a stand-in.
CASES = {
    "rule": (
        "Child(task_id=ID, source='raw.orders', key='{{ params.day }}/o')",
        [ORDERS],
        ["s3://lake/mon/o"],
        [],
    ),
    "rule_list": (
        "TableToLake(task_id=ID, source=['raw.orders', 'mart.totals'], key=None)",
        [TOTALS, ORDERS],
        [],
        [],
    ),
    "rule_of_none": ("TableToLake(task_id=ID, source=None, key=None)", [], [], ["unknown-operator"]),
    "rule_mapped": (
        "TableToLake.partial(task_id=ID, source='raw.orders').expand(key=['a', 'b'])",
        [ORDERS],
        ["s3://lake/a", "s3://lake/b"],
        [],
    ),
    "rule_from_task": (
        f"TableToLake(task_id=ID, source='raw.orders', key={MADE})",
        [ORDERS],
        [],
        ["run-only"],
    ),
    "rule_sql": ("Query(task_id=ID, query=FILL)", [ORDERS], [TOTALS], []),
    "rule_sql_branch": (f"Query(task_id=ID, query={EITHER!r})", [], [TOTALS, ORDERS], ["run-only"]),
    "rule_sql_same_tables": (f"Query(task_id=ID, query={FILTERED!r})", [ORDERS], [TOTALS], []),
    "rule_dataclasses": (
        "Checks(task_id=ID, checks=[Check('SELECT 1 FROM raw.orders'), Check('SELECT 1 FROM mart.totals')])",
        [TOTALS, ORDERS],
        [],
        [],
    ),
    "rule_pod": (
        "Export(task_id=ID, image='i', env_vars={'BUCKET': 'lake', 'KEY': 'a.csv'})",
        [],
        ["gs://lake/a.csv"],
        [],
    ),
    "rule_callable": ("task(task_id=ID)(load_table)('totals')", [], [TOTALS], []),
    "rule_callable_mapped": (
        "task(task_id=ID)(load_table).partial(layer='raw').expand(table=['orders'])",
        [],
        [ORDERS],
        [],
    ),
    "rule_command_words": (
        "task(task_id=ID)(start)(['docker', 'exec', 'c', 'psql', '-h', 'db', 'shop', '-c', FILL])",
        [ORDERS],
        [TOTALS],
        [],
    ),
    "rule_command_text": (
        "task(task_id=ID)(start)('aws s3 rm s3://lake/{{ params.day }}; ./more')",
        [],
        ["s3://lake/mon"],
        ["unknown-command"],
    ),
    "rule_commands": (
        "task(task_id=ID)(publish)(['a', 'b c'], ['DELETE FROM', 'raw.orders'])",
        [],
        [ORDERS, "s3://lake/a", "s3://lake/b c"],
        [],
    ),
    "rule_command_from_task": (f"task(task_id=ID)(start)({MADE})", [], [], ["run-only"]),
    "rule_command_of_none": ("task(task_id=ID)(start)(None)", [], [], ["unknown-operator"]),
    "function": ("task(task_id=ID)(__import__('shlex').split)('a')", [], [], ["unknown-operator"]),
    "rule_misspelt": ("Misspelt(task_id=ID)", [], [], ["bad-rule"]),
    "own_sql": ("OwnSql(task_id=ID, sql=FILL)", [ORDERS], [TOTALS], []),
    "own_sql_of_no_table": ("OwnSql(task_id=ID, sql='SELECT 1')", [], [], ["own-code"]),
    "sql_subclass": ("OwnQuery(task_id=ID, conn_id='shop', sql=FILL)", [ORDERS], [TOTALS], ["own-code"]),
    "transfer_folds": (
        "GenericTransfer(task_id=ID, source_conn_id='shop', destination_conn_id='shop', "
        "sql='SELECT id FROM RAW.Orders', destination_table='MART.Totals')",
        [ORDERS],
        [TOTALS],
        [],
    ),
    "sheet": (
        "SQLToGoogleSheetsOperator(task_id=ID, sql_conn_id='shop', sql='SELECT id FROM raw.orders', "
        "spreadsheet_id='s')",
        [ORDERS],
        [],
        ["unknown-name"],
    ),
    "dump": (
        "CloudSQLExportInstanceOperator(task_id=ID, instance='i', "
        "body={'exportContext': {'uri': 'gs://one/a'}})",
        [],
        ["gs://one/a"],
        ["unknown-name"],
    ),
    "own_methods": ("Tells(task_id=ID)", [], ["s3://lake/told"], []),
    "own_methods_connect": ("Asks(task_id=ID)", [], [], ["unknown-operator"]),
    "transfer": (
        "GenericTransfer(task_id=ID, source_conn_id='shop', destination_conn_id='shop', "
        "sql='SELECT id FROM raw.orders', destination_table='mart.totals')",
        [ORDERS],
        [TOTALS],
        [],
    ),
    "export": (
        "SqlToS3Operator(task_id=ID, sql_conn_id='shop', query='SELECT id FROM raw.orders', "
        "s3_bucket='lake', s3_key='a?b')",
        [ORDERS],
        ["s3://lake/a?b"],
        [],
    ),
    "copy": (f"Copy({COPY}, dest_bucket_key='b')", ["s3://lake/a"], ["s3://lake/b"], []),
    "copy_subclass": (
        f"OwnCopy({COPY}, dest_bucket_key='b')",
        ["s3://lake/a"],
        ["s3://lake/b"],
        ["own-code"],
    ),
    "copy_mapped_by_task": (f"Copy.partial({COPY}).expand_kwargs({MADE})", ["s3://lake/a"], [], ["run-only"]),
    "extract": (
        "Job(task_id=ID, configuration={'extract': {'destinationUris': ['gs://out/t/*.json'], "
        "'sourceTable': {'projectId': 'acme-1', 'datasetId': 'm', 'tableId': 't'}}})",
        ["bigquery/acme-1.m.t"],
        ["gs://out/t"],
        [],
    ),
    "stand_in_mapped": (
        "GCSToGCSOperator.partial(task_id=ID, source_bucket='one', "
        "source_object='a.csv').expand(destination_bucket=['two'])",
        ["gs://one/a.csv"],
        ["gs://two/a.csv"],
        [],
    ),
    "same_name": ("NotAmazons(task_id=ID, s3_bucket='lake', s3_key='a', schema='s', table='t')", [], [], []),
    "psql": (
        "Bash(task_id=ID, bash_command=f'psql -h $H shop -c \"{FILL}\"', env={'H': '{{ conn.shop.host }}'})",
        [ORDERS],
        [TOTALS],
        [],
    ),
    "psql_branch": (bash(f'psql -h db shop -c "{EITHER}"'), [], [TOTALS, ORDERS], ["run-only"]),
    "psql_same_tables": (bash(f'psql -h db shop -c "{FILTERED}"'), [ORDERS], [TOTALS], []),
    "psql_on_a_variable": (
        bash(f'psql -h db shop -c "{FILTERED}"'.replace("ds >", "var.value.since >")),
        [ORDERS],
        [TOTALS],
        [],
    ),
    "psql_either_by_a_variable": (
        bash(f'psql -h db shop -c "{EITHER}"'.replace("ds >", "var.value.since >")),
        [],
        [],
        [],
    ),
    "command_branch": (
        bash("T=raw.orders; " + IF + 'psql -h db shop -c "DELETE FROM $T";{% endif %} echo a.sql'),
        [],
        [ORDERS],
        ["run-only"],
    ),
    "command_of_a_set_name": (
        bash("{% set params = dag_run.conf %}" + IF + "aws s3 rm s3://lake/{{ params.day }}{% endif %}"),
        [],
        [],
        ["run-only"],
    ),
    "psql_no_server": ("Bash(task_id=ID, bash_command=f'psql $URL -c \"{FILL}\"')", [], [], ["run-only"]),
    "psql_no_database": (
        "Bash(task_id=ID, bash_command=f'psql -h db -c \"{FILL}\"')",
        [],
        [],
        ["unknown-name"],
    ),
    "shell_part": (
        "Bash(task_id=ID, bash_command='./make {{ ds }} && aws s3 cp /tmp/a s3://lake/{{ params.day }}/')",
        ["file//tmp/a"],
        ["s3://lake/mon/a"],
        ["unknown-command"],
    ),
    "shell_declared": (
        "Bash(task_id=ID, bash_command='./make', outlets=[Dataset('s3://lake', 'a')])",
        [],
        ["s3://lake/a"],
        [],
    ),
    "pod": (
        "Pod(task_id=ID, cmds=['sh', '-c'], arguments=['gsutil cp gs://$B/a.csv /tmp/'], "
        "env_vars={'B': 'one'})",
        ["gs://one/a.csv"],
        [],
        [],
    ),
}
EXEMPT = {
    "latest": ("LatestOnlyOperator(task_id=ID)", True),
    "gate": ("ShortCircuitOperator(task_id=ID, python_callable=bool)", True),
    "branch": ("BranchPythonOperator(task_id=ID, python_callable=list)", True),
    "decorated_branch": ("task.branch(task_id=ID)(lambda: [])()", True),
    "trigger": ("TriggerDagRunOperator(task_id=ID, trigger_dag_id='other')", True),
    "slack": ("SlackAPIPostOperator(task_id=ID, text='done')", True),
    "cluster": ("GKEDeleteClusterOperator(task_id=ID, name='c', location='l')", True),
    "grant": ("Grant(task_id=ID)", True),
    "counted": ("Grant(task_id=ID, params={'lineage_exempt': False})", False),
    "writes": ("task.branch(task_id=ID, outlets=[Dataset('s3://lake', 'a')])(lambda: [])()", False),
    "spark": ("LineageSparkSubmitOperator(task_id=ID, application='a.py')", False),
}


def dag(cases, head=HEAD):
    lines = (f"    {source.replace('=ID', f'={name!r}')}\n" for name, (source, *_) in cases.items())
    return head + "with DAG('d', schedule=None, params={'day': 'mon'}):\n" + "".join(lines)


def names(datasets):
    return sorted(f"{each['namespace']}/{each['name']}" for each in datasets)


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    root = tmp_path_factory.mktemp("team")
    (root / "dags").mkdir()
    (root / "dags/d.py").write_text(dag(CASES | EXEMPT, HEAD + IMPORTS))
    (root / "airflow-lineage.toml").write_text(
        'env = { AIRFLOW_CONN_SHOP = "postgres://etl@db/shop" }' + RULES
    )
    return {each["task"]: each for each in api.coverage(root / "dags").json()["tasks"]}


@pytest.mark.parametrize("name", CASES)
def test_a_file_gives_a_task_its_datasets(tasks, name):
    found = tasks[name]
    codes = sorted({gap["code"] for gap in found["gaps"]} - {"stand-in"})
    assert (names(found["inputs"]), names(found["outputs"]), codes) == CASES[name][1:], found["gaps"]


def test_a_task_says_how_it_is_known_and_which_rule_is_wrong(tasks):
    known_by = [tasks[name]["known_by"] for name in ("rule", "own_sql", "copy", "psql")]
    assert known_by == [["rule"], ["sql"], ["operator"], ["command"]]
    assert "airflow-lineage.toml:19 uses `kye`" in tasks["rule_misspelt"]["gaps"][0]["message"]
    assert tasks["rule_of_none"]["reason"] == "its rule names no dataset for its arguments"


def test_the_next_step_for_own_code_is_a_rule_with_the_name_that_it_takes(tasks):
    assert [tasks[name]["callable"] for name in ("function", "rule_commands", "rule")] == [
        "shlex.split",
        "d.publish",
        None,
    ]
    for name, key in {
        "function": 'callable = "shlex.split"',
        "own_methods_connect": 'class = "Asks"',
        "copy_subclass": 'class = "OwnCopy"',
    }.items():
        rule, capture, *_ = tasks[name]["next_step"].split("; or ")
        assert (rule, "lineage_capture" in capture) == (
            f"write a rule with {key} in airflow-lineage.toml",
            True,
        )
    assert "write a rule" not in tasks["rule_command_of_none"]["next_step"]


def test_tasks_that_move_no_data_are_exempt(tasks):
    assert {name: tasks[name]["status"] == "exempt" for name in EXEMPT} == {
        name: is_exempt for name, (_, is_exempt) in EXEMPT.items()
    }


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('clas = "A"', "unknown key `clas`. Did you mean `class`"),
        ('exempt = "why"', "either `class` or `callable`"),
        ('class = "A"', "either a reason under `exempt`"),
        ('class = "A()"\nexempt = "why"', "as Python does"),
        ('class = "A"\ninputs = [{ table = "t" }]', "`table` with `conn_id`"),
        ('class = "A"\ninputs = [{ url = "t" }]', r"unknown field `url` - at `inputs\[0\]`"),
        ('class = "A"\ninputs = "t"', "at `inputs`"),
        ('class = "A"\nsql = { text = "t" }', "`conn_id` or `namespace`"),
        ('class = "A"\ninputs = [{ uri = "{{ a" }]', "faulty Jinja in `uri`"),
        ('class = "A"\ninputs = [{ uri = "{{ a | nope }}" }]', "faulty Jinja in `uri`"),
        ('class = "First"\nexempt = "why"', "as is the one in line 1"),
    ],
)
def test_a_wrong_rule_is_refused_with_its_line(tmp_path, rule, message):
    file = tmp_path / "airflow-lineage.toml"
    file.write_text(f'[[operator]]\nclass = "First"\nexempt = "why"\n\n[[operator]]\n{rule}\n')
    with pytest.raises(LineageError, match=rf"toml:5: this rule .*{message}"):
        read_project_file(file)


@pytest.mark.slow
def test_init_drafts_a_rule_that_works_once_it_is_uncommented(tmp_path):
    (tmp_path / "dags").mkdir()
    (tmp_path / "dags/d.py").write_text(dag({"q": ("Query(task_id=ID, query=FILL)",)}))
    api.init(tmp_path / "dags")
    file = tmp_path / "airflow-lineage.toml"
    assert "operator" not in tomllib.loads(file.read_text())
    file.write_text("[[operator]]" + file.read_text().partition("[[operator]]")[2].replace("\n# ", "\n"))
    (found,) = api.coverage(tmp_path / "dags").json()["tasks"]
    assert found["known_by"] == ["rule"]


@pytest.mark.slow
def test_under_repair_the_events_have_what_the_files_have(airflow, postgres_url):
    sql(postgres_url, "CREATE SCHEMA raw; CREATE SCHEMA mart; CREATE TABLE raw.orders (id int)")
    sql(postgres_url, "CREATE TABLE mart.totals (n int); INSERT INTO raw.orders VALUES (1)")
    (airflow.home / "airflow-lineage.toml").write_text(RULES)
    cases = {
        name: CASES[name]
        for name in ("rule", "rule_sql", "rule_callable", "rule_command_text", "own_sql", "transfer")
    }
    idle = "false && aws s3 cp s3://lake/{{ params.day }} s3://lake/b; true"
    cases |= {
        "shell": (f"Bash(task_id=ID, bash_command={idle!r})", ["s3://lake/mon"], ["s3://lake/b"]),
        "warned": (f"Bash(task_id=ID, bash_command={idle!r}, params={{'lineage_mode': 'warn'}})", [], []),
        "blocked": (
            "Child(task_id=ID, source='t', key='k', postgres_conn_id='no', params={'lineage_mode': 'block'})",
            [],
            ["s3://lake/k"],
        ),
        "export": (
            "type('Quiet', (SqlToS3Operator,), {'execute': lambda self, context: None})"
            + CASES["export"][0][15:],
            *CASES["export"][1:],
        ),
        "copy": CASES["copy_subclass"],
    }
    run = airflow.run(
        "d",
        dag(cases),
        AIRFLOW_CONN_SHOP=postgres_url.replace("postgresql://", "postgres://"),
        AIRFLOW__LINEAGE_PROVIDER__MODE="repair",
        AWS_EC2_METADATA_DISABLED="true",
        NO_GCE_CHECK="true",
        AWS_ACCESS_KEY_ID="dummy",
        AWS_SECRET_ACCESS_KEY="dummy",
        AWS_ENDPOINT_URL="http://127.0.0.1:9",
    )
    assert set(run.states.values()) == {"success"}, run.log
    assert "failed to" not in run.log
    here = "postgres://" + postgres_url.partition("@")[2]
    for name, (_, *sides) in cases.items():
        right = [[each.replace("postgres://db:5432/shop", here) for each in side] for side in sides[:2]]
        for event in (run.event(name, "START"), run.event(name, "COMPLETE")):
            assert [names(event["inputs"]), names(event["outputs"])] == right, name
