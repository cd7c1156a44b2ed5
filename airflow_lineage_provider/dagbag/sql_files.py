"""Finds the SQL files that a change touches, and that no task was seen to use."""

import builtins
import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any

from airflow_lineage_provider.dagbag.git import is_ignored
from airflow_lineage_provider.dagbag.project import Project, is_installed
from airflow_lineage_provider.dbt.project import DBT_PROJECT
from airflow_lineage_provider.model import DagFiles

_SQL = re.compile(r"\.[sh]ql(\.j2|\.jinja2?)?$", re.IGNORECASE)


def watch_sql_files(dags: Path) -> set[str]:
    """An empty set, which gets the path in the DAG folder of each SQL file that this process then opens."""
    (opened := _watching(dags)).clear()
    return opened


@cache
def _watching(dags: Path) -> set[str]:
    opened = set[str]()

    def noting(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            file = function(*args, **kwargs)
            if _SQL.search(name := str(getattr(file, "name", ""))):
                opened.add(os.path.relpath(os.path.realpath(name), dags))
            return file

        return call

    for module in (builtins, io):
        vars(module)["open"] = noting(module.open)
    return opened


def unused_changes(old: Project, before: DagFiles, new: Project, after: DagFiles) -> Iterator[str]:
    """A sentence for each. A file counts as used if a DAG file opens it, and has a task that changed."""
    was, now = _texts(old), _texts(new)
    used, kept = _used(before, after) | _used(after, before), {*was.values()} & {*now.values()}
    for path in sorted((was.keys() | now.keys()) - used):
        what = "is new" if path not in was else "changed" if path in now else "is gone"
        is_moved = what != "changed" and was.get(path, now.get(path)) in kept
        if was.get(path) == now.get(path) or is_moved:
            continue
        project, files = (new, after) if path in now else (old, before)
        if not is_ignored(project.dags / path) and not _is_set_aside(project, files, project.dags / path):
            yield f"{path} {what}, and no task was seen to use it. A task may open it when it runs."


def _used(side: DagFiles, other: DagFiles) -> set[str]:
    same = {(task.job.id, task.job.fingerprint) for task in other.tasks}
    changed = (file for file in side.files if {(e.job.id, e.job.fingerprint) for e in file.tasks} - same)
    return {path for file in changed for path in file.sql_files}


def _texts(project: Project) -> dict[str, bytes]:
    """Definitions and dbt's files are compared as what they define. Layout does not count."""
    defining = [each for each in project.listed("definitions") if not project.dags.is_relative_to(each)]
    found = {}
    for folder, below, names in os.walk(project.dags):
        is_others = is_installed(folder) or (DBT_PROJECT in names and folder != str(project.dags))
        below[:] = (name for name in below if not is_others and not name.startswith("."))
        for file in (Path(folder, name) for name in names if not is_others and _SQL.search(name)):
            if not file.is_symlink() and not any(map(file.is_relative_to, defining)):
                with suppress(OSError):
                    found[file.relative_to(project.dags).as_posix()] = b" ".join(file.read_bytes().split())
    return found


def _is_set_aside(project: Project, files: DagFiles, sql: Path) -> bool:
    """Whether an .airflowignore lists it. That may only be for speed, so no DAG file must name it either."""
    lists = (each / ".airflowignore" for each in sql.parents if each.is_relative_to(project.folder))
    if not any(_lists(each, sql.relative_to(each.parent)) for each in lists if each.is_file()):
        return False
    sources = (project.dags / file.path for file in files.files if file.dag_ids)
    name = re.compile(rb"\b%s\b" % re.escape(os.fsencode(sql.stem)))
    return not any(name.search(each.read_bytes()) for each in sources if each.is_file())


def _lists(ignore_file: Path, path: Path) -> bool:
    """By a glob or by a regular expression, since an option says which the file has."""
    lines = (line.partition("#")[0].strip() for line in ignore_file.read_text(errors="replace").splitlines())
    for pattern in filter(None, lines):
        with suppress(re.error):
            names = (*path.parts, *map(str, (path, *path.parents[:-1])))
            if any(fnmatch(name, pattern.strip("/")) for name in names) or re.search(pattern, str(path)):
                return True
    return False
