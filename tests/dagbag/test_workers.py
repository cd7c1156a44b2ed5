"""A worker may read several files, and none of them can tell."""

import os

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
