"""Finds in a repository what would replace its stand-ins, and writes that as a project file."""

import ast
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from warnings import catch_warnings

from msgspec.structs import replace

from airflow_lineage_provider import gaps
from airflow_lineage_provider.dagbag.exports import read_connections, read_variables
from airflow_lineage_provider.dagbag.git import is_ignored
from airflow_lineage_provider.dagbag.project import Project
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import DagFiles, Location, StandIn, TaskLineage
from airflow_lineage_provider.project_file import ProjectFile

_SKIPPED = {"node_modules", "site-packages", "__pycache__", "tests", "test", "venv"}
_EXPORTS = {"variables": ("var", read_variables), "connections": ("conn", read_connections)}
_LARGEST_EXPORT = 5_000_000
_DEEPEST = 5
_NAMED = 8
_PROPOSED = 10
_UNKNOWN = (gaps.UNKNOWN_OPERATOR.code, gaps.OWN_CODE.code)
_NAMES_DATA = re.compile(r"(?i)table|path|file|bucket|key|ur[il]|source|target|dest|sql|query|conn_id|schema")
_WRITTEN = re.compile(r"(?i)target|dest|dst|out|new|^to_")
# For each key of the project file: the kind of stand-in that it replaces, and an example.
_KEYS = {
    "python_path": ("module", '["src"]'),
    "variables": ("variable", '["variables.json"]'),
    "connections": ("connection", '["connections.json"]'),
    "env": ("environment", '{ STAGE = "prod" }'),
}
_HINTS = {
    "module": "Folders to import from, beside the repository's root and its plugins folder.",
    "variable": "Files as `airflow variables export` writes them, or YAML.",
    "connection": "Files as `airflow connections export` writes them. "
    "Leave the passwords out, since none is needed.",
    "environment": "Environment variables. They apply only while files are read.",
}


def find_dag_folder(root: Path) -> Path:
    """The nearest folder that is called `dags`."""
    advice = "Name the DAG folder with --dags."
    named = [folder for folder, _ in _walk(root) if folder.name == "dags"]
    if not named:
        raise LineageError(f"No folder in {root} is called `dags`. {advice}")
    found = sorted(named, key=lambda each: len(each.parts))
    if found[1:] and len(found[0].parts) == len(found[1].parts):
        raise LineageError(f"Both {found[0]} and {found[1]} are called `dags`. {advice}")
    return found[0]


def improved(project: Project, files: DagFiles, notes: list[str]) -> ProjectFile:
    """The project's settings, with each folder and file that has something which a stand-in stands for."""
    wanted = {kind: {each.name for each in files.stand_ins if each.kind == kind} for kind in _HINTS}
    wanted["variable"] |= {name for file in files.files for name in file.defaulted}
    wanted["variable"] -= read_variables(project.listed("variables")).keys()
    folders, settings = list(_walk(project.root)), project.settings
    found = {"python_path": _best(wanted["module"], dict(_importable(folders)), notes)}
    for key, (word, read) in _EXPORTS.items():
        exports = (folder / name for folder, names in folders for name in names if _is_export(name, word))
        found[key] = _best(wanted[_KEYS[key][0]], {file: _names_in(file, read) for file in exports}, notes)
    for key, paths in found.items():
        added = (path.relative_to(project.root).as_posix() for path in paths)
        settings = replace(settings, **{key: tuple(dict.fromkeys([*getattr(settings, key), *added]))})
    return settings


def project_text(settings: ProjectFile, stand_ins: Iterable[StandIn]) -> str:
    """A key with nothing found is there as a comment, and so are the names that are still missing."""
    blocks = ["# How airflow-lineage reads this repository. Paths are relative to this file.\n"]
    for key, (kind, example) in _KEYS.items():
        names = [json.dumps(each.name) for each in stand_ins if each.kind == kind]
        more = f" and {len(names) - _NAMED} more" if names[_NAMED:] else ""
        missing = f"# Still missing: {', '.join(names[:_NAMED])}{more}\n" if names else ""
        value = getattr(settings, key)
        entry = f"{key} = {json.dumps(list(value), ensure_ascii=False)}" if value else f"# {key} = {example}"
        blocks.append(f"# {_HINTS[kind]}\n{missing}{entry}\n")
    return "\n".join(blocks)


