"""Child Pythons and shell commands."""

import os
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from airflow_lineage_provider.compat import find
from tests.support.capture import captured
from tests.support.postgres import PASSWORD, sql

INSERT = "INSERT INTO public.copy (note) SELECT note FROM public.source WHERE note <> 'hunter'"
CHILD = f"""
import os, sys, psycopg2
def work():
    with psycopg2.connect(sys.argv[1]) as connection:
        connection.cursor().execute({INSERT!r})
assert not [name for name in sys.modules if name.startswith(("airflow", "msgspec"))]
"""
PYTHON = sys.executable


@pytest.fixture(scope="module")
def url(new_database):
    sql(url := new_database(), "CREATE TABLE source (note text); CREATE TABLE copy (note text)")
    return url


def check(seen):
    assert ([each.partition(".")[2] for each in seen.inputs + seen.outputs], seen.gaps) == (
        ["public.source", "public.copy"],
        [],
    )
    assert (len(seen.job.columns) > 0, "hunter" in seen.text, PASSWORD in seen.text) == (True, False, False)


@pytest.mark.parametrize(
    "end",
    [
        "work()",
        "work(); os.kill(os.getpid(), 9)",
        "os.wait() if os.fork() else (work(), os._exit(0))",
        "import subprocess; work() if sys.argv[2:] else subprocess.run([sys.executable, *sys.argv, 'x'])",
        "import multiprocessing as m\nif __name__ == '__main__': "
        "m.get_context('spawn').Process(target=work).start()",
    ],
)
def test_a_child_python_is_followed(url, tmp_path, end):
    (script := tmp_path / "load.py").write_text(CHILD + end)
    check(captured(lambda: subprocess.run([PYTHON, script, url])))


def test_a_script_under_a_shell_is_followed_whatever_its_environment(url, tmp_path):
    (script := tmp_path / "load").write_text(f"#!{PYTHON}{CHILD}work()")
    script.chmod(0o700)
    check(captured(lambda: subprocess.run(["/bin/bash", "-c", f"cd /; {script} $URL"], env={"URL": url})))
    check(captured(lambda: os.system(f"{PYTHON} {script} {url}")))


def test_a_child_keeps_its_paths_and_its_own_sitecustomize(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("print('own')")
    code = (
        "import os, sys, sitecustomize; print(sys.path, sorted(os.environ.items()), sitecustomize.__file__)"
    )
    said, before = [], dict(os.environ)

    def body():
        said.append(subprocess.check_output([PYTHON, "-c", code], env={"PYTHONPATH": str(tmp_path)}))
        assert dict(os.environ) == before

    body()
    captured(body)
    assert (said[0][:3], said[1]) == (b"own", said[0])
    assert b"AIRFLOW_LINEAGE_CAPTURE" not in subprocess.check_output("env")


def test_psql_is_read_once_it_has_succeeded(url):
    check(captured(lambda: subprocess.run(["psql", url, "-c", INSERT])))
    check(
        captured(
            lambda: subprocess.run(
                f'psql "$URL" -c {shlex.quote(INSERT)}', shell=True, env=os.environ | {"URL": url}
            )
        )
    )
    script = f"psql {url} <<'END'\nCOPY public.source FROM STDIN;\nhunter's\n\\.\n{INSERT};\nEND"
    seen = captured(lambda: subprocess.run(script, shell=True))
    assert (len(seen.outputs), seen.gaps, "hunter" in seen.text) == (2, [], False)
    seen = captured(lambda: subprocess.run(["psql", url, "-c", INSERT + " AND absent"]))
    assert (seen.outputs, seen.gaps) == ([], ["`psql` was not seen to succeed"])


@pytest.mark.parametrize(
    ("words", "gap"),
    [
        ([PYTHON, "-I", "-c", "'hunter'"], f"nothing says what `{Path(PYTHON).name}` reads or writes"),
        (["sort", "hunter"], "nothing says what `sort` reads or writes"),
        (["bash", "-c", "KEY=hunter; $KEY"], "nothing says what the program in a variable"),
        (["bash", "-c", 'KEY=a/hunter; env A=b "${KEY}" c'], "nothing says what the program in a variable"),
        (["bash", "-c", 'KEY="hunter two"; sh -c "$KEY"'], "nothing says what the program in a variable"),
        (["bash", "-c", "KEY=/hunter; $KEY/sort"], "nothing says what `sort` reads or writes"),
        (
            [PYTHON, "-c", "import subprocess; subprocess.run(['sort', 'hunter'])"],
            "one of its processes ran `sort`",
        ),
    ],
)
def test_a_program_that_is_not_followed_is_a_gap(words, gap):
    seen = captured(lambda: (subprocess.run([PYTHON, "-c", ""]), subprocess.run(words)))
    assert ([each[: len(gap)] for each in seen.gaps], "hunter" in seen.text) == ([gap], False)


def test_a_variable_that_only_the_run_knows_leaves_no_gap_in_a_bash_task(url, monkeypatch):
    monkeypatch.setenv("URL", url)
    bash = find("airflow.providers.standard.operators.bash", "airflow.operators.bash").BashOperator
    command = f'psql "$URL" -c "{INSERT}"'
    check(captured(lambda: subprocess.run(["bash", "-c", command]), bash, bash_command=command))


def test_a_release_that_is_not_known_is_left_alone_and_logged_once(tmp_path, caplog):
    (tmp_path / "pymysql.py").write_text("answer = 42")
    command = [PYTHON, "-c", "import pymysql; assert pymysql.answer"]
    seen = captured(lambda: [subprocess.run(command, cwd=tmp_path, check=True) for _ in range(2)])
    assert seen.gaps == ["capture failed on this release of pymysql (ModuleNotFoundError)"]
    assert caplog.text.count("Capture failed on") == 1


def test_a_command_may_be_an_iterator():
    captured(lambda: subprocess.run(map(str, ["test", 1, "=", 1]), check=True))


def test_a_script_gets_its_own_module_that_is_named_like_one_of_pythons(tmp_path):
    (tmp_path / "token.py").write_text("is_own = True")
    (script := tmp_path / "load.py").write_text("from token import is_own")
    seen = captured(lambda: subprocess.run([PYTHON, script], check=True))
    assert seen.gaps == ["capture saw it use no dataset"]


def test_one_python_that_is_followed_does_not_speak_for_another(tmp_path):
    for name in ("first.py", "second.py"):
        (tmp_path / name).touch()
    script = f"{PYTHON} -u first.py; {PYTHON} < first.py; {{}} {PYTHON} second.py"
    gaps = [
        captured(partial(subprocess.run, script.format(each), shell=True, cwd=tmp_path)).gaps
        for each in ("", "PYTHONPATH=.")
    ]
    unknown = f"nothing says what `{Path(PYTHON).name}` reads or writes"
    assert gaps == [["capture saw it use no dataset"], [unknown]]
