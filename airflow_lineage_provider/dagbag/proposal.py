"""Finds in a repository what would replace its stand-ins, and writes that as a project file."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from airflow_lineage_provider.dagbag import compose
from airflow_lineage_provider.dagbag.exports import PREFIXES, read_connections, read_variables
from airflow_lineage_provider.dagbag.git import is_ignored
from airflow_lineage_provider.dagbag.project import Project
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import DagFiles, StandIn
from airflow_lineage_provider.project_file import ProjectFile

_SKIPPED = {"node_modules", "site-packages", "__pycache__", "tests", "test", "venv"}
_EXPORTS = {"variables": ("var", read_variables), "connections": ("conn", read_connections)}
_LARGEST_EXPORT = 5_000_000
_DEEPEST = 5
_NAMED = 8
# For each key of the project file: the kind of stand-in that it replaces, and an example.
_KEYS = {
    "python_path": ("module", '["src"]'),
    "variables": ("variable", '["variables.json"]'),
    "connections": ("connection", '["connections.json"]'),
    "env": ("environment", '{ STAGE = "prod" }'),
    "mounts": ("folder", '{ "/app/sql" = "sql" }'),
}
_HINTS = {
    "module": "Folders to import from, beside the repository's root and its plugins folder.",
    "variable": "Files as `airflow variables export` writes them, or YAML.",
    "connection": "Files as `airflow connections export` writes them. "
    "Leave the passwords out, since none is needed.",
    "environment": "Environment variables. They apply only while files are read.",
    "folder": "For a path in your deployment, the folder that is there. /opt/airflow/dags needs no entry.",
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
        kind = _KEYS[key][0]
        offers = {file: _names_in(file, read, wanted[kind], PREFIXES[kind]) for file in exports}
        # A Compose file is often for a laptop, so it counts only for what no export has.
        exported = set().union(*(offers[file] for file in offers if not compose.is_compose_file(file.name)))
        offers |= {file: offers[file] - exported for file in offers if compose.is_compose_file(file.name)}
        found[key] = _best(wanted[kind], offers, notes)
    for key, paths in found.items():
        added = (path.relative_to(project.root).as_posix() for path in paths)
        settings = replace(settings, **{key: tuple(dict.fromkeys([*getattr(settings, key), *added]))})
    composed = (folder / name for folder, names in folders for name in names if compose.is_compose_file(name))
    return replace(settings, mounts=settings.mounts or _mounts(project, composed))


def _mounts(project: Project, files: Iterable[Path]) -> dict[str, str]:
    """Those of the service that mounts the DAG folder most closely, as far as they are not found anyway."""
    services: list[dict[str, Path]] = []
    for file in files:
        with suppress(LineageError, OSError):
            services += compose.volumes(file)
    for folder in (project.folder, *project.folder.parents):
        if found := next((each for each in services if folder in each.values()), None):
            return {
                deployed: own.relative_to(project.root).as_posix()
                for deployed, own in found.items()
                if own.is_relative_to(project.root)
                and project.mounted(deployed) != str(own)
                and not is_ignored(own)
            }
    return {}


def project_text(settings: ProjectFile, stand_ins: Iterable[StandIn]) -> str:
    """A key with nothing found is there as a comment, and so are the names that are still missing."""
    blocks = ["# How airflow-lineage reads this repository. Paths are relative to this file.\n"]
    for key, (kind, example) in _KEYS.items():
        names = [json.dumps(each.name) for each in stand_ins if each.kind == kind]
        more = f" and {len(names) - _NAMED} more" if names[_NAMED:] else ""
        missing = f"# Still missing: {', '.join(names[:_NAMED])}{more}\n" if names else ""
        value = getattr(settings, key)
        # An inline table of TOML differs from JSON only in its `=`.
        written = json.dumps(value, ensure_ascii=False, separators=(", ", " = "))
        entry = f"{key} = {written}" if value else f"# {key} = {example}"
        blocks.append(f"# {_HINTS[kind]}\n{missing}{entry}\n")
    return "\n".join(blocks)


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
    return compose.is_compose_file(name) or bool(re.fullmatch(rf"(?i).*{word}.*\.(json|ya?ml|env)", name))


def _names_in(
    file: Path, read: Callable[[list[Path]], Mapping[str, str]], wanted: set[str], prefix: str
) -> set[str]:
    with suppress(LineageError, OSError):
        given = read([file]) if file.stat().st_size < _LARGEST_EXPORT else {}
        return {name for name in wanted if name in given or prefix + name.upper() in given}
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
