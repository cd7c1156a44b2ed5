"""Reads the declared datasets of DAG files. It runs no task and needs no Airflow database."""

import logging
import os
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from airflow_lineage_provider import settings
from airflow_lineage_provider.compat import conf
from airflow_lineage_provider.compat.tasks import dag_files, empty_dag_bag
from airflow_lineage_provider.dags.declared import TaskDataset, judge_declared, task_validator
from airflow_lineage_provider.dags.options import Options
from airflow_lineage_provider.dags.source_lines import SourceLines
from airflow_lineage_provider.dags.sql_tasks import SqlReader, TaskSql
from airflow_lineage_provider.dags.warehouses import TaskWarehouses
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import Finding, Location
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.validation import DAG_IMPORT_FAILED, Policy


@dataclass(frozen=True)
class Declaration:
    file: str
    line: int | None
    dag_id: str
    task_id: str
    declared: TaskDataset


@dataclass(frozen=True)
class DagTask:
    task: Any
    location: Location
    options: Options
    declared: list[TaskDataset]
    sql: TaskSql
    lines: SourceLines

    def declarations(self) -> Iterator[Declaration]:
        file, ids = self.location.file or "", (self.task.dag_id, self.task.task_id)
        for declared in self.declared:
            yield Declaration(file, self.lines.line(self.task, declared.place), *ids, declared)
        for declared in self.sql.datasets:
            yield Declaration(file, self.lines.line(self.task, "sql"), *ids, declared)


@dataclass(frozen=True)
class DagFolder:
    dag_ids: tuple[str, ...]
    tasks: tuple[DagTask, ...]
    """Every task, with or without lineage."""
    problems: tuple[Finding, ...]
    """Files that cannot be imported, and options that the listener would ignore."""
    has_failures: bool = False

    @cached_property
    def declarations(self) -> tuple[Declaration, ...]:
        """Finding their lines takes about as long as importing the files."""
        return tuple(each for task in self.tasks for each in task.declarations())


def read_dag_folder(
    path: str | os.PathLike[str], policy: Policy | None = None, warehouses: TaskWarehouses | None = None
) -> DagFolder:
    """Import a folder of DAG files, or one file, as Airflow would. Files are named by way of `path`.

    SQL is read, and `from_connection` is resolved, only if `warehouses` is given.
    """
    given, root = Path(path), Path(path).absolute()
    if not root.exists():
        raise LineageError(f"{given} does not exist. Give a folder of DAG files, or one file.")
    policy = policy or settings.policy()
    folders = []
    with _silence(), _importable(root if root.is_dir() else root.parent):
        bag = empty_dag_bag(str(root))
        for file in sorted(dag_files(str(root), safe_mode=_safe_mode())):
            shown = str(given / Path(file).relative_to(root))
            folders.append(_read_file(bag, file, shown, policy, warehouses))
    return _join(folders)


def read_dag(dag: Any, policy: Policy | None = None) -> DagFolder:
    """Read the declared datasets of a DAG that is already imported."""
    return _read_dag(dag, dag.fileloc, SourceLines(dag.fileloc), policy or settings.policy(), None)


def _read_file(
    bag: Any, file: str, shown: str, policy: Policy, warehouses: TaskWarehouses | None
) -> DagFolder:
    lines = SourceLines(file)
    bag.import_errors.clear()
    try:
        with lines.watching():
            dags = bag.process_file(file, safe_mode=_safe_mode())
    except SystemExit:
        dags, bag.import_errors[file] = [], traceback.format_exc()
    failures = [
        each for error in bag.import_errors.values() for each in _failure(file, shown, str(error), policy)
    ]
    in_order = sorted(dags, key=lambda dag: dag.dag_id)
    read = [_read_dag(dag, shown, lines, policy, warehouses) for dag in in_order]
    return _join([*read, DagFolder((), (), tuple(failures), bool(bag.import_errors))])


def _read_dag(
    dag: Any, file: str, lines: SourceLines, policy: Policy, warehouses: TaskWarehouses | None
) -> DagFolder:
    reader = warehouses and SqlReader(dag, warehouses)
    tasks = []
    for task in dag.tasks:
        judge = task_validator(task, None, policy, warehouses.locate if warehouses else None)
        sql = reader.read(task, judge) if reader else TaskSql()
        location = Location(file, lines.task_line(task))
        tasks.append(
            DagTask(task, location, judge.options, judge_declared(task, judge, sql.datasets), sql, lines)
        )
    problems = tuple(problem for each in tasks for problem in each.options.problems)
    return DagFolder((dag.dag_id,), tuple(tasks), problems)


def _failure(file: str, shown: str, trace: str, policy: Policy) -> list[Finding]:
    """The traceback's line and last words. The code that it quotes may hold a secret that looks harmless."""
    numbers = re.findall(rf'File "{re.escape(file)}", line (\d+)', trace)
    message = re.split(r'(?m)^  File ".*\n(?:    .*\n)*', trace)[-1].strip()
    found = policy.finding(DAG_IMPORT_FAILED, redact(message), "mend the file, so that it can be checked")
    return [finding.at(Location(shown, int(numbers[-1]) if numbers else None)) for finding in found]


def _join(folders: list[DagFolder]) -> DagFolder:
    return DagFolder(
        tuple(dag_id for folder in folders for dag_id in folder.dag_ids),
        tuple(task for folder in folders for task in folder.tasks),
        tuple(dict.fromkeys(problem for folder in folders for problem in folder.problems)),
        any(folder.has_failures for folder in folders),
    )


def _safe_mode() -> bool:
    return bool(conf.getboolean("core", "dag_discovery_safe_mode", fallback=True))


@contextmanager
def _importable(folder: Path) -> Iterator[None]:
    """DAG files import their neighbours, since Airflow puts their folder on the path.

    Those modules are forgotten afterwards, so that another version of the folder gets its own.
    """
    imported, was_unwritten = set(sys.modules), sys.dont_write_bytecode
    sys.dont_write_bytecode = True  # Reading a working tree must not change it.
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        sys.dont_write_bytecode = was_unwritten
        if str(folder) in sys.path:
            sys.path.remove(str(folder))
        added = sys.modules.keys() - imported
        own = {name for name in added if "." not in name and (folder / name).is_dir()}
        own |= {name for name in added if (folder / f"{name}.py").is_file()}
        for name in added:
            if name.partition(".")[0] in own and _lies_in(sys.modules[name], folder):
                del sys.modules[name]


def _lies_in(module: ModuleType, folder: Path) -> bool:
    """A namespace package has no file."""
    return Path(getattr(module, "__file__", None) or folder).is_relative_to(folder)


@contextmanager
def _silence() -> Iterator[None]:
    """What DAG files print would spoil a JSON document, and Airflow logs import errors unredacted."""
    with ExitStack() as stack:
        nowhere = stack.enter_context(Path(os.devnull).open("w"))
        stack.callback(logging.disable, logging.root.manager.disable)
        logging.disable(logging.CRITICAL)
        for number, stream in ((1, sys.__stdout__), (2, sys.__stderr__)):
            if stream:
                stream.flush()
                saved = os.dup(number)
                stack.callback(os.close, saved)
                stack.callback(os.dup2, saved, number)
                stack.callback(stream.flush)
                os.dup2(nowhere.fileno(), number)
        stack.enter_context(redirect_stdout(nowhere))
        stack.enter_context(redirect_stderr(nowhere))
        yield
