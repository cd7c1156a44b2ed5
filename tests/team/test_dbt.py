"""dbt's models between two SQL tasks: in coverage, impact, diff and the catalog."""

import json
import shutil
import subprocess
import textwrap
from datetime import UTC, datetime

import pytest

from airflow_lineage_provider.catalog import Catalog
from airflow_lineage_provider.dagbag.dbt import dbt_projects, mark_as_built
from airflow_lineage_provider.dagbag.project import Project
from airflow_lineage_provider.model import DatasetId, Job, Observation, Run
from tests.support.dbt import write_project
from tests.team.conftest import HEAD

ENTRY = '[[dbt]]\nmanifest = "dbt/target/manifest.json"\nconn_id = "shop"\n'
MODELS = {
    "orders": "select id, total as amount, note from {{ source('raw', 'orders') }}",
    "revenue": "select id, amount, note from {{ ref('orders') }}",
    "people": "select name from {{ source('raw', 'people') }}",
}
TASKS = {
    "load": "Sql(task_id='load', conn_id='shop', sql='INSERT INTO raw.orders (id, total, note) "
    "SELECT id, total, note FROM landing.orders')",
    "dbt": "Bash(task_id='dbt', bash_command='cd /opt/dbt && dbt deps && dbt build')",
    "export": "Sql(task_id='export', conn_id='shop', "
    "sql='INSERT INTO sent.sums (n) SELECT amount FROM mart.revenue')",
}
REVENUE, ORDERS = "shop.mart.shop.revenue", "shop.mart.shop.orders"
INCREMENTAL = {"materialized": "incremental", "unique_key": ["name"]}
RENAMED = MODELS | {"revenue": "select id, amount as gross, note from {{ ref('orders') }}"}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AIRFLOW_CONN_SHOP", "postgres://db:5432/shop")


@pytest.fixture
def repo(tmp_path):
    def write(name, models=MODELS, tasks=TASKS, entry=ENTRY, **options):
        root = tmp_path / name
        (root / "dags").mkdir(parents=True, exist_ok=True)
        (root / "airflow-lineage.toml").write_text(entry)
        body = textwrap.indent("\n".join(tasks.values()), "    ")
        head = f"{HEAD}from airflow.operators.bash import BashOperator as Bash\n"
        (root / "dags/d.py").write_text(f"{head}with DAG('d'):\n{body}\n")
        write_project(root / "dbt", models, **options)
        return root

    return write


def breaks(answer):
    return {
        (each["name"], each["column"]): [reader["name"] for reader in each["readers"]]
        for each in answer["breaking"]
    }


@pytest.fixture
def diff(cli):
    return lambda old, new, *more: cli("diff", old / "dags", new / "dags", "--format=json", *more).json


@pytest.mark.parametrize(("materialized", "is_broken"), [("view", True), ("table", False)])
def test_a_table_is_dropped_under_a_model(repo, diff, materialized, is_broken):
    make = "Sql(task_id='make', conn_id='shop', sql='CREATE TABLE raw.people AS SELECT name FROM landing.p')"
    drop = "Sql(task_id='drop', conn_id='shop', sql='DROP TABLE raw.people')"
    old, new = (
        repo(name, tasks={"all": " >> ".join(tasks)}, people={"config": {"materialized": materialized}})
        for name, tasks in {"a": [make, TASKS["dbt"]], "b": [make, TASKS["dbt"], drop]}.items()
    )
    assert list(breaks(diff(old, new))) == [("shop.raw.people", None)] * is_broken


def test_each_task_has_the_tables_of_what_it_selects(repo, cli, tmp_path):
    write_project(tmp_path / "hr", {}, package="hr")
    commands = {
        "some": "source /venv/bin/activate; uv run dbt run -s +revenue --exclude orders",
        "test": "dbt test -s revenue",
        "deps": "dbt deps",
        "state": "dbt run -s state:modified",
        "xcom": "dbt run {{ ti.xcom_pull('x') }}",
        "vars": "dbt run -s people --vars '{{ ti.xcom_pull(1) }}'",
        "macro": "dbt run-operation grant",
        "none": "dbt run -s revenu",
        "typo": "dbt run --selct revenue",
        "other": f"cd {tmp_path}/hr && dbt run",
    }
    tasks = {name: f"Bash(task_id={name!r}, bash_command={text!r})" for name, text in commands.items()}
    tasks["made"] = "task.bash(task_id='made')(lambda: 'dbt run')()"
    tasks["pod"] = (
        "from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator as Pod\n"
        "Pod(task_id='pod', image='acme/dbt:1', arguments=['run', '--select', 'people'])"
    )
    root = repo("a", tasks=tasks, tests=[("revenue", "id")])
    found = {
        each["task"]: each for each in cli("coverage", "--dags", root / "dags", "--format=json").json["tasks"]
    }
    tables = {
        name: [[each["name"].removeprefix("shop.") for each in task[side]] for side in ("inputs", "outputs")]
        for name, task in found.items()
        if task["known_by"] == ["dbt"]
    }
    people = [["raw.people"], ["mart.people"]]
    assert tables == {
        "some": [["mart.orders"], ["mart.revenue"]],
        "test": [["mart.revenue"], []],
        "vars": people,
        "pod": people,
    }
    assert found["deps"]["status"] == "exempt"
    assert {name: [gap["code"] for gap in found[name]["gaps"]] for name in [*commands, "made"]} == {
        **{name: [] for name in ("some", "test", "deps", "vars")},
        "state": ["unknown-models"],
        "xcom": ["run-only"],
        "macro": ["unknown-command"],
        "none": ["unknown-operator"],
        "made": ["unknown-command"],
        "typo": ["unknown-command"],
        "other": ["unknown-models"],
    }


