import io
import os
import pty
import subprocess
import sys

import pytest

from airflow_lineage_provider import api
from airflow_lineage_provider.cli import progress as progress_module
from airflow_lineage_provider.progress import counting, logged_progress
from tests.support.cli import COMMAND
from tests.support.mappings import chain


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_log_gets_periodic_lines():
    often, seldom = [], []
    for lines, every in ((often, 0), (seldom, 3600)):
        progress = logged_progress(lambda form, text, lines=lines: lines.append(text), every)
        assert list(counting(range(1200), "Reading", progress, 1200)) == list(range(1200))
    assert (often[-2:], seldom) == (["Reading: 1,000 of 1,200", "Reading: 1,200 of 1,200"], [])


def test_a_terminal_gets_a_bar(load):
    load.write(chain(3))
    screen, terminal = pty.openpty()
    env = os.environ | {"TERM": "xterm"}
    subprocess.run(
        [COMMAND, *load.arguments()], stdout=subprocess.DEVNULL, stderr=terminal, env=env, check=True
    )
    shown = os.read(screen, 100_000).decode(errors="replace")
    os.close(terminal)
    os.close(screen)
    assert "Reading rows" in shown
    assert "━" in shown


@pytest.mark.newest
def test_dag_files_get_a_bar_on_a_terminal_and_nothing_on_a_pipe(cli, tmp_path, monkeypatch):
    (tmp_path / "d.py").write_text("from airflow_lineage_provider.compat import DAG\ndag = DAG('d')")
    monkeypatch.setattr(progress_module, "logged_progress", lambda: logged_progress(print, every=0))
    assert cli("coverage", "--dags", tmp_path).err == ""
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    with progress_module.progress_display(logs=False) as progress:
        api.diff(tmp_path, tmp_path, progress=progress)
    wanted = ["Reading DAG files before the change", "Reading DAG files after the change", "1/1"]
    assert [each for each in wanted if each not in screen.getvalue()] == [], screen.getvalue()
