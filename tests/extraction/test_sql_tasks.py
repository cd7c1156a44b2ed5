import json
import runpy
from pathlib import Path

import pytest

from airflow_lineage_provider.compat import AirflowException
from airflow_lineage_provider.dagbag import read_dags
from airflow_lineage_provider.operators import CorrelationCheckOperator

DB = "postgres://db.example.com:5432"
CATALOG = f"""
connections:
  - name: warehouse
    type: postgres
    namespace: {DB}
    default_database: shop
    default_schema: raw
    assets: [shop.raw.orders, shop.mart.daily]
    columns:
      shop.raw.orders: [id, total, day]
      shop.mart.daily: [order_id, amount]
  - name: bare
    type: postgres
    namespace: postgres://bare.example.com:5432
    airflow_conn_ids: [other]
    assets: []
  - name: cluster
    type: redshift
    namespace: redshift://etl.eu-west-1:5439
    default_schema: public
    assets: []
  - name: lake
    type: s3
    assets: [lake/exports/contacts]
"""
HEAD = """
from airflow.providers.amazon.aws.operators.athena import AthenaOperator
from airflow.providers.amazon.aws.operators.redshift_data import RedshiftDataOperator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator as Sql
from airflow_lineage_provider import datasets
from airflow_lineage_provider.compat import DAG, BaseOperator, task

def reaches_out(*args):
    raise SystemExit("a macro ran")

class BigQueryInsertJobOperator(BaseOperator):
    def __init__(self, configuration, project_id=None, **kwargs):
        super().__init__(**kwargs)
        self.configuration, self.project_id = configuration, project_id

    def get_openlineage_facets_on_complete(self, task_instance): ...

dag = DAG(
    "d",
    params={"table": "daily", "full": False},
    user_defined_macros={"layer": "mart", "pick": reaches_out},
    user_defined_filters={"picked": reaches_out},
    default_args={"conn_id": "warehouse"},
)
with dag:
"""
COPY = "INSERT INTO mart.daily SELECT id, total FROM orders"
COPIED = ["shop.raw.orders"], ["shop.mart.daily"]
READS = ["shop.raw.orders"], []


def into(target, rest=""):
    return f"Sql(task_id=ID, sql={f'INSERT INTO {target} SELECT id, total FROM orders {rest}'!r})"


