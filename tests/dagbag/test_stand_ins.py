"""A file imports without what it asks for, and nothing that comes from a stand-in becomes a name."""

import json

import pytest

KNOWN = (["s3://lake/known"], [])
UNKNOWN = ([], ["stand-in"])
LITERAL = 'Task(task_id="literal", outlets=[s3("known")])\n'

VALUES = {
    "variable": 'Variable.get("x")',
    "json": 'Variable.get("x", deserialize_json=True)["a"].get("b")',
    "parsed": 'json.loads(Variable.get("x"))["a"]',
    "changed": 'Variable.get("x").upper().replace("_", "-").split(",")[0][:3]',
    "environment": 'os.environ["NOT_SET_HERE"]',
    "optional": 'os.getenv("NOT_SET_HERE") + "a"',
    "none": 'os.getenv("NOT_SET_HERE")',
    "connection": 'BaseHook.get_connection("elsewhere").extra_dejson["bucket"]',
    "library": "vendor_sdk.names.table(1)",
}


@pytest.mark.parametrize("value", VALUES)
def test_a_name_from_a_stand_in_is_unknown_and_the_others_stay_known(repository, value):
    tasks = """
        Task(task_id="built", outlets=[s3("a", bucket=name)])
        Task(task_id="part", outlets=[s3(f"raw/{name}.csv"), s3("known")])
        Sql(task_id="sql", conn_id="db", sql=f"INSERT INTO mart.{name} SELECT 1; DELETE FROM raw.known")
    """
    repository.dag(tasks, f"import vendor_sdk\nname = {VALUES[value]}")
    assert repository.outputs() == {
        "built": UNKNOWN,
        "part": (KNOWN[0], ["stand-in"]),
        "sql": (["postgres://db:5432/shop.raw.known"], ["stand-in"]),
    }
    assert "standin" not in json.dumps(repository.coverage()).lower()


@pytest.mark.parametrize(
    "choice",
    [
        '"a" if stage == "prod" else "b"',
        '"a" if stage.lower() in ("prod", "live") else "b"',
        '"a" if stage.startswith("p") else "b"',
        '{"prod": "a"}.get(stage, "b")',
        'f"part{int(stage)}"',
        "hashlib.md5(stage.encode()).hexdigest()",
    ],
)
def test_a_name_that_a_stand_in_has_chosen_is_unknown(repository, choice):
    tasks = f'{LITERAL}Task(task_id="chosen", outlets=[s3({choice})])'
    repository.dag(tasks, 'import hashlib\nstage = Variable.get("stage")')
    assert repository.outputs() == {"literal": KNOWN, "chosen": UNKNOWN}


def test_a_template_does_not_branch_on_a_stand_in(repository):
    sql = "DELETE FROM raw.{% if params.stage == 'prod' %}a{% else %}b{% endif %}"
    repository.dag(f'Sql(task_id="t", conn_id="db", sql={sql!r}, params={{"stage": Variable.get("stage")}})')
    assert repository.outputs() == {"t": UNKNOWN}


def test_a_stand_in_can_be_looped_over_mapped_over_and_used_as_any_setting(repository):
    tasks = """
        for key, value in config["tables"].items():
            first, second = value
            Task(task_id=f"load_{first}", retries=config["retries"]) >> Task(task_id=f"load_{second}")
        task(task_id="mapped")(lambda item: None).expand(item=config["items"])
        Task(task_id="literal", outlets=[s3("known")], params=config, execution_timeout=config["limit"])
    """
    options = 'schedule=config["cron"], start_date=config["start"], params=config, tags=config["tags"]'
    repository.dag(tasks, 'config = Variable.get("config", deserialize_json=True)', options=options)
    found = repository.outputs()
    assert (len(found), found["literal"]) == (4, KNOWN)


def test_a_files_own_fallbacks_and_defaults_are_taken(repository):
    before = """
        try:
            from vendor_sdk import KEY
        except ImportError:
            KEY = "kn"
        KEY += Variable.get("end", default_var="ow") + os.getenv("NOT_SET_HERE", "n")
        if os.getenv("NOT_SET_HERE"):
            KEY = "debug"
    """
    repository.dag('Task(task_id="t", outlets=[s3(KEY)])', before)
    assert (repository.outputs(), repository.coverage()["stand_ins"]) == ({"t": KNOWN}, [])


