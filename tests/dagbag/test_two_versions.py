"""Each side of a `diff` sees only its own version of the repository."""

import sys
from pathlib import Path

import pytest

from tests.team.test_diff import broken, git, replace

LOAD = "INSERT INTO raw.orders (id) SELECT id FROM landing.orders"
READER = 'Sql(task_id="total", conn_id="db", sql="INSERT INTO mart.totals (n) SELECT id FROM raw.orders")'
BREAK = [("shop.raw.orders", None, ["d.total"])]


def pipeline(sql=f"{LOAD!r}"):
    return f'Sql(task_id="load", conn_id="db", sql={sql})\n{READER}'


def commit():
    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "--message", "first")


def rename_in(path):
    replace(Path(path), "INTO raw.orders", "INTO raw.orders_v2")


def test_two_folders_each_import_their_own_helper(repository, cli, monkeypatch):
    for side in ("before", "after"):
        repository.write(f"{side}/src/lib/queries.py", f"LOAD = {LOAD!r}")
        repository.dag(pipeline("LOAD"), "from lib.queries import LOAD", f"{side}/dags/d.py")
    rename_in("after/src/lib/queries.py")
    monkeypatch.syspath_prepend(Path("after/src").absolute())
    assert broken(cli("diff", "before/dags", "after/dags", "--format=json").json) == BREAK


@pytest.mark.parametrize(
    "way", ["path", "finder", "absolute", "working directory", "environment", "searchpath"]
)
def test_the_base_never_reads_the_working_tree(repository, cli, monkeypatch, way):
    here = str(Path("src").absolute())
    repository.write("src/queries.py", f"LOAD = {LOAD!r}")
    repository.write("src/load.sql", LOAD)
    monkeypatch.setenv("SQL_FOLDER", here)
    if way == "path":
        monkeypatch.syspath_prepend(here)
    finder = f"""
        import sys
        from importlib.machinery import PathFinder
        class Editable:
            find_spec = lambda name, path, target: PathFinder.find_spec(name, [{here!r}])
        sys.meta_path.append(Editable)
        from queries import LOAD
    """
    before = {
        "path": "from queries import LOAD",
        "finder": finder,
        "absolute": f"import sys; sys.path.insert(0, {here!r}); from queries import LOAD",
        "working directory": "LOAD = open('src/load.sql').read()",
        "environment": "LOAD = open(os.environ['SQL_FOLDER'] + '/load.sql').read()",
        "searchpath": "LOAD = 'load.sql'",
    }[way]
    repository.dag(pipeline("LOAD"), before, options=f"schedule=None, template_searchpath={here!r}")
    commit()
    assert cli("diff", "dags", "--base", "HEAD").out == "No lineage changes.\n"
    rename_in("src/queries.py")
    rename_in("src/load.sql")
    assert broken(cli("diff", "dags", "--base", "HEAD", "--format=json").json) == BREAK
    assert "queries" not in sys.modules


def test_a_submodule_is_read_at_the_commit_of_the_base(repository, cli, tmp_path):
    repository.write(tmp_path / "common/queries.py", f"LOAD = {LOAD!r}")
    for step in (["init", "--quiet"], ["add", "."], ["commit", "--quiet", "--message", "first"]):
        git("-C", tmp_path / "common", *step)
    git("init", "--quiet")
    git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", "../common", "dags/common")
    repository.dag(pipeline("LOAD"), "from common.queries import LOAD")
    commit()
    rename_in("dags/common/queries.py")
    git("-C", "dags/common", "commit", "--quiet", "--all", "--message", "second")
    result = cli("diff", "dags", "--base", "HEAD", "--fail-on", "breaking", "--format=json")
    assert (result.code, broken(result.json)) == (1, BREAK)


def test_each_side_has_its_own_project_file_and_shares_what_git_ignores(repository, cli):
    repository.write("airflow-lineage.toml", 'variables = ["v.json"]\nenv = { TABLE_OF_TEAM = "orders" }')
    repository.write("v.json", '{"layer": "raw"}')
    repository.write(".gitignore", "v.json")
    sql = """f"INSERT INTO {Variable.get('layer')}.{os.environ['TABLE_OF_TEAM']} (id) SELECT 1\""""
    repository.dag(pipeline(sql))
    commit()
    replace(Path("airflow-lineage.toml"), "orders", "renamed")
    assert broken(cli("diff", "dags", "--base", "HEAD", "--format=json").json) == BREAK