def rules_text(tasks: Iterable[TaskLineage]) -> str:
    """A draft for each of the most common unknown operators. It is a comment, since it is a guess."""
    found: dict[tuple[str, str], list[list[str]]] = defaultdict(list)
    calls = cache(_calls)
    for task in tasks:
        if task.location and task.job.operator and any(gap.code in _UNKNOWN for gap in task.job.gaps):
            given = _keywords(calls(task.location.file), task.location)
            function, named = given.get("python_callable"), given.get("op_kwargs")
            if isinstance(function, ast.Name | ast.Attribute):
                keys = named.keys if isinstance(named, ast.Dict) else ()
                names = [str(key.value) for key in keys if isinstance(key, ast.Constant)]
                found["callable", ast.unparse(function).rpartition(".")[2]].append(names)
            elif task.job.operator.isidentifier() and not task.job.operator.startswith(("Python", "Bash")):
                found["class", task.job.operator].append(list(given))
    common = sorted(found.items(), key=lambda item: (-len(item[1]), item[0]))[:_PROPOSED]
    drafts = ("".join(f"# {line}\n" for line in _draft(*key, uses)) for key, uses in common)
    return "".join(f"\n{draft}" for draft in drafts)


def _draft(key: str, name: str, uses: list[list[str]]) -> Iterator[str]:
    names = [each for each in dict.fromkeys(chain(*uses)) if each.isidentifier() and _NAMES_DATA.search(each)]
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
    elif not sides:
        yield 'exempt = "it moves no data"  # or give its inputs and outputs'


def _calls(file: str) -> list[ast.Call]:
    with suppress(OSError, SyntaxError, ValueError), catch_warnings(action="ignore"):
        return [node for node in ast.walk(ast.parse(Path(file).read_bytes())) if isinstance(node, ast.Call)]
    return []


def _keywords(calls: list[ast.Call], location: Location) -> dict[str, ast.expr]:
    """Those of the call that makes a task."""
    here = (call for call in calls if call.lineno == location.line)
    given = ({each.arg: each.value for each in call.keywords if each.arg} for call in here)
    return next((each for each in given if "task_id" in each), {})


def _walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    for path, folders, files in os.walk(root):
        is_deep = len(Path(path).parts) - len(root.parts) >= _DEEPEST
        folders[:] = sorted(name for name in folders if not (is_deep or name[0] == "." or name in _SKIPPED))
        yield Path(path), sorted(files)


def _importable(folders: list[tuple[Path, list[str]]]) -> Iterator[tuple[Path, set[str]]]:
    """Each folder that is no package itself, with the modules that it would give."""
    packages = {folder for folder, names in folders if "__init__.py" in names}
    for folder, names in folders:
        if folder not in packages or folder.name == "plugins":
            modules = {name.removesuffix(".py") for name in names if name.endswith(".py")}
            yield folder, modules | {each.name for each in packages if each.parent == folder}


def _is_export(name: str, word: str) -> bool:
    return re.fullmatch(rf"(?i).*{word}.*\.(json|ya?ml|env)", name) is not None


def _names_in(file: Path, read: Callable[[list[Path]], Mapping[str, str]]) -> set[str]:
    with suppress(LineageError, OSError):
        return set(read([file])) if file.stat().st_size < _LARGEST_EXPORT else set()
    return set()


def _best(wanted: set[str], offers: dict[Path, set[str]], notes: list[str]) -> Iterator[Path]:
    """The one that has the most of what is wanted, and then others for the rest."""
    while offers and wanted & offers[best := max(offers, key=lambda path: len(wanted & offers[path]))]:
        if others := [path for path in offers if path != best and offers[path] >= wanted & offers[best]]:
            listed = " or ".join(os.path.relpath(path) for path in others[:_NAMED])
            notes.append(f"{os.path.relpath(best)} was chosen, but {listed} would do too. Check the choice.")
        if is_ignored(best):
            notes.append(
                f"git ignores {os.path.relpath(best)}, so CI will lack it. Make it there, or commit a copy."
            )
        wanted = wanted - offers[best]
        yield best