KNOWN = {
    "inline": (into("mart.daily"), COPIED),
    "listed": (
        "Sql(task_id=ID, sql=['CREATE TEMP TABLE t AS SELECT id, total FROM orders', 'sql/from_t.sql'])",
        COPIED,
    ),
    "file": ("Sql(task_id=ID, sql='sql/copy.sql')", COPIED),
    "param": (into("{{ layer }}.{{ params.table }}", "WHERE day = '{{ ds }}'"), COPIED),
    "values": (
        into("mart.daily", "WHERE day > '{{ macros.ds_add(ds, -1) | upper }}' LIMIT {{ var.value.n | int }}"),
        COPIED,
    ),
    "branch": (into("mart.{% if params.full %}everything{% else %}daily{% endif %}"), COPIED),
    "mapped_parameters": (f"Sql.partial(task_id=ID, sql={COPY!r}).expand(parameters=[[1], [2]])", COPIED),
    "mapped_sql": (
        "Sql.partial(task_id=ID).expand(sql=['sql/copy.sql', 'DELETE FROM gone'])",
        (["shop.raw.orders"], ["shop.mart.daily", "shop.raw.gone"]),
    ),
    "mapped_params": (
        "Sql.partial(task_id=ID, sql='DELETE FROM {{ params.t }}').expand(params=[{'t': 'a'}, {'t': 'b'}])",
        ([], ["shop.raw.a", "shop.raw.b"]),
    ),
    "database": ("Sql(task_id=ID, sql='DELETE FROM x', database='hr')", ([], ["hr.raw.x"])),
    "athena": (
        "AthenaOperator(task_id=ID, query='INSERT INTO b SELECT * FROM a', database='s', "
        "region_name='eu-west-1', output_location='s3://x')",
        (["AwsDataCatalog.s.a"], ["AwsDataCatalog.s.b"]),
    ),
    "redshift": (
        "RedshiftDataOperator(task_id=ID, sql='DELETE FROM a', database='prod', cluster_identifier='etl', "
        "params={'lineage_mode': 'repair'})",
        ([], ["prod.public.a"]),
    ),
    "bigquery": (
        "BigQueryInsertJobOperator(task_id=ID, project_id='acme', configuration={'query': {'query': "
        "'SELECT id FROM raw.a', 'destinationTable': {'datasetId': 'mart', "
        "'tableId': 'b${{ ds_nodash }}'}}})",
        (["acme.raw.a"], ["acme.mart.b"]),
    ),
    "placeholder": (
        "BaseOperator(task_id=ID, inlets=[datasets.from_connection('warehouse', 'orders')])",
        READS,
    ),
    "nothing": ("BaseOperator(task_id=ID)", ([], [])),
}
UNKNOWN = {
    "dated": (into("mart.daily_{{ ds_nodash }}"), READS, "only when the SQL runs"),
    "as_number": (into("mart.daily_{{ var.value.n | int }}"), READS, "the Variable 'n'"),
    "replaced": (into("mart.{{ ('a' ~ run_id).replace('_', '') }}"), READS, "only when the SQL runs"),
    "macro": (into("{{ pick() }}"), READS, "only when the SQL runs"),
    "filter": (into("{{ 'a' | picked }}"), READS, "only when the SQL runs"),
    "run_branch": (
        into("{% if ds > '2025' %}a{% else %}b{% endif %}"),
        (["shop.raw.orders"], ["shop.raw.b", "shop.raw.a"]),
        "branch",
    ),
    "no_file": ("Sql(task_id=ID, sql='sql/nope.sql')", ([], []), "'sql/nope.sql'"),
    "bad_jinja": (into("{{ params.tabel }}"), ([], []), "cannot be rendered"),
    "xcom": ("Sql(task_id=ID, sql=task(task_id='a')(lambda: 1)())", ([], []), "its SQL is known only"),
    "xcom_kwargs": (
        "Sql.partial(task_id=ID).expand_kwargs(task(task_id='b')(lambda: 1)())",
        ([], []),
        "its SQL is known only",
    ),
    "no_connection": (f"Sql(task_id=ID, sql={COPY!r}, conn_id='new')", ([], []), "namespace of 'new'"),
    "no_defaults": (f"Sql(task_id=ID, sql={COPY!r}, conn_id='other')", ([], []), "default_database"),
    "not_reported": (
        "RedshiftDataOperator(task_id=ID, sql='DELETE FROM a', database='prod', cluster_identifier='etl')",
        ([], ["prod.public.a"]),
        "Airflow emits none",
    ),
}
COLUMNS = {
    "constant": "Sql(task_id=ID, sql='INSERT INTO mart.daily (amount, order_id) SELECT 0, id FROM orders')",
    "read_typo": "Sql(task_id=ID, sql='INSERT INTO mart.daily SELECT id, totl FROM orders')",
    "written_typo": "Sql(task_id=ID, sql='UPDATE mart.daily SET amont = 0')",
    "added": "Sql(task_id=ID, sql='ALTER TABLE mart.daily ADD n int; UPDATE mart.daily SET n = Amount')",
    "gap": "Sql(task_id=ID, sql='INSERT INTO mart.unseen SELECT id FROM orders WHERE total > 0')",
}


def write_folder(folder, sources):
    Path(folder, "dags/sql").mkdir(parents=True)
    Path(folder, "dags/sql/copy.sql").write_text("INSERT INTO mart.daily {% include 'sql/select.sql' %}")
    Path(folder, "dags/sql/select.sql").write_text("SELECT id, total FROM orders WHERE day = '{{ ds }}'")
    Path(folder, "dags/sql/from_t.sql").write_text("INSERT INTO mart.daily SELECT * FROM t")
    lines = (f"    {source.replace('=ID', f'={name!r}')}\n" for name, source in sources.items())
    Path(folder, "dags/d.py").write_text(HEAD + "".join(lines))
    Path(folder, "catalog.yaml").write_text(CATALOG)
    return str(folder / "dags"), str(folder / "catalog.yaml")


@pytest.fixture(scope="module")
def tasks(tmp_path_factory):
    sources = {name: case[0] for name, case in (KNOWN | UNKNOWN).items()} | COLUMNS
    dags, catalog = write_folder(tmp_path_factory.mktemp("sql"), sources)
    files = read_dags(dags, catalog=catalog)
    assert files.unread == []
    return {each.job.task: each for each in files.tasks}


def tables(task):
    return tuple([dataset.name for dataset in side] for side in (task.job.inputs, task.job.outputs))


def edges(task):
    return {(edge.source_column, edge.target_column) for edge in task.job.columns}