def test_a_rule_says_which_dbt_command_a_function_runs(repo, cli):
    rule = """[[operator]]
        callable = "d.transform"
        command = "docker compose run --rm dbt {{ verb }} --exclude path:models/{{ skipped }}.sql"
    """
    tasks = {
        "": "@task\ndef transform(verb, skipped=('orders', 'revenue')): ...",
        "run": "transform('run')",
        "deps": "transform('deps')",
    }
    dags = repo("a", tasks=tasks, entry=ENTRY + rule) / "dags"
    run, deps = cli("coverage", "--dags", dags, "--format=json").json["tasks"]
    assert ([each["name"] for each in run["outputs"]], run["gaps"]) == (["shop.mart.people"], [])
    assert deps["status"] == "exempt"
    assert "\nd.transform           100% (1 of 1)\n" in cli("coverage", "--dags", dags).out


def test_a_task_reads_the_tables_that_its_models_name_without_source(repo, cli):
    models = {"orders": "select o.id from {{ source('raw', 'orders') }} o join lake.rates r on r.id = o.id"}
    dags = repo("a", models, {"": TASKS["dbt"]}) / "dags"
    (found,) = cli("coverage", "--dags", dags, "--format=json").json["tasks"]
    assert [each["name"] for each in found["inputs"]] == ["shop.lake.rates", "shop.raw.orders"]


def test_a_task_with_no_manifest_is_told_the_step_that_gives_it_one(repo, cli):
    def step(root):
        tasks = cli("coverage", "--dags", root / "dags", "--format=json").json["tasks"]
        return next(each["next_step"] for each in tasks if each["task"] == "dbt")

    build = "dbt compile --no-populate-cache --no-introspect --project-dir dbt"
    assert f'manifest = "dbt/target/manifest.json", build = "{build}"' in step(repo("a", entry=""))
    shutil.rmtree((root := repo("b")) / "dbt/target")
    assert step(root).startswith(f"run `{build}`")


def test_impact_follows_a_column_through_the_models_and_not_through_their_task(repo, cli):
    dags = repo("a", exposures=[("board", "revenue")], revenue={"meta": {"owner": "finance"}}) / "dags"
    found = cli("impact", "landing.orders", "--column", "total", "--dags", dags, "--format=json").json
    assert {each["name"]: each["columns"] for each in found["datasets"]} == {
        "shop.raw.orders": ["total"],
        "shop.mart.orders": ["amount"],
        "shop.mart.revenue": ["amount"],
        "shop.sent.sums": ["n"],
    }
    assert {each["name"]: each["owners"] for each in found["jobs"] if each["origin"] == "dbt"} == {
        ORDERS: [],
        REVENUE: ["finance"],
        "exposure.shop.board": ["Bi"],
    }
    assert [each["name"] for each in found["jobs"] if each["origin"] == "task"] == [
        "d.load",
        "d.dbt",
        "d.export",
    ]
    found = cli("impact", "mart.people", "--direction=upstream", "--dags", dags, "--format=json").json
    assert [each["name"] for each in found["datasets"]] == ["shop.raw.people"]
    assert [each["name"] for each in found["jobs"]] == ["d.dbt", "shop.mart.shop.people"]


def test_a_model_affects_what_its_task_declares(repo, cli):
    task = "Bash(task_id='dbt', bash_command='dbt run', outlets=[table('mart.done')])"
    found = cli("impact", "raw.people", "--dags", repo("a", tasks={"": task}) / "dags", "--format=json").json
    assert {each["name"] for each in found["datasets"]} == {"shop.mart.people", "shop.mart.done"}


