"""Drafts the entries of a project file that only the team can confirm. Each is a comment."""

import ast
import json
import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from warnings import catch_warnings

from airflow_lineage_provider import gaps
from airflow_lineage_provider.dbt.project import COMPILE, DbtProject, find_projects
from airflow_lineage_provider.model import Location, TaskLineage
from airflow_lineage_provider.project_file import upward

_PROPOSED = 10
_UNKNOWN = (gaps.UNKNOWN_OPERATOR.code, gaps.OWN_CODE.code)
_NAMES_DATA = re.compile(r"(?i)table|path|file|bucket|key|ur[il]|source|target|dest|sql|query|conn_id|schema")
_WRITTEN = re.compile(r"(?i)target|dest|dst|out|new|^to_")


def dbt_drafts(root: Path, conn_id: str | None) -> Iterator[str]:
    """Nothing says for sure which connection is the warehouse, or which target the tasks use."""
    for folder in find_projects(root):
        own = folder.relative_to(root)
        manifest = Path(
            own, str(DbtProject(root, folder).settings.get("target-path", "target")), "manifest.json"
        )
        options = f" --project-dir {shlex.quote(str(own))}" * (folder != root)
        if (profiles := upward(folder, "profiles.yml")) and profiles.is_relative_to(root):
            options += f" --profiles-dir {shlex.quote(os.path.relpath(profiles.parent, root))}"
        has_packages = any((folder / name).exists() for name in ("packages.yml", "dependencies.yml"))
        build = f"dbt deps{options} && " * has_packages + COMPILE + options
        entry = {"manifest": str(manifest), "conn_id": conn_id or "CONNECTION", "build": build}
        said = "Check the warehouse's conn_id, and that `build` compiles for the target of your tasks."
        values = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in entry.items())
        yield _comment([f"{said} Then uncomment this.", "[[dbt]]", *values])


def rule_drafts(tasks: Iterable[TaskLineage]) -> list[str]:
    """One for each of the most common unknown operators and functions."""
    found: dict[tuple[str, str], list[Iterable[str]]] = defaultdict(list)
    calls = cache(_calls)
    for task in tasks:
        if task.location and task.job.operator and any(gap.code in _UNKNOWN for gap in task.job.gaps):
            if task.job.callable:
                found["callable", task.job.callable].append(task.parameters)
            elif task.job.operator.isidentifier() and not task.job.operator.startswith(("Python", "Bash")):
                found["class", task.job.operator].append(_keywords(calls(task.location.file), task.location))
    common = sorted(found.items(), key=lambda item: (-len(item[1]), item[0]))[:_PROPOSED]
    return [_comment(_draft(*key, uses)) for key, uses in common]


def _comment(lines: Iterable[str]) -> str:
    return "".join(f"# {line}\n" for line in lines)


def _draft(key: str, name: str, uses: list[Iterable[str]]) -> Iterator[str]:
    """It never exempts: names cannot show that a task moves no data. With no entry, the rule is refused."""
    arguments = [each for each in dict.fromkeys(chain(*uses)) if each.isidentifier() and each != "task_id"]
    names = list(filter(_NAMES_DATA.search, arguments))
    yield f"Nothing says what {name} reads or writes (tasks: {len(uses)}). Check and uncomment this draft."
    yield from ("[[operator]]", f'{key} = "{name}"')
    conn_id = next((f"{{{{ {each} }}}}" for each in names if each.endswith("conn_id")), "CONNECTION")
    sides: dict[str, list[str]] = defaultdict(list)
    for each in names:
        side, value = "outputs" if _WRITTEN.search(each) else "inputs", f'"{{{{ {each} }}}}"'
        if "table" in each:
            sides[side].append(f'{{ conn_id = "{conn_id}", table = {value} }}')
        elif re.search("path|file|ur[il]", each):
            sides[side].append(f"{{ uri = {value} }}")
    yield from (f"{side} = [{', '.join(entries)}]" for side, entries in sorted(sides.items()))
    if query := next((each for each in names if each in ("sql", "query")), None):
        yield f'sql = {{ conn_id = "{conn_id}", text = "{{{{ {query} }}}}" }}'
    elif lacking := [f"`{side}`" for side in ("inputs", "outputs") if side not in sides]:
        yield f"# Add its {' and '.join(lacking)}, the `sql` that it runs, or the `command` that it starts."
        yield from [f"# Its arguments are {', '.join(arguments)}."] if arguments else ()


def _calls(file: str) -> list[ast.Call]:
    with suppress(OSError, SyntaxError, ValueError), catch_warnings(action="ignore"):
        return [node for node in ast.walk(ast.parse(Path(file).read_bytes())) if isinstance(node, ast.Call)]
    return []


def _keywords(calls: list[ast.Call], location: Location) -> list[str]:
    """Those of the call that makes a task."""
    here = (call for call in calls if call.lineno == location.line)
    given = ([each.arg for each in call.keywords if each.arg] for call in here)
    return next((each for each in given if "task_id" in each), [])