@pytest.mark.parametrize("name", KNOWN)
def test_the_tables_of_a_task_are_read_without_running_it(tasks, name):
    hiding = [gap.code for gap in tasks[name].job.gaps if gap.hides_datasets]
    assert (tables(tasks[name]), tasks[name].findings) == (KNOWN[name][1], [])
    assert hiding == ["unknown-operator"] * (name == "nothing")


@pytest.mark.parametrize("name", UNKNOWN)
def test_what_only_a_run_can_tell_is_unknown_and_never_guessed(tasks, name):
    _, expected, reason = UNKNOWN[name]
    assert tables(tasks[name]) == expected
    assert reason in [*tasks[name].job.gaps, *tasks[name].findings][0].message


def test_the_namespace_is_the_catalogs_or_follows_from_the_operator(tasks):
    assert [
        tasks[name].job.outputs[0].namespace for name in ("inline", "athena", "redshift", "bigquery")
    ] == [
        DB,
        "awsathena://athena.eu-west-1.amazonaws.com",
        "redshift://etl.eu-west-1:5439",
        "bigquery",
    ]


def test_columns_follow_the_catalogs_schemas(tasks):
    assert edges(tasks["listed"]) == {("id", "order_id"), ("total", "amount")}
    assert edges(tasks["file"]) == {("id", "order_id"), ("total", "amount"), ("day", "")}


def test_an_output_lists_the_columns_that_are_written_from_no_other(tasks):
    assert edges(tasks["constant"]) == {("id", "order_id")}
    (said,) = tasks["constant"].job.dataset_facets
    assert said.facets == {"schema": {"fields": [{"name": "amount"}, {"name": "order_id"}]}}


def test_an_output_with_a_gap_in_its_columns_has_only_table_lineage(tasks):
    assert (tables(tasks["gap"]), edges(tasks["gap"])) == ((["shop.raw.orders"], ["shop.mart.unseen"]), set())


@pytest.mark.parametrize(
    ("name", "column"), [("read_typo", "totl"), ("written_typo", "shop.mart.daily.amont"), ("added", None)]
)
def test_a_column_that_the_catalog_lacks_is_a_finding(tasks, name, column):
    found = [(each.code, f"names {column!r}," in each.message) for each in tasks[name].findings]
    assert found == ([("column-not-in-schema", True)] if column else [])


GATE = {
    "sql": "Sql(task_id=ID, sql='INSERT INTO shop.mart.nope SELECT x FROM shop.raw.nothing')",
    "dated": UNKNOWN["dated"][0],
    "declared": "BaseOperator(task_id=ID, outlets=['s3://lake/exports/contacts', "
    "datasets.from_connection('warehouse', 'shop.mart.refundz')])",
}


def test_the_gate_does_not_pass_what_cannot_link(tmp_path, cli):
    dags, catalog = write_folder(tmp_path, GATE)
    result = cli("check", "--dags", dags, "--catalog", catalog, "--format", "json")
    document = json.loads(result.out)
    assert result.code == 1
    assert {
        each["name"]: (each["link"]["status"], each["link"]["reason"]) for each in document["datasets"]
    } == {
        "shop.raw.nothing": ("unlinked", "no_asset"),
        "shop.mart.nope": ("unlinked", "no_asset"),
        "shop.raw.orders": ("linked", None),
        "shop.mart.daily_{{ ds_nodash }}": ("out_of_scope", None),
        "exports/contacts": ("unlinked", "format"),
        "shop.mart.refundz": ("unlinked", "no_asset"),
    }
    assert [each["code"] for each in document["problems"]] == ["sql-unknown"]


def preflight(tmp_path, sources):
    dags, catalog = write_folder(tmp_path, sources)
    dag = runpy.run_path(f"{dags}/d.py")["dag"]
    check = CorrelationCheckOperator(task_id="check", catalog=catalog, dag=dag)
    return check.execute({"ti": None, "run_id": "manual", "task": check, "ds_nodash": "20250301"})


def test_the_preflight_task_checks_sql_as_this_run_renders_it(tmp_path):
    reads = "Sql(task_id=ID, sql='SELECT * FROM orders_{{ ds_nodash }}')"
    with pytest.raises(AirflowException, match=r"shop\.raw\.orders_20250301"):
        preflight(tmp_path, {"reads": reads})


def test_the_preflight_task_asks_airflow_for_a_connection_that_the_catalog_lacks(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_NEW", "postgres://ann:pw@db.example.com/shop")
    summary = preflight(tmp_path, {"copy": f"Sql(task_id=ID, sql={COPY!r}, conn_id='new')"})
    assert (summary["datasets"], summary["linked"]) == (2, 2)
