"""`airflow-lineage.toml`, the Variables and connections that it names, and `init`."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from airflow_lineage_provider.compat.tasks import connection_from
from airflow_lineage_provider.connections.databases import database_of
from tests.team.test_diff import git

SNOWFLAKE = {
    "conn_type": "snowflake",
    "schema": "public",
    "extra": {"account": "acme-prod", "database": "shop"},
}


def test_the_root_the_plugins_and_the_dag_folder_are_on_the_path(repository):
    Path(".git").mkdir()
    for path in ("top.py", "plugins/plugged.py", "src/plugins/beside.py", "src/dags/near.py"):
        repository.write(path, f"NAME = {Path(path).stem!r}")
    tasks = 'Task(task_id="t", outlets=[s3("/".join(each.NAME for each in (top, plugged, beside, near)))])'
    repository.dag(tasks, "import top, plugged, beside, near", "src/dags/team/d.py")
    expected = {"t": (["s3://lake/top/plugged/beside/near"], [])}
    assert repository.outputs("src/dags") == repository.outputs("src/dags/team/d.py") == expected


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("v.json", '{"layer": "mart", "names": {"table": "totals"}}'),
        (
            "v.json",
            '{"layer": {"value": "mart", "description": "x"}, "names": "{\\"table\\": \\"totals\\"}"}',
        ),
        ("v.yaml", "\ufefflayer: mart\r\nnames:\r\n  table: totals\r\n"),
    ],
)
def test_variables_render_templates_and_shape_files(repository, monkeypatch, name, text):
    repository.write(name, text)
    repository.write("airflow-lineage.toml", f'variables = ["{name}"]')
    tasks = """
        Sql(task_id="sql", conn_id="db", sql="DELETE FROM {{ var.value.layer }}.{{ var.json.names.table }}")
        Task(task_id="both", outlets=[s3(Variable.get("layer") + "/{{ var.value.get('other', 'a') }}")])
    """
    repository.dag(tasks)
    assert repository.outputs() == {
        "sql": (["postgres://db:5432/shop.mart.totals"], []),
        "both": (["s3://lake/mart/a"], []),
    }
    monkeypatch.setenv("AIRFLOW_VAR_LAYER", "raw")
    assert repository.outputs()["both"] == (["s3://lake/raw/a"], [])


def test_connections_name_the_tables_and_choose_the_dialect(repository):
    exported = {
        "snow": SNOWFLAKE | {"extra": json.dumps(SNOWFLAKE["extra"]), "port": None, "description": None},
        "same": {"conn_type": "postgres", "host": "DB", "port": 5432, "schema": "shop"},
    }
    repository.write("c.json", json.dumps(exported))
    repository.write("airflow-lineage.toml", 'connections = ["c.json"]')
    tasks = """
        Sql(task_id="one", conn_id="db", sql="DELETE FROM raw.orders")
        Task(task_id="other", outlets=[datasets.from_connection("same", "raw.orders")])
        Sql(task_id="copy", conn_id="snow", sql="COPY INTO orders FROM 's3://lake/in/' FORCE = TRUE")
        Sql(task_id="bare", conn_id="db", sql="DELETE FROM orders")
    """
    repository.dag(tasks)
    assert repository.outputs() == {
        **dict.fromkeys(("one", "other"), (["postgres://db:5432/shop.raw.orders"], [])),
        "copy": (["snowflake://acme-prod/SHOP.PUBLIC.ORDERS"], []),
        "bare": (["airflow-connection://db/orders"], ["unresolved-connection"]),
    }


@pytest.mark.parametrize(
    ("connection", "expected"),
    [
        ("postgres://u:p@db:6432/shop?options=-c%20search_path%3Draw", ("postgres://db:6432", "shop", "raw")),
        ("mysql://db/shop", ("mysql://db:3306", None, "shop")),
        ("mssql://db/shop", ("mssql://db:1433", "shop", None)),
        ("trino://db:443/web?catalog=hive", ("trino://db:443", "hive", "web")),
        ("google-cloud-platform://?project=acme", ("bigquery", "acme", None)),
        (
            "redshift://etl.abc123.eu-west-1.redshift.amazonaws.com/prod",
            ("redshift://etl.eu-west-1:5439", "prod", None),
        ),
        (
            "snowflake://u:p@/raw?account=xy123&region=eu-west-1&database=d",
            ("snowflake://xy123.eu-west-1.aws", "D", "RAW"),
        ),
        ('{"conn_type": "jdbc", "host": "jdbc:postgresql://db/shop"}', ("postgres://db:5432", "shop", None)),
        ("http://example.com", None),
        ("postgres://", None),
    ],
)
def test_what_a_connection_gives(connection, expected):
    found = database_of(connection_from("c", connection))
    assert (found and (found.namespace, found.default_database, found.default_schema)) == expected


@pytest.mark.parametrize("format", ["text", "json"])
def test_no_secret_of_a_variable_or_a_connection_is_shown(repository, cli, format):
    repository.write("v.json", '{"api_token": "hunter2-token", "vendor": {"password": "hunter2-inner"}}')
    repository.write("airflow-lineage.toml", 'variables = ["v.json"]')
    tasks = """
        Task(task_id="a", outlets=[s3("{{ var.value.api_token }}"), s3("{{ conn.db.password }}")])
        Task(task_id="b", outlets=[s3("{{ var.json.vendor.password }}"), s3("{{ conn.db.get_uri() }}")])
        Task(task_id="c", outlets=[s3(Variable.get("api_token"))])
        Sql(task_id="d", conn_id="db", sql=f'DELETE FROM a."{BaseHook.get_connection("db").password}"')
    """
    repository.dag(tasks)
    repository.dag(
        "raise ValueError(Variable.get('vendor'), BaseHook.get_connection('db').password)", path="dags/e.py"
    )
    for command in (["coverage", "--tasks"], ["check"]):
        result = cli(*command, "--dags", "dags", "--format", format)
        assert (result.code, "ValueError" in result.out, "hunter2" in result.out + result.err) == (
            1,
            True,
            False,
        )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('\n\nvariabels = ["v.json"]', "toml:3 has the unknown key `variabels`. Did you mean `variables`?"),
        ("env = 3", "toml:1: `env` must be a table"),
        ("variables = [", "is not valid TOML"),
        ('connections = ["nope.json"]', "lists 'nope.json' under `connections`, and there is no"),
        ('variables = "list.json"', "must map each Variable's name to its value"),
    ],
)
def test_a_wrong_project_file_says_where(repository, cli, text, message):
    repository.write("airflow-lineage.toml", text)
    repository.write("list.json", "[1]")
    repository.dag("pass")
    result = cli("coverage", "--dags", "dags")
    assert (result.code, message in result.err) == (2, True)


def test_init_finds_folders_and_files_until_nothing_more_is_found(repository, cli):
    Path(".git").mkdir()
    repository.write("libs/python/names.py", 'from airflow.models import Variable\nKEY = Variable.get("key")')
    repository.write("deploy/dev-variables.json", '{"key": "known"}')
    repository.write("deploy/other-variables.json", '{"unused": 1}')
    repository.write("deploy/connections.yaml", "dw: postgres://etl:hunter2@dw/shop")
    tasks = """
        Task(task_id="t", outlets=[s3(names.KEY), s3(os.environ["KEY_OF_TEAM"])])
        Sql(task_id="q", conn_id="dw", sql="DELETE FROM a.b")
    """
    repository.dag(tasks, "import names", "airflow/dags/d.py")
    result = cli("init")
    written = Path("airflow-lineage.toml").read_text()
    assert tomllib.loads(written) == {
        "python_path": ["libs/python"],
        "variables": ["deploy/dev-variables.json"],
        "connections": ["deploy/connections.yaml"],
    }
    assert ('"KEY_OF_TEAM"' in written, "hunter2" in written + result.out) == (True, False)
    assert result.out.endswith("airflow-lineage coverage --dags airflow/dags\n")
    assert repository.outputs("airflow/dags")["t"] == (["s3://lake/known"], ["stand-in"])
    assert "exists already" in cli("init").err


def test_init_asks_for_a_dag_folder_that_it_cannot_find(repository, cli):
    assert "Name the DAG folder with --dags" in cli("init").err


@pytest.mark.parametrize("line", ['db="postgres://db/shop"', "export AIRFLOW_CONN_DB = 'postgres://db/shop'"])
def test_an_env_file_is_read_as_people_write_it(repository, monkeypatch, line):
    monkeypatch.delenv("AIRFLOW_CONN_DB")
    repository.write("c.env", f"# local\n{line}\n")
    repository.write("airflow-lineage.toml", 'connections = ["c.env"]')
    repository.dag('Sql(task_id="t", conn_id="db", sql="DELETE FROM raw.a")')
    assert repository.outputs() == {"t": (["postgres://db:5432/shop.raw.a"], [])}


def test_init_finds_a_variable_that_has_a_default_and_says_what_is_doubtful(repository, cli):
    for stage in ("dev", "prod"):
        repository.write(f"variables_{stage}.json", f'{{"t": "{stage}"}}')
    repository.write(".gitignore", "variables_*")
    repository.dag('Task(task_id="t", outlets=[s3(Variable.get("t", "x"))])')
    git("init", "--quiet")
    notes = cli("init").err
    assert "variables_dev.json was chosen, but variables_prod.json would do too" in notes
    assert "git ignores variables_dev.json" in notes
    assert repository.outputs() == {"t": (["s3://lake/dev"], [])}


def test_a_part_of_the_folder_follows_the_airflowignore_above_it(repository):
    repository.dag('Task(task_id="t")', path="dags/sub/d.py")
    repository.dag("raise ValueError", path="dags/sub/bad.py")
    repository.write("dags/.airflowignore", "bad.py")
    assert list(repository.outputs("dags/sub")) == ["t"]


COMPOSE = """
x-common: &common
  environment:
    AIRFLOW_CONN_DW: postgres://etl:hunter2@${DW_HOST:-dw}/shop
    AIRFLOW_CONN_CRM: postgres://etl:${CRM_PASSWORD}@crm/crm
    AIRFLOW_CONN_FAR: postgres://${FAR_HOST}/far
  volumes:
    - ${PROJECT:-.}/dags:/opt/airflow/dags
    - {type: bind, source: ./queries, target: /srv/sql}
    - ./absent:/srv/absent