def bash(command):
    return TASKS | {"dbt": f"Bash(task_id='dbt', bash_command={command!r})"}


@pytest.mark.newest
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"models": RENAMED}, {("shop.mart.revenue", "amount"): ["d.export"]}),
        ({"models": {"orders": MODELS["orders"]}}, {("shop.mart.revenue", None): ["d.export"]}),
        ({"tasks": bash("dbt build --exclude revenue")}, {("shop.mart.revenue", None): ["d.export"]}),
        (
            {"models": MODELS | {"orders": MODELS["orders"].replace(", note", "")}},
            {("shop.mart.orders", "note"): ["d.dbt", REVENUE]},
        ),
        (
            {"tasks": TASKS | {"load": TASKS["load"].replace(", note", "")}},
            {("shop.raw.orders", "note"): ["d.dbt", ORDERS]},
        ),
        (
            {
                "models": MODELS | {"people": MODELS["people"].replace("name", "age")},
                "tests": [("people", "name")],
            },
            {("shop.mart.people", "name"): ["d.dbt"]},
        ),
        ({"models": MODELS | {"revenue": MODELS["revenue"].replace(", note", "")}}, {}),
        ({"tasks": bash("dbt build --exclude people")}, {}),
    ],
)
def test_what_a_change_breaks(repo, diff, change, expected):
    found = diff(repo("a", tests=change.get("tests", ())), repo("b", **change))
    assert breaks(found) == expected
    assert expected or not found["unknown"]
    assert found["removed"]
    assert not [each for each in found["removed"] if each["job"] == "d.dbt" and each["column"]]


@pytest.mark.newest
def test_a_model_that_no_task_selects_and_a_key_under_a_star_break(repo, diff):
    tasks, options = bash("dbt run -s orders revenue people all"), {"all": {"config": INCREMENTAL}}
    models = MODELS | {"all": "select * from {{ ref('people') }}"}
    change = {
        "paid": MODELS["revenue"],
        "draft": MODELS["revenue"],
        "revenue": MODELS["revenue"].replace("orders", "paid"),
        "people": MODELS["people"].replace("name", "age"),
    }
    assert breaks(
        diff(repo("a", models, tasks, **options), repo("b", models | change, tasks, **options))
    ) == {
        ("shop.mart.paid", None): ["d.dbt", REVENUE],
        ("shop.mart.all", "name"): ["d.dbt", "shop.mart.shop.all"],
    }


@pytest.mark.newest
def test_a_change_of_target_or_variables_is_unknown(repo, diff):
    changes = {
        "target": ("dbt run -t prod", "dbt run -t dev"),
        "vars": ("dbt run", "dbt run --vars 'schema: x'"),
        "env": ("SCHEMA=a dbt run", "SCHEMA=b dbt run"),
        "empty": ("dbt run", "dbt run --empty"),
        "harmless": ("DBT_LOG_PATH=/a dbt run -t prod", "DBT_LOG_PATH=/b dbt run -t prod --threads 8"),
    }
    sides = (
        repo(folder, tasks={n: f"Bash(task_id={n!r}, bash_command={e[side]!r})" for n, e in changes.items()})
        for side, folder in enumerate("ab")
    )
    assert [each.split()[0] for each in diff(*sides)["unknown"]] == ["d.empty", "d.env", "d.target", "d.vars"]


def test_a_model_that_the_catalog_lacks_passes_the_check(repo, cli, tmp_path):
    (tmp_path / "c.yaml").write_text(
        "connections: [{name: w, type: postgres, namespace: 'postgres://db:5432', "
        "assets: [shop.raw.orders, shop.raw.people, shop.mart.orders, shop.sent.sums]}]"
    )
    dags = repo("a", tasks={name: TASKS[name] for name in ("dbt", "export")}) / "dags"
    assert cli("check", "--dags", dags, "--catalog", "c.yaml").code == 0


def test_a_column_that_goes_with_its_test_and_that_only_a_star_reads_breaks_nothing(repo, diff):
    models = MODELS | {"revenue": "select * from {{ ref('orders') }}"}
    old = repo("a", models, tests=[("orders", "note"), ("orders", "id")])
    new = repo("b", models | {"orders": MODELS["orders"].replace(", note", "")}, tests=[("orders", "id")])
    found = diff(old, new)
    assert (found["breaking"], found["unknown"]) == ([], [])


