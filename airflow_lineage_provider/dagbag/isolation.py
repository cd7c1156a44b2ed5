"""Makes a process see one version of a repository: its modules, its files and its working directory."""

import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from typing import Any

from airflow_lineage_provider.dagbag.paths import redirect
from airflow_lineage_provider.dagbag.project import Project, is_installed
from airflow_lineage_provider.dagbag.request import Request
from airflow_lineage_provider.extraction.extractors.dbt import use_projects
from airflow_lineage_provider.extraction.operator_rules import use_rules
from airflow_lineage_provider.extraction.sql_definitions import use_definitions
from airflow_lineage_provider.naming.registry import register_store

_own_folders: list[str] = []


def enter(request: Request, options: dict[str, str]) -> None:
    """Call it once, in a process that has imported Airflow with these options and none of the team's code."""
    project = request.project
    first, last = ([str(path) for path in paths] for paths in (project.first_paths, project.last_paths))
    _own_folders.extend(f"{folder.rstrip('/')}/" for folder in (*first, *last))
    given = {name: project.own(value) for name, value in request.environment.items()}
    given["PYTHONPATH"] = os.pathsep.join(map(project.own, given.get("PYTHONPATH", "").split(os.pathsep)))
    home = given.get("AIRFLOW_HOME")
    last += [f"{home}/config", f"{home}/plugins"] if home else []
    last += filter(None, [given.get("AIRFLOW__CORE__PLUGINS_FOLDER")])
    folders = {"AIRFLOW__CORE__DAGS_FOLDER": str(project.folder)}
    defaults = {"AIRFLOW_HOME": str(project.home), "AIRFLOW__CORE__PLUGINS_FOLDER": f"{project.home}/plugins"}
    os.environ.clear()
    os.environ.update(defaults | project.env | given | folders | options)
    _set_constants(os.environ["AIRFLOW_HOME"], str(project.folder))

    sys.path[:] = dict.fromkeys([*first, *map(project.own, request.python_path), *last])
    sys.path_importer_cache.clear()
    sys.meta_path.insert(0, _OwnVersionFinder(project))
    # A provider of the team's own may have been imported with Airflow.
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and (is_own(file) or project.own(file) != file):
            del sys.modules[name]
    working = Path(project.own(request.working_folder))
    os.chdir(working if working.is_relative_to(project.root) and working.is_dir() else project.root)
    os.environ["PWD"] = str(Path.cwd())
    _keep_from_writing_bytecode()
    use_rules(project.settings.operator)
    use_definitions(project.listed("definitions"))
    use_projects(request.dbt)
    redirect(project)
    for store in request.stores:
        register_store(store)


@cache
def is_own(file: str | None) -> bool:
    """Whether the file is part of the team's repository."""
    if not file or file.startswith("<") or is_installed(file):
        return False
    return os.path.realpath(file).startswith(tuple(_own_folders)) or file.startswith(tuple(_own_folders))


def is_own_module(module: object) -> bool:
    own = getattr(module, "__dict__", {})
    # A folder with no code is a git submodule that is not checked out.
    folders = (each for each in own.get("__path__") or () if is_own(each))
    return is_own(own.get("__file__")) or any(any(Path(each).rglob("*.py")) for each in folders)


class _OwnVersionFinder:
    """An editable install, or a path that a file adds, may lead into the other version or the deployment."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if path is not None:
            return None
        sys.path[:] = [self._project.own(self._project.mounted(str(each))) for each in sys.path]
        if self._project.other_root is None:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, None, target) for finder in others)), None)
        found = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
        if not found or (own := self._project.own(found)) == found:
            return spec
        if spec := PathFinder.find_spec(name, [str(Path(own).parent)]):
            return spec
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)


def _set_constants(home: str, dags: str) -> None:
    """DAG files find their neighbours through these."""
    plugins = os.environ["AIRFLOW__CORE__PLUGINS_FOLDER"]
    vars(sys.modules["airflow.settings"]).update(AIRFLOW_HOME=home, DAGS_FOLDER=dags, PLUGINS_FOLDER=plugins)
    vars(sys.modules["airflow.configuration"]).update(AIRFLOW_HOME=home)


def _keep_from_writing_bytecode() -> None:
    """Reading a working tree must not change it. A library imports many times faster with its bytecode."""
    write = SourceFileLoader.set_data

    def write_for_libraries(loader: SourceFileLoader, *args: Any, **kwargs: Any) -> None:
        if not is_own(loader.path):
            write(loader, *args, **kwargs)

    SourceFileLoader.set_data = write_for_libraries  # type: ignore[method-assign, assignment]
