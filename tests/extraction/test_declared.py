import json
from types import SimpleNamespace

import pytest
from openlineage.client.event_v2 import Dataset
from openlineage.client.facet_v2 import documentation_dataset, symlinks_dataset

from airflow_lineage_provider import Policy, datasets
from airflow_lineage_provider.compat import DAG, Asset, AssetAlias, BaseOperator, find
from airflow_lineage_provider.compat.features import converts_assets
from airflow_lineage_provider.compat.tasks import HAS_CLASSIC_LINEAGE
from airflow_lineage_provider.extraction import Context, extract, extract_listed
from airflow_lineage_provider.model import DatasetId
from tests.support.services import free_port

File = find("airflow.providers.common.compat.lineage.entities:File", "airflow.lineage.entities:File")


class Run(BaseOperator):
    template_fields = ("note",)

    def __init__(self, note="", **kwargs):
        super().__init__(**kwargs)
        self.note = note


def task_with(*outlets, mode="repair", **arguments):
    dag = DAG("dag", params={"lineage_mode": mode, "table": "orders"})
    return Run(task_id="task", dag=dag, outlets=list(outlets), **arguments)


def preflight(conf=None):
    """The context of another task of the same run."""
    running = SimpleNamespace(task_id="preflight")
    run = SimpleNamespace(conf=conf)
    return {"task": running, "ti": running, "params": {}, "dag_run": run, "ds": "2025-03-01", "run_id": "run"}


def declared_datasets(task, run=None, policy=None):
    return list(extract(task, Context(task.dag, policy, run=run and (lambda: run))).datasets)


def only(obj, context=None, mode="repair"):
    [declared] = declared_datasets(task_with(obj, mode=mode), context)
    return declared


def codes(findings):
    return [finding.code for finding in findings]


def name(declared):
    return declared.emitted and (declared.emitted.namespace, declared.emitted.name)


@pytest.mark.parametrize(
    ("mode", "namespace", "remaining"),
    [
        ("off", "postgresql://a:hunter2@db:5432", 2),
        ("warn", "postgresql://db:5432", 1),
        ("repair", "postgres://db:5432", 0),
        ("block", "postgres://db:5432", 0),
    ],
)
def test_what_each_mode_emits(mode, namespace, remaining):
    declared = only(Dataset("postgresql://a:hunter2@db:5432", "shop.public.orders"), preflight(), mode)
    assert declared.emitted.namespace == namespace
    assert (len(declared.findings), len(declared.remaining)) == (2, remaining)
    assert declared.name == DatasetId("postgresql://db:5432", "shop.public.orders")


def test_a_runs_conf_overrides_the_mode_as_it_does_any_param():
    declared = only(Dataset("s3a://lake", "raw"), preflight({"lineage_mode": "warn"}))
    assert name(declared) == ("s3a://lake", "raw")


def test_places_cover_both_sides_and_nested_lists():
    raw = Dataset("s3://lake", "raw")
    found = declared_datasets(task_with(raw, [raw, raw], inlets=[raw]))
    assert [(item.position, item.side == "outputs") for item in found] == [
        ("inlets[0]", False),
        ("outlets[0]", True),
        ("outlets[1][0]", True),
        ("outlets[1][1]", True),
    ]


def test_a_loose_list_is_judged_in_the_tasks_mode():
    task = task_with()
    [declared] = extract_listed(["s3a://lake/{{ ds }}"], task, Context(task.dag, run=preflight))
    assert (declared.position, name(declared)) == ("datasets[0]", ("s3://lake", "2025-03-01"))


@pytest.mark.parametrize("junk", [42, None, "orders", {"a": 1}, ("s3", "lake"), object()])
def test_an_object_that_names_no_dataset_is_reported(junk):
    declared = only(junk)
    assert declared.emitted is None
    assert declared.remaining == declared.findings != ()


@pytest.mark.parametrize("obj", [File("s3://lake/raw"), *[Asset("s3://lake/raw")] * converts_assets()])
def test_what_airflow_converts_has_no_finding(obj):
    declared = only(obj, mode="warn")
    assert (name(declared), declared.findings) == (("s3://lake", "raw"), ())


def test_an_alias_only_schedules():
    assert only(AssetAlias("later")).findings == ()


def test_an_asset_that_no_installed_provider_converts_is_reported_unless_its_dataset_is_beside_it():
    table = datasets.mysql(host="db", database="shop", table="orders")
    asset = Asset(datasets.asset_uri(table))
    alone = only(asset, mode="warn")
    assert (alone.emitted, codes(alone.findings)) == (None, ["airflow-asset"])
    paired = declared_datasets(task_with(asset, table, mode="warn"))
    assert [(item.emitted, item.findings) for item in paired] == [(table, ())] * 2


@pytest.mark.parametrize("mode", ["off", "repair"])
@pytest.mark.parametrize("obj", [Dataset("s3://lake", "{{ ds }}"), datasets.from_connection("shop", "a.b")])
def test_outside_a_run_templates_and_placeholders_are_pending_and_no_fault(obj, mode):
    declared = only(obj, mode=mode)
    assert declared.gap
    assert (declared.emitted, declared.findings) == (None, ())