def test_a_recorded_run_of_dbt_hides_no_loss(repo, diff, tmp_path):
    revenue = DatasetId("postgres://db:5432", "shop.mart.revenue")
    job = Job(
        "old.dbt", (), (revenue,), known_by=("dbt",), origin="task", namespace="a", dag="old", task="dbt"
    )
    with Catalog(str(tmp_path / "c.db"), create=True) as catalog:
        catalog.observed.record([Observation(job, Run("r", "success", datetime.now(UTC)))])
    found = diff(repo("a"), repo("b", RENAMED), "--catalog", tmp_path / "c.db")
    assert breaks(found) == {("shop.mart.revenue", "amount"): ["d.export"]}


def test_each_task_runs_the_project_that_it_names(repo, cli):
    commands = {"a": "cd /opt/dbt; dbt run", "b": "dbt run --project-dir /opt/hr/", "c": "dbt run"}
    tasks = {name: f"Bash(task_id={name!r}, bash_command={text!r})" for name, text in commands.items()}
    root = repo("a", {"orders": MODELS["orders"]}, tasks, ENTRY + ENTRY.replace('"dbt/', '"hr/'))
    write_project(root / "hr", {"people": MODELS["people"]}, package="hr")
    found = cli("coverage", "--dags", root / "dags", "--format=json").json["tasks"]
    assert [[each["name"] for each in task["outputs"]] for task in found] == [
        ["shop.mart.orders"],
        ["shop.mart.people"],
        [],
    ]


def test_a_task_that_selects_star_from_a_model_gets_its_columns(repo, diff):
    tasks = TASKS | {
        "copy": "Sql(task_id='copy', conn_id='shop', "
        "sql='CREATE TABLE sent.whole AS SELECT * FROM mart.revenue')",
        "export": "Sql(task_id='export', conn_id='shop', sql='SELECT amount FROM sent.whole')",
    }
    found = breaks(diff(repo("a", tasks=tasks), repo("b", RENAMED, tasks)))
    assert found[("shop.sent.whole", "amount")] == ["d.export"]


def test_a_break_is_found_where_the_connection_is_not_known(repo, diff, monkeypatch):
    monkeypatch.delenv("AIRFLOW_CONN_SHOP")
    assert breaks(diff(repo("a"), repo("b", RENAMED))) == {("mart.revenue", "amount"): ["d.export"]}


def edit_a_model(old, new):
    (new / "dbt/models/revenue.sql").write_text(RENAMED["revenue"])


def edit_yaml_and_keep_the_manifest(old, new):
    (new / "dbt/models/schema.yml").write_text("models: [{name: revenue, config: {alias: other}}]")
    shutil.copy(old / "dbt/target/manifest.json", new / "dbt/target")


def edit_with_no_manifest(old, new):
    edit_a_model(old, new)
    shutil.rmtree(new / "dbt/target")


def edit_nothing_with_no_manifest(old, new):
    for each in (old, new):
        shutil.rmtree(each / "dbt/target")


def edit_nothing_with_a_build_that_fails(old, new):
    edit_nothing_with_no_manifest(old, new)
    for each in (old, new):
        (each / "airflow-lineage.toml").write_text(f'{ENTRY}build = "DBT_ENV_SECRET_PW=hunter22 false"')


def edit_with_no_entry(old, new):
    edit_a_model(old, new)
    for each in (old, new):
        (each / "airflow-lineage.toml").write_text("")


@pytest.mark.newest
@pytest.mark.parametrize(
    "change",
    [
        edit_a_model,
        edit_yaml_and_keep_the_manifest,
        edit_with_no_manifest,
        edit_nothing_with_no_manifest,
        edit_nothing_with_a_build_that_fails,
        edit_with_no_entry,
    ],
)
def test_a_change_that_no_manifest_shows_is_unknown(repo, diff, change):
    change(old := repo("a"), new := repo("b"))
    found = diff(old, new)
    assert (found["breaking"], found["removed"], found["added"]) == ([], [], [])
    assert [each for each in found["unknown"] if "which d.dbt may run, cannot be compared" in each]
    assert "hunter22" not in str(found)


@pytest.mark.parametrize(
    ("file", "is_lent"),
    [
        ("dbt/README.md", True),
        ("dbt/profiles.yml", False),
        ("dbt/.dbtignore", False),
        ("lib/macros/a.sql", False),
        ("airflow-lineage.toml", False),
    ],
)
def test_one_versions_manifest_serves_the_other_only_if_dbt_would_make_the_same(repo, file, is_lent):
    old, new = sides = [repo(name, entry=f'{ENTRY}build = "false"') for name in "ab"]
    shutil.rmtree(old / "dbt/target")
    for root in sides:
        (root / "dbt/packages.yml").write_text("packages:\n  - local: ../lib\n")
        (root / "lib/macros").mkdir(parents=True)
        with (root / file).open("a") as text:
            text.write(f"\n# {root.name}")
    (found,) = dbt_projects(Project.of(old / "dags", new / "dags"), may_build=False)
    assert found.path.exists() == is_lent