def test_a_missing_operator_gives_a_task_with_what_it_declares_and_a_gap(repository):
    before = """
        from airflow.providers.acme.operators import load
        from airflow.providers.acme.operators.load import LoadOperator, apply_defaults
        from airflow.providers.common.sql.operators import sql

        class Own(LoadOperator):
            template_fields = ("table",)

            @apply_defaults
            def __init__(self, name, **kwargs):
                super().__init__(table=name, **kwargs)
    """
    tasks = """
        first = load.LoadOperator(task_id="plain", resources={"cpu": "1"}, outlets=[s3("known")])
        first >> Own(name="orders", task_id="own")
        sql.DroppedOperator(task_id="dropped", sql="DELETE FROM a.b")
        LoadOperator.partial(task_id="mapped").expand(table=["a", "b"])
        task.acme(task_id="decorated", image="x")(lambda: None)()
    """
    repository.dag(tasks, before)
    assert repository.outputs() == {
        "plain": (KNOWN[0], ["stand-in"]),
        **dict.fromkeys(("own", "dropped", "mapped"), UNKNOWN),
        "decorated": ([], ["unknown-operator"]),
    }
    assert "Own" in [each["operator"] for each in repository.coverage()["operators"]]


def test_a_missing_decorator_runs_no_body(repository, tmp_path):
    tasks = f"""
        @vendor_sdk.transform(retries=1)
        def body():
            open({str(tmp_path / "ran")!r}, "w")
        Task(task_id="t") >> body()
    """
    repository.dag(tasks, "import vendor_sdk")
    assert list(repository.outputs()) == ["t"]
    assert not (tmp_path / "ran").exists()


def test_the_stand_ins_are_listed_with_their_files_and_each_step_works(repository, cli, monkeypatch):
    before = 'import vendor_sdk; bucket, key = Variable.get("bucket"), os.environ["KEY_OF_TEAM"]'
    repository.dag('Task(task_id="t", outlets=[s3(key + vendor_sdk.END, bucket)])', before)
    repository.dag('Sql(task_id="q", conn_id="dw", sql="DELETE FROM a.b")', "import vendor_sdk", "dags/e.py")
    assert [(each["kind"], each["name"], each["files"]) for each in repository.coverage()["stand_ins"]] == [
        ("module", "vendor_sdk", 2),
        ("connection", "dw", 1),
        ("environment", "KEY_OF_TEAM", 1),
        ("variable", "bucket", 1),
    ]
    text = cli("coverage", "--dags", "dags").out
    assert all(step in text for step in ("AIRFLOW_VAR_BUCKET", "AIRFLOW_CONN_DW", "`env`", "`python_path`"))
    checked = cli("check", "--dags", "dags", "--format=json")
    assert (checked.code, [each["code"] for each in checked.json["problems"]]) == (0, ["stand-in"] * 4)

    monkeypatch.setenv("AIRFLOW_VAR_BUCKET", "lake")
    monkeypatch.setenv("AIRFLOW_CONN_DW", "postgres://dw/x")
    repository.write("vendored/vendor_sdk.py", 'END = "wn"')
    repository.write("airflow-lineage.toml", 'python_path = ["vendored"]\nenv = { KEY_OF_TEAM = "kno" }')
    assert repository.outputs() == {"t": KNOWN, "q": (["postgres://dw:5432/x.a.b"], [])}
    assert repository.coverage()["stand_ins"] == []


def test_a_library_that_reads_settings_finds_the_tasks_and_names_nothing(repository):
    tasks = """
        for table in dict(pair.split(":") for pair in env("TABLES", "a:1;b:2").split(";")):
            Task(task_id=table, outlets=[s3({"a": "x", "b": "y"}[table])])
    """
    repository.dag(tasks, "from settings_sdk import Env; env = Env()")
    assert repository.outputs() == {"a": UNKNOWN, "b": UNKNOWN}
