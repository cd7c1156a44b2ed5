"""A file that names its repository by the deployed path gets the repository's files."""

from pathlib import Path

import pytest

from tests.dagbag.test_two_versions import BREAK, LOAD, READER, commit, gate, rename_in
from tests.team.test_diff import broken

HEAD = "import glob\nfrom pathlib import Path\n"
LISTINGS = {
    "glob": "glob.glob(FOLDER + '/*.sql')",
    "deep": "glob.glob(FOLDER + '/**/*.sql', recursive=True)",
    "path": "Path(FOLDER).glob('*.sql')",
    "rglob": "Path(FOLDER).rglob('*.sql')",
    "iterdir": "[each for each in Path(FOLDER).iterdir() if each.is_file()]",
    "walk": "[f'{top}/{name}' for top, _, names in os.walk(FOLDER) for name in names]",
    "scandir": "[each.path for each in os.scandir(FOLDER) if each.is_file()]",
    "guarded": "[f'{FOLDER}/{name}' for name in (os.listdir(FOLDER) if os.path.isdir(FOLDER) else [])]",
}


def write_lister(repository, folder, listing=LISTINGS["path"], path="dags/d.py"):
    tasks = f"for each in {listing}:\n"
    tasks += "    Sql(task_id=Path(each).stem, conn_id='db', sql=Path(each).read_text())\n"
    repository.dag(tasks + READER, f"{HEAD}FOLDER = {folder!r}", path)


def test_each_way_to_list_a_folder_gives_the_deployed_paths(repository):
    repository.write("dags/sql/load.sql", LOAD)
    task = "Task(task_id={!r}, outlets=[s3(str(each)[1:]) for each in {}])"
    tasks = "\n".join(task.format(*each) for each in LISTINGS.items())
    repository.dag(tasks, f"{HEAD}FOLDER = '/opt/airflow/dags/sql'")
    assert repository.outputs() == dict.fromkeys(LISTINGS, (["s3://lake/opt/airflow/dags/sql/load.sql"], []))


@pytest.mark.parametrize(
    ("deployed", "own"),
    [
        ("/opt/airflow/dags/sql", "dags/sql"),
        ("/opt/airflow/dags/repo/sql", "sql"),
        ("/home/airflow/gcs/dags/sql", "dags/sql"),
        ("/usr/local/airflow/include/sql", "include/sql"),
        ("/srv/etl/sql", "src/sql"),
        ("/srv/etl/other", "sql"),
    ],
)
def test_each_version_reads_its_own_files(repository, cli, deployed, own):
    repository.write("airflow-lineage.toml", 'mounts = { "/srv/etl" = "src", "/srv/etl/other/" = "sql" }')
    repository.write(f"{own}/load.sql", LOAD)
    write_lister(repository, deployed)
    commit()
    rename_in(f"{own}/load.sql")
    assert broken(gate(cli).json) == BREAK


@pytest.mark.parametrize("way", ["deployed", "absolute", "link"])
def test_a_folder_that_a_change_removes_takes_its_tasks_with_it(repository, cli, tmp_path, way):
    repository.write("dags/sql/load.sql", LOAD)
    (tmp_path / "link").symlink_to(Path.cwd())
    top = {"deployed": "/opt/airflow", "absolute": Path.cwd(), "link": tmp_path / "link"}[way]
    write_lister(repository, f"{top}/dags/sql")
    commit()
    Path("dags/sql/load.sql").unlink()
    Path("dags/sql").rmdir()
    assert broken(gate(cli).json) == BREAK


def test_templates_and_imports_follow_the_deployed_path(repository):
    repository.write("dags/sql/load.sql", "DELETE FROM raw.{{ params.table }}")
    repository.write("dags/lib/names.py", "TABLE = 'a'")
    repository.dag(
        "Sql(task_id='t', conn_id='db', sql='load.sql', params={'table': names.TABLE})",
        "import sys; sys.path.append('/opt/airflow/dags/lib'); import names",
        options="schedule=None, template_searchpath='/opt/airflow/dags/sql'",
    )
    assert repository.outputs() == {"t": (["postgres://db:5432/shop.raw.a"], [])}


def test_writing_is_never_led_into_the_repository(repository, tmp_path):
    repository.write("airflow-lineage.toml", f'mounts = {{ "{tmp_path}/app" = "dags" }}')
    repository.dag("pass", f"open('{tmp_path}/app/made', 'w')")
    (problem,) = repository.coverage()["problems"]
    assert ("FileNotFoundError" in problem["message"], Path("dags/made").exists()) == (True, False)


def test_a_missing_folder_is_named_however_it_is_listed(repository, cli):
    for name, listing in LISTINGS.items():
        write_lister(repository, f"/opt/airflow/dags/no_{name}/", listing, f"dags/{name}.py")
    found = repository.coverage()
    assert {each["name"] for each in found["stand_ins"]} == {f"/opt/airflow/dags/no_{e}" for e in LISTINGS}
    assert all("`mounts`" in each["fix"] for each in found["stand_ins"] + found["problems"])
    assert "no_deep', in 1 file, which may have more tasks" in cli("coverage", "--dags", "dags").out


def test_a_missing_file_or_a_folder_that_the_repository_lacks_hides_nothing(repository):
    asked = "os.path.exists('/srv/etl/a.cfg'); list((Path(__file__).parent / 'sql').glob('*'))"
    repository.dag("pass", HEAD + asked)
    repository.dag("pass", "os.path.isdir('/srv/etl')", "dags/e.py")
    assert repository.coverage()["stand_ins"] == []
