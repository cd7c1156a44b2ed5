"""Finds the dbt projects of one version of a repository, and gets each its manifest."""

import filecmp
import logging
import os
import re
import signal
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen, TimeoutExpired
from typing import Any

from airflow_lineage_provider.dagbag.project import Project
from airflow_lineage_provider.dbt.project import DbtProject, find_projects
from airflow_lineage_provider.redaction import redact

log = logging.getLogger(__name__)

_BUILD_SECONDS = 1800
_OFTEN_IGNORED = ("profiles.yml", "package-lock.yml")


def dbt_projects(project: Project, *, may_build: bool) -> Iterator[DbtProject]:
    """Those of the project file, and then those that it does not list."""
    home, found = project.file.parent if project.file else project.root, find_projects(project.root)
    listed = [DbtProject.of(home, entry, found) for entry in project.settings.dbt]
    for own in (_beside_other(each, project) for each in listed):
        is_missing = own.path and not own.path.exists()
        yield _built(own, project) if is_missing and may_build else own
    taken = {each.folder for each in listed}
    yield from (DbtProject(home, folder) for folder in found if folder not in taken)


def _beside_other(own: DbtProject, project: Project) -> DbtProject:
    """Git ignores artifacts, so one version may have them alone. A manifest fits only the very same files."""

    def theirs(path: Path | None) -> Path | None:
        is_inside = path and project.other_root and path.is_relative_to(project.root)
        other = Path(str(project.other_root), path.relative_to(project.root)) if path and is_inside else None
        return other if other and other.exists() else None

    def differs(path: Path | None) -> bool:
        return bool(
            path and path.exists() and (other := theirs(path)) and not filecmp.cmp(path, other, False)
        )

    if own.catalog and not own.catalog.exists():
        own = replace(own, catalog=theirs(own.catalog) or own.catalog)
    if not (own.path and own.folder and (path := theirs(own.path))):
        return own
    is_alike = own.digest == DbtProject(own.home, theirs(own.folder)).digest
    is_alike &= not any(differs(each / name) for each in (own.home, own.folder) for name in _OFTEN_IGNORED)
    if own.path.exists():
        return replace(own, outdated=not is_alike and not differs(own.path))
    if not is_alike or (own.entry and own.entry.build and differs(project.file)):
        return own
    return replace(own, home=theirs(own.home) or own.home, folder=theirs(own.folder), path=path)


def _built(own: DbtProject, project: Project) -> DbtProject:
    if not (command := own.entry and own.entry.build):
        return own
    log.info("Running `build` for %s", own.name)
    env = project.env | {name: project.own(value) for name, value in os.environ.items()}
    streams: dict[str, Any] = {"stdin": DEVNULL, "stdout": PIPE, "stderr": STDOUT}
    with Popen(command, shell=True, cwd=own.home, env=env, start_new_session=True, **streams) as process:
        try:
            said = process.communicate(timeout=_BUILD_SECONDS)[0].decode(errors="replace")
        except TimeoutExpired:
            return replace(own, failure=f"its `build` takes more than {_BUILD_SECONDS} s")
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode or not (own.path and own.path.exists()):
        why = "failed" if process.returncode else "wrote no manifest there"
        return replace(own, failure=f"its `build` {why}: {_plain(said)}")
    return own


def _plain(said: str) -> str:
    """The end of what it printed, without colours and times, so that a fault reads alike each time."""
    return redact(" ".join(re.sub(r"\x1b\[[\d;]*m|\d\d:\d\d:\d\d", "", said).split()))[-300:]