def test_impact_says_that_a_manifest_is_missing(repo, cli):
    shutil.rmtree((root := repo("a", tasks={"": TASKS["load"]})) / "dbt/target")
    (note,) = cli("impact", "raw.orders", "--dags", root / "dags", "--format=json").json["warnings"]
    assert note.startswith("there is no dbt/target/manifest.json")


def test_a_changed_model_that_was_only_parsed_is_unknown(repo, diff):
    (note,) = diff(repo("a", compiled=False), repo("b", RENAMED, compiled=False))["unknown"]
    assert note.startswith(f"{REVENUE} changed")


def mark_built(root):
    project = Project.of(root / "dags")
    mark_as_built(next(dbt_projects(project, may_build=False)), project)


@pytest.fixture
def committed(repo, tmp_path):
    """A repository that ignores its manifest, and whose `build` copies that of the commit."""
    root = repo("a", entry=f'{ENTRY}build = "echo >> {tmp_path}/builds; cp -r {tmp_path}/made dbt/target"')
    shutil.copytree(root / "dbt/target", tmp_path / "made")
    mark_built(root)
    (root / ".gitignore").write_text("target\n")
    for words in ("init", "add .", "-c user.name=a -c user.email=a@example.com commit -m first"):
        subprocess.run(["git", *words.split()], cwd=root, check=True, capture_output=True)
    return root


def test_the_base_is_built_only_if_its_dbt_project_differs(committed, cli, tmp_path):
    assert cli("diff", committed / "dags", "--base=HEAD").out == "No lineage changes.\n"
    assert not (tmp_path / "builds").exists()
    write_project(committed / "dbt", RENAMED)
    mark_built(committed)
    found = cli("diff", committed / "dags", "--base=HEAD", "--fail-on=breaking", "--format=json")
    assert (found.code, breaks(found.json)) == (1, {("shop.mart.revenue", "amount"): ["d.export"]})


def test_a_change_that_cannot_be_built_is_an_error_that_shows_no_secret(repo, cli):
    build = 'build = "echo no model x at postgres://me:hunter22@db; exit 2"'
    old, new = repo("a"), repo("b", RENAMED, entry=ENTRY + build)
    shutil.rmtree(new / "dbt/target")
    found = cli("diff", old / "dags", new / "dags")
    assert (found.code, "no model x" in found.err, "hunter22" in found.err) == (2, True, False)


def test_a_task_never_builds(committed, cli, tmp_path, monkeypatch):
    shutil.rmtree(committed / "dbt/target")
    monkeypatch.setenv("AIRFLOW_CTX_TASK_ID", "report")
    assert (
        "there is no dbt/target/manifest.json" in cli("coverage", "--dags", committed / "dags", "--tasks").out
    )
    assert not (tmp_path / "builds").exists()


@pytest.mark.parametrize(
    ("entry", "error"),
    [
        ('[[dbt]]\nmanifest = "m.json"', "either `conn_id` or `namespace`"),
        (f'{ENTRY}biuld = "x"', "Did you mean `build`?"),
        ('[dbt]\nmanifest = "m.json"', "each start with [[dbt]]"),
    ],
)
def test_a_wrong_entry_is_a_clear_error(repo, cli, entry, error):
    found = cli("coverage", "--dags", repo("a", entry=entry) / "dags")
    assert (found.code, error in found.err) == (2, True)


def test_an_ingested_manifest_replaces_the_last_one_of_its_project(repo, cli):
    def ingest(*words):
        return cli("catalog", "ingest", *words, "--catalog", "c.db", "--format=json")

    root = repo("a")
    (root / "dbt/target/run_results.json").write_text(
        json.dumps({"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/run-results/v6.json"}})
    )
    assert ingest(root / "dbt/target").json["jobs"]["created"] == 3
    assert ingest(root / "dbt/target").json["jobs"] == {"created": 0, "updated": 0, "unchanged": 3}
    manifest = write_project(root.parent / "elsewhere", {"orders": MODELS["orders"]})
    assert "--namespace" in ingest(manifest).err
    assert ingest(manifest, "--namespace", "postgres://db:5432").json["models"] == 1
    found = cli("impact", "raw.orders", "--column=total", "--catalog", "c.db", "--format=json").json
    assert [(each["name"], each["origin"]) for each in found["jobs"]] == [(ORDERS, "dbt")]
    assert [each["columns"] for each in found["datasets"]] == [["amount"]]