services:
  setup: {volumes: [".:/sources"], environment: [AIRFLOW_VAR_KEY=known, AIRFLOW_VAR_OUTSIDE]}
  scheduler: {<<: *common}
"""


def test_init_takes_connections_and_mounts_from_a_compose_file_and_copies_no_password(repository, cli):
    repository.write("docker-compose.yml", COMPOSE)
    repository.write("queries/q.sql", "DELETE FROM a.b")
    tasks = """
        Task(task_id="t", outlets=[s3(Variable.get("key"))])
        for name in os.listdir("/srv/sql"):
            for each in ("dw", "crm", "far"):
                Sql(task_id=each, conn_id=each, sql=open(f"/srv/sql/{name}").read())
    """
    repository.dag(tasks)
    result, written = cli("init"), Path("airflow-lineage.toml").read_text()
    listed = dict.fromkeys(("variables", "connections"), ["docker-compose.yml"])  # noqa: RUF024
    assert tomllib.loads(written) == listed | {"mounts": {"/srv/sql": "queries"}}
    assert "hunter2" not in written + result.out + result.err
    found = repository.outputs()
    assert found.pop("far")[1] == ["unresolved-connection"]
    assert {task: names for task, (names, _) in found.items()} == {
        "t": ["s3://lake/known"],
        "dw": ["postgres://dw:5432/shop.a.b"],
        "crm": ["postgres://crm:5432/crm.a.b"],
    }


def test_init_drafts_dbt_and_task_functions_and_exempts_nothing(repository, cli):
    repository.write("dbt/shop/dbt_project.yml", "name: shop")
    repository.write("dbt/profiles.yml", "")
    steps = "from airflow_lineage_provider.compat import task\n"
    steps += "@task\ndef fetch(url): ...\n@task\ndef build(name): ..."
    repository.write("dags/steps.py", steps)
    tasks = (
        "steps.fetch('s3://in/a'); steps.build('a'); Sql(task_id='q', conn_id='dw', sql='DELETE FROM a.b')"
    )
    repository.dag(tasks, "import steps")
    assert "drafts for 1 dbt project and 2 rules" in cli("init").out
    drafts = "[[dbt]]" + Path("airflow-lineage.toml").read_text().partition("[[dbt]]")[2]
    assert tomllib.loads(re.sub(r"(?m)^# (?!Nothing)", "", drafts)) == {
        "dbt": [
            {
                "manifest": "dbt/shop/target/manifest.json",
                "conn_id": "dw",
                "build": "dbt compile --no-populate-cache --no-introspect"
                " --project-dir dbt/shop --profiles-dir dbt",
            }
        ],
        "operator": [
            {"callable": "steps.build"},
            {"callable": "steps.fetch", "inputs": [{"uri": "{{ url }}"}]},
        ],
    }
