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
        '"a" if re.match("prod", stage) else "b"',
        '"a" if stage in "production" else "b"',
        '"a" if f"{stage}_eu" == "prod_eu" else "b"',
        '"a" if f"x_{stage}".endswith("prod") else "b"',
        '"a" if isinstance(stage, dict) else "b"',
        '"a" if Path(stage).exists() else "b"',
        '{"prod_eu": "a"}.get(f"{stage}_eu", "b")',
    ],
)
def test_a_name_that_a_stand_in_has_chosen_is_unknown(repository, choice):
    tasks = f'{LITERAL}Task(task_id="chosen", outlets=[s3({choice})])'
    repository.dag(tasks, 'import hashlib, re\nfrom pathlib import Path\nstage = Variable.get("stage")')
    assert repository.outputs() == {"literal": UNKNOWN, "chosen": UNKNOWN}


def test_a_branch_in_a_constructor_hides_only_the_tasks_that_it_makes(repository):
    before = """
        class Choosy(Task):
            def __init__(self, **kwargs):
                key = "a" if Variable.get("stage") == "prod" else "b"
                super().__init__(outlets=[s3(key)], **kwargs)
    """
    repository.dag(f'Choosy(task_id="chosen")\n{LITERAL}Choosy(task_id="again")', before)
    assert repository.outputs() == {"chosen": UNKNOWN, "literal": KNOWN, "again": UNKNOWN}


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


@pytest.mark.parametrize(
    "name",
    ['re.sub("[^a-z]", "_", v)', 'f"{v}_mart"[:4]', '"x" + urlparse(v).netloc', '"x" + os.path.dirname(v)'],
)
def test_a_stand_in_is_followed_through_what_cuts_its_text(repository, name):
    before = 'import re\nfrom urllib.parse import urlparse\nv = Variable.get("v")'
    repository.dag(f'{LITERAL}Task(task_id="t", outlets=[s3({name})])', before)
    found = repository.outputs()
    assert (found["literal"], found["t"][1]) == (KNOWN, ["stand-in"])


def test_an_id_shows_a_stand_in_by_its_name(repository):
    repository.dag('Task(task_id="load_" + Variable.get("env"), owner=Variable.get("env"))')
    (task,) = repository.coverage()["tasks"]
    assert (task["task"], task["owners"]) == ("load_<env>", [])


@pytest.mark.parametrize(
    "value", ["postgres://u:SEKRET11#x@db:5432/shop", '{"conn_type": "postgres", "port": "x"}']
)
def test_a_connection_that_cannot_be_read_counts_as_missing(repository, monkeypatch, caplog, value):
    monkeypatch.setenv("AIRFLOW_CONN_DB", value)
    repository.dag('Sql(task_id="t", conn_id="db", sql="DELETE FROM raw.a")', 'BaseHook.get_connection("db")')
    assert repository.outputs()["t"][1] == ["unresolved-connection"]
    assert "The connection 'db' counts as missing" in caplog.text
    assert "SEKRET" not in f"{caplog.text}{repository.coverage()}"


@pytest.mark.parametrize(
    ("name", "value", "use"),
    [
        ("private_key", "SEKRET-1\nSEKRET-2", "int(v)"),
        ("api_token", "SEK\\RET-SEKRET", "int(v)"),
        ("cfg", '{"accounts": [{"password": "SEKRET"}]}', "int(json.loads(v)['accounts'][0]['password'])"),
        ("secret_cfg", '{"value": "SEKRET"}', "{}[json.loads(v)['value']]"),
        ("api_token", "SEKRET", "Task(task_id=v, owner=v)"),
    ],
)
def test_no_form_of_a_secret_is_shown(repository, monkeypatch, name, value, use):
    monkeypatch.setenv(f"AIRFLOW_VAR_{name.upper()}", value)
    repository.dag(use, f"v = Variable.get({name!r})")
    shown = str(repository.coverage())
    assert ("SEKRET" in shown, "***" in shown) == (False, True)


def test_a_name_is_no_secret_for_looking_like_one(repository, monkeypatch):
    monkeypatch.setenv("AIRFLOW_CONN_DB", "postgres://app:warehouse@warehouse:5432/shop")
    monkeypatch.setenv("AIRFLOW_VAR_TOKEN_TABLE", "raw.tokens")
    repository.dag('Sql(task_id="t", conn_id="db", sql="DELETE FROM " + Variable.get("token_table"))')
    assert repository.outputs() == {"t": (["postgres://warehouse:5432/shop.raw.tokens"], [])}


def test_a_submodule_that_is_not_checked_out_gets_a_stand_in(repository):
    repository.write("shared_utils/.keep", "")
    repository.dag(LITERAL, "from shared_utils.alerts.slack import notify")
    assert repository.outputs() == {"literal": KNOWN}


def test_each_step_names_what_is_missing(repository, cli):
    imports = """
        from airflow.providers.apache.acme_db.operators.copy import CopyOperator
        from airflow.providers.common.sql.operators.sql import GoneOperator
        Variable.get("first"), Variable.get("second")
    """
    repository.dag("Task(task_id='t')", imports)
    said = cli("coverage", "--dags", "dags").out
    assert "install apache-airflow-providers-apache-acme-db\n" in said
    assert "the class 'airflow.providers.common.sql.operators.sql.GoneOperator'" in said
    assert "2 Variables (first, second): for the first, set AIRFLOW_VAR_FIRST," in said