def test_the_fixed_parts_of_a_pending_name_are_still_judged():
    declared = only(Dataset("s3a://lake", "{{ ds }}"))
    assert (len(declared.findings), declared.remaining) == (1, ())


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ ds }}-{{ params.table }}", "2025-03-01-returns"),
        ("{{ task.task_id }}/{{ ti.task_id }}/{{ ti.run_id }}/{{ task.pool }}", "task/task/run/default_pool"),
        ("{% if ds %}{{ params.table | upper }}{% endif %}", "RETURNS"),
        ("{{ ti.xcom_pull('a') }}", None),
        ("{{ ti.map_index }}", None),
        ("{{ task.note }}", None),
    ],
)
def test_another_task_of_the_run_foresees_what_it_can(template, expected):
    declared = only(Dataset("s3://lake", template), preflight({"table": "returns"}))
    assert name(declared) == (expected and ("s3://lake", expected))
    assert (declared.gap is None, declared.findings) == (expected is not None, ())


def test_a_mapped_task_is_read_without_being_expanded():
    outlets = [Dataset("s3a://lake", "{{ params.table }}")]
    mapped = Run.partial(task_id="mapped", dag=task_with().dag, outlets=outlets).expand(note=["a"])
    assert [name(item) for item in declared_datasets(mapped, preflight())] == [("s3://lake", "orders")]
    assert outlets == [Dataset("s3a://lake", "{{ params.table }}")]


def test_symlinks_are_rendered_and_descriptions_are_not():
    link = symlinks_dataset.Identifier("hive://metastore:9083", "db.{{ params.table }}", "TABLE")
    facets = {
        "symlinks": symlinks_dataset.SymlinksDatasetFacet([link]),
        "documentation": documentation_dataset.DocumentationDatasetFacet("Use {{ ds }} here"),
    }
    emitted = only(Dataset("s3://lake", "raw", facets=facets), preflight()).emitted.facets
    assert emitted["symlinks"].identifiers[0].name == "db.orders"
    assert emitted["documentation"].description == "Use {{ ds }} here"


def test_a_template_that_fails_goes_out_as_written_with_an_error():
    declared = only(Dataset("s3://lake", "{{ nope }}"), preflight())
    assert name(declared) == ("s3://lake", "{{ nope }}")
    assert [(finding.code, finding.severity) for finding in declared.remaining] == [
        ("unrendered-jinja", "error")
    ]
    assert "'nope' is undefined" in declared.remaining[0].message


def test_a_given_policy_applies():
    task = task_with(Dataset("s3://lake", "{{ nope }}"))
    assert declared_datasets(task, preflight(), Policy(ignore={"unrendered-jinja"}))[0].findings == ()


REDSHIFT = {"conn_type": "redshift", "host": "etl.abc123.eu-west-1.redshift.amazonaws.com", "schema": "prod"}
JDBC = {"conn_type": "jdbc", "host": "jdbc:postgresql://db/shop?password=hunter2"}


@pytest.mark.parametrize(
    ("connection", "table", "expected"),
    [
        ("postgres://u:p@db/shop", "public.orders", ("postgres://db:5432", "shop.public.orders")),
        ("postgres://db:6432/shop", "other.s.t", ("postgres://db:6432", "other.s.t")),
        (json.dumps(REDSHIFT), "public.orders", ("redshift://etl.eu-west-1:5439", "prod.public.orders")),
        ("mysql://u:p@db/shop", "orders", ("mysql://db:3306", "shop.orders")),
        (json.dumps(JDBC), "public.orders", ("postgres://db:5432", "shop.public.orders")),
    ],
)
def test_a_placeholder_takes_its_name_from_the_connection(monkeypatch, connection, table, expected):
    monkeypatch.setenv("AIRFLOW_CONN_ORDERS", connection)
    placeholder = datasets.from_connection("{{ params.table }}", table, description="kept")
    declared = only(placeholder, preflight(), "warn")
    assert (name(declared), declared.findings) == (expected, ())
    assert declared.emitted.facets == placeholder.facets


@pytest.mark.parametrize(
    "connection",
    ["postgres://u:hunter2@127.0.0.1:{port}/shop", "generic://", "sqlite://%2Fshop.db", "sqlite://shop.db"],
)
def test_a_connection_that_gives_no_name_is_an_error_without_its_password(monkeypatch, connection):
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", connection.format(port=free_port()))
    declared = only(datasets.from_connection("shop", "orders"), preflight())
    assert (declared.emitted, codes(declared.remaining)) == (None, ["unresolved-connection"])
    assert "Connection 'shop'" in declared.remaining[0].message
    assert "hunter2" not in repr(declared.findings)


def test_auto_inherits_outlets_on_airflow_2_and_is_a_stray_string_on_3():
    found = declared_datasets(task_with(inlets=["auto"]))
    assert [codes(item.findings) for item in found] == ([] if HAS_CLASSIC_LINEAGE else [["not-a-dataset"]])


def test_a_lone_uri_in_place_of_the_list_is_one_dataset():
    task = Run(task_id="lone", dag=task_with().dag, outlets="s3://lake/raw")
    assert [name(item) for item in declared_datasets(task)] == [("s3://lake", "raw")]