@pytest.mark.parametrize("source", ["import vendor_sdk", "open(__file__ + '.cfg')"])
def test_a_file_that_fails_alike_on_both_sides_is_listed_and_blocks_nothing(repository, cli, source):
    repository.write("dags/legacy.py", f"# An Airflow DAG.\n{source}")
    repository.dag(pipeline())
    commit()
    assert "1 DAG file could not be read" in cli("diff", "dags", "--base", "HEAD").out
    rename_in("dags/d.py")
    result = cli("diff", "dags", "--base", "HEAD", "--fail-on", "breaking", "--format=json")
    assert (result.code, broken(result.json)) == (1, BREAK)
    assert [each["where"].partition(":")[0] for each in result.json["unread"]] == ["dags/legacy.py"]


@pytest.mark.parametrize(
    ("hidden", "may_be_new"),
    [
        ("raise RuntimeError", False),
        ("import vendor_sdk; vendor_sdk.make_tasks()", True),
        (pipeline('Variable.get("sql")'), True),
    ],
    ids=["fails", "stand-in makes the tasks", "stand-in gives the SQL"],
)
def test_what_one_side_cannot_read_is_neither_added_nor_removed(repository, cli, hidden, may_be_new):
    repository.dag(hidden, path="hidden/dags/d.py")
    repository.dag(pipeline(), path="known/dags/d.py")
    for sides in [("hidden/dags", "known/dags"), *[("known/dags", "hidden/dags")] * may_be_new]:
        found = cli("diff", *sides, "--format=json").json
        assert (found["added"], found["removed"], found["breaking"]) == ([], [], [])
        assert any("d.load" in note for note in found["unknown"])
    assert (cli("diff", "known/dags", "hidden/dags").code == 0) is may_be_new


def test_a_changed_task_that_is_not_known_is_never_called_no_change(repository, cli):
    def diff(after):
        source = "from airflow.providers.acme import CopyOperator\ndef body():\n    return {}"
        tasks = 'CopyOperator(task_id="copy", table={!r}, retries={})\ntask(task_id="python")(body)()'
        repository.dag(tasks.format("a", 1), source.format(1), "before/dags/d.py")
        repository.dag(
            tasks.format(*after[:2]), "\n# A comment.\n" + source.format(after[2]), "after/dags/d.py"
        )
        return [
            note.split()[0]
            for note in cli("diff", "before/dags", "after/dags", "--format=json").json["unknown"]
        ]

    assert diff(("a", 2, 1)) == []
    assert diff(("b", 1, 1)) == ["d.copy"]
    assert diff(("a", 1, 2)) == ["d.python"]


def gate(cli):
    return cli("diff", "dags", "--base=HEAD", "--fail-on=breaking", "--format=json")


@pytest.mark.parametrize("module", ["queries", "lib.queries"])
def test_removing_a_helper_that_is_still_imported_blocks(repository, cli, module):
    repository.write(path := f"dags/{module.replace('.', '/')}.py", f"LOAD = {LOAD!r}")
    repository.dag(pipeline("LOAD"), f"from {module} import LOAD")
    commit()
    Path(path).unlink()
    done = gate(cli)
    assert (done.code, "queries" in done.err) == (2, True)


@pytest.mark.parametrize("read", ["open(path).read()", "Path(path).read_text()"])
def test_an_absolute_path_in_a_variable_leads_into_each_side(repository, cli, monkeypatch, read):
    repository.write("src/load.sql", LOAD)
    monkeypatch.setenv("AIRFLOW_VAR_CFG", f'{{"root": "{Path.cwd()}"}}')
    path = "json.loads(Variable.get('cfg'))['root'] + '/src/load.sql'"
    repository.dag(pipeline(read), f"from pathlib import Path\npath = {path}")
    commit()
    rename_in("src/load.sql")
    assert broken(gate(cli).json) == BREAK


def test_a_folder_that_was_moved_is_compared_with_its_old_self(repository, cli):
    repository.dag(pipeline(), path="old/d.py")
    commit()
    git("mv", "old", "dags")
    rename_in("dags/d.py")
    assert broken(gate(cli).json) == BREAK


def test_a_file_that_is_mended_and_renamed_is_not_all_added(repository, cli):
    repository.dag(pipeline(), "raise ValueError", "dags/old.py")
    commit()
    Path("dags/old.py").unlink()
    repository.dag(pipeline())
    done = gate(cli)
    assert (done.json["added"], "d.load cannot be compared" in done.out) == ([], True)


def test_an_untouched_file_whose_error_varies_does_not_block(repository, cli):
    repository.dag(pipeline())
    repository.dag("pass", "import time; raise ValueError(time.time())", "dags/bad.py")
    commit()
    assert gate(cli).code == 0
