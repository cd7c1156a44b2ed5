"""A worker may read several files, and none of them can tell."""

import os
from collections import Counter

from airflow_lineage_provider.dagbag import read_dags

TRACES = {
    "os.environ['LEFT'] = '1'": "'LEFT' in os.environ",
    "os.environ.setdefault('LEFT', '1')": "'LEFT' in os.environ",
    "os.chdir('dags')": "not Path('dags').exists()",
    "Sql.left = 1": "hasattr(Sql, 'left')",
    "setattr(json, 'left', 1)": "hasattr(json, 'left')",
    "exec('Task.left = 1')": "hasattr(Task, 'left')",
    "Sql.template_fields_renderers.update(left='sql')": "'left' in Sql.template_fields_renderers",
    "names = json.__all__; names += ['left']": "'left' in json.__all__",
    "import csv; csv.register_dialect('left')": "'left' in __import__('csv').list_dialects()",
    "from json import left": "hasattr(json, 'left')",
    "shared.NAMES.append(1)": "shared.NAMES",
    "list(map(os.environ.setdefault, ['LEFT'], ['1']))": "'LEFT' in os.environ",
    "list(map(os.chdir, ['dags']))": "not Path('dags').exists()",
    "dict.update(Sql.template_fields_renderers, left=1)": "'left' in Sql.template_fields_renderers",
    "Sql.template_fields_renderers.__ior__({'left': 1})": "'left' in Sql.template_fields_renderers",
    "type.__setattr__(Sql, 'left', 1)": "hasattr(Sql, 'left')",
    "class Own(Sql): pass\nOwn.template_fields_renderers |= {'left': 1}": (
        "'left' in Sql.template_fields_renderers"
    ),
    "from airflow.models import Pool; Pool.left = 1": "hasattr(__import__('airflow').models.Pool, 'left')",
    "Variable.get('left') == 'a'": "False",
}
HEAD = "from pathlib import Path\nfrom common import shared\n"


def outputs():
    files = read_dags("dags").files
    return {file.path: [each.name for task in file.tasks for each in task.job.outputs] for file in files}


def test_no_file_sees_what_the_one_before_it_has_done(repository):
    repository.write("dags/common/shared.py", "NAMES = []")
    # With more files of each kind than there are workers, some reader follows a writer.
    copies = range(min(len(os.sched_getaffinity(0)), 8))
    for number, (trace, is_seen) in enumerate(TRACES.items()):
        for copy in copies:
            repository.dag("pass", HEAD + trace, f"dags/f{number:02}_a{copy}.py")
            task = f"Task(task_id='t', outlets=[s3('seen' if {is_seen} else 'clean')])"
            repository.dag(task, HEAD, f"dags/f{number:02}_b{copy}.py")
    readers = {path: names for path, names in outputs().items() if "_b" in path}
    assert readers == {f"f{n:02}_b{copy}.py": ["clean"] for n in range(len(TRACES)) for copy in copies}


def test_plain_files_share_workers_and_a_crash_loses_only_its_own_file(repository):
    tasks = "own = Task(task_id='t', outlets=[s3(Path('/proc/self').resolve().name)]); own.retries = 2"
    for number in range(20):
        repository.dag(tasks, "from pathlib import Path", f"dags/f{number:02}.py")
    repository.dag(tasks, "os._exit(3)", "dags/f15.py")
    found = outputs()
    assert [path for path, names in found.items() if not names] == ["f15.py"]
    assert len({name for names in found.values() for name in names}) <= 9


def test_a_library_that_asks_for_something_at_its_import_does_so_for_each_file(
    repository, monkeypatch, tmp_path
):
    asks = (
        "from airflow.models import Variable\ntry: KEY = Variable.get('key')\nexcept Exception: KEY = 'dev'"
    )
    repository.write(tmp_path / "site-packages/asking.py", asks)
    repository.write(tmp_path / "site-packages/importing.py", "from names import KEY")
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    repository.write("dags/names.py", "import os; KEY = os.environ['KEY_OF_TEAM']")
    repository.write("v.json", '{"key": "prod"}')
    repository.write("airflow-lineage.toml", 'variables = "v.json"\nenv = { KEY_OF_TEAM = "prod" }')
    for number in range(20):
        library = ("asking", "importing")[number % 2]
        repository.dag(
            "Task(task_id='t', outlets=[s3(KEY)])", f"from {library} import KEY", f"dags/f{number}.py"
        )
    found = Counter((file.tasks[0].job.outputs[0].name, file.own_modules) for file in read_dags("dags").files)
    assert found == {("prod", ()): 10, ("prod", ("names",)): 10}


def test_a_library_gets_the_environment_that_each_file_sets(repository, monkeypatch, tmp_path):
    repository.write(
        tmp_path / "site-packages/staged.py", "import os; KEY = os.getenv('STAGE_OF_TEAM', 'dev')"
    )
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    for number in range(10):
        before = f"os.environ['STAGE_OF_TEAM'] = 's{number}'; from staged import KEY"
        repository.dag("Task(task_id='t', outlets=[s3(KEY)])", before, f"dags/f{number}.py")
    assert outputs() == {f"f{number}.py": [f"s{number}"] for number in range(10)}
