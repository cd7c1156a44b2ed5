"""Finds the rule for a task: the team's own, or the one in the table of providers' operators."""

import logging
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from airflow.configuration import conf

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.extraction.arguments import (
    airflow_classes,
    module_of,
    operator_class,
    python_callable,
)
from airflow_lineage_provider.project_file import OperatorRule, ProjectFile, read_project_file, upward

log = logging.getLogger(__name__)

_given: Sequence[OperatorRule] | None = None


class Match(NamedTuple):
    rule: OperatorRule
    base: type | None
    """The class that the rule names. None if it names a callable."""


def use_rules(rules: Sequence[OperatorRule]) -> None:
    """For a process that reads one version of a repository, whose project file is known."""
    global _given
    _given = rules


def team_rule(task: Any) -> Match | None:
    """A rule for its callable comes first, and then that for the nearest of its classes."""
    found = project_file_of(task.dag.fileloc) if _given is None else None
    rules = found[1].operator if found else _given or ()
    by_callable = {rule.callable: rule for rule in rules if rule.callable}
    for name in callable_names(task) if by_callable else ():
        if name in by_callable:
            return Match(by_callable[name], None)
    for base in operator_class(task).__mro__ if rules else ():
        for rule in rules:
            if any(_names(name, base) for name in rule.class_names):
                return Match(rule, base)
    return None


def callable_names(task: Any) -> list[str]:
    """What a rule may call a Python task's function: with all of its module, with less, and with none."""
    function = python_callable(task)
    module, name = (getattr(function, key, None) for key in ("__module__", "__name__"))
    if not isinstance(name, str) or not name.isidentifier():
        return []
    parts = module.split(".") if isinstance(module, str) else []
    # Airflow makes up the name of a DAG file's module.
    if str(module).startswith("unusual_prefix_"):
        folder, file = Path(conf.get("core", "dags_folder")), Path(task.dag.fileloc).with_suffix("")
        parts = list(file.relative_to(folder).parts if file.is_relative_to(folder) else file.parts)
    names = [name]
    for part in takewhile(str.isidentifier, reversed(parts)):
        names.insert(0, f"{part}.{names[0]}")
    return names


def provider_rule(task: Any) -> Match | None:
    found = ((provider_rules(base.__name__).get(base.__name__), base) for base in airflow_classes(task))
    return next((Match(rule, base) for rule, base in found if rule), None)


@cache
def provider_rules(named: str = "") -> dict[str, OperatorRule]:
    """Only the entries that have this text are parsed, since a task needs one at most."""
    entries = (f"[[operator]]\n{each}" for each in _provider_entries() if named in each)
    table = tomllib.loads("\n".join(entries))
    return {name: rule for rule in msgspec.convert(table, ProjectFile).operator for name in rule.class_names}


@cache
def _provider_entries() -> list[str]:
    text = Path(__file__).with_name("providers.toml").read_text(encoding="utf-8")
    return text.split("\n[[operator]]\n")[1:]


def _names(name: str, kind: type) -> bool:
    """A class may be imported from its package, and a stand-in knows only the package that is missing."""
    module, _, own = name.rpartition(".")
    shorter, longer = sorted((f"{module}.", f"{module_of(kind)}."), key=len)
    return own == kind.__name__ and (not module or longer.startswith(shorter))


def project_file_of(dag_file: str) -> tuple[Path, ProjectFile] | None:
    """That of a running task, with its path. A DAG of a bundle may lie outside the DAG folder."""
    folder, own = Path(conf.get("core", "dags_folder")), Path(dag_file).parent
    try:
        file = upward(folder if own.is_relative_to(folder) else own)
        return _read(file, file.stat().st_mtime_ns) if file else None
    except OSError:
        return None


@lru_cache(maxsize=16)
def _read(file: Path, _changed_at: int) -> tuple[Path, ProjectFile] | None:
    try:
        return file, read_project_file(file)
    except LineageError as error:
        log.warning("The project file is not used. %s", error)
        return None
