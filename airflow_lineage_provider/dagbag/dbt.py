"""Finds the dbt projects of one version of a repository, and gets each its manifest."""

import filecmp
import logging
import os
import re
import signal
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen, TimeoutExpired
from typing import Any

from airflow_lineage_provider.dagbag.project import Project
from airflow_lineage_provider.dbt.project import DbtProject, find_projects
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.redaction import redact

log = logging.getLogger(__name__)

_BUILD_SECONDS = 1800
_PROFILES_DIR = re.compile(r"(?:--profiles-dir[= ]+|DBT_PROFILES_DIR=)[\"']?([^\s\"';&]+)")
_SHOWN = 400


def dbt_projects(project: Project, *, may_build: bool) -> Iterator[DbtProject]:
    """Those of the project file, and then those that it does not list."""
    home, found = project.file.parent if project.file else project.root, find_projects(project.root)
    listed = [DbtProject.of(home, entry, found) for entry in project.settings.dbt]
    for each in listed:
        own = _beside_other(each, project)
        is_built = _is_built(own, project)
        if not is_built and may_build and own.entry and own.entry.build:
            own = _built(own, project, own.entry.build)
            is_built = _is_built(own, project)
        yield replace(own, trusts_times=not is_built, needs_proof=bool(project.other_root) and not is_built)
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
    if not (own.path and own.folder and (path := theirs(own.path))) or own.path.exists():
        return own
    is_alike = own.digest == DbtProject(own.home, theirs(own.folder)).digest
    is_alike &= not any(map(differs, _often_ignored(own)))
    if not is_alike or (own.entry and own.entry.build and differs(project.file)):
        return own
    return replace(own, home=theirs(own.home) or own.home, folder=theirs(own.folder), path=path)


def _often_ignored(own: DbtProject) -> list[Path]:
    """The files that decide a manifest, and that may be in no commit or outside the project."""
    given = _PROFILES_DIR.findall((own.entry and own.entry.build) or "")
    tops = filter(None, (own.home, own.folder))
    folders = [Path(os.path.normpath(top / each)) for top in tops for each in (".", *given)]
    return [each / name for each in folders for name in ("profiles.yml", "package-lock.yml")]


def _stamp(own: DbtProject, project: Project) -> tuple[Path, str]:
    """A file beside the manifest, and a hash of the manifest with all that it is made of. Raises OSError."""
    assert own.path
    assert own.entry
    found = blake2b(repr((own.digest, own.entry.build, project.settings.env)).encode(), digest_size=16)
    for file in (own.path, *filter(Path.is_file, _often_ignored(own))):
        found.update(file.read_bytes())
    return own.path.with_name(f"{own.path.name}.built"), found.hexdigest()


def mark_as_built(own: DbtProject, project: Project) -> None:
    with suppress(OSError):
        Path.write_text(*_stamp(own, project))


def _is_built(own: DbtProject, project: Project) -> bool:
    """Any other manifest may be of other files, of another target, or left by a build that failed."""
    with suppress(OSError):
        file, text = _stamp(own, project)
        return file.read_bytes().strip() == text.encode()
    return False


def _built(own: DbtProject, project: Project, command: str) -> DbtProject:
    log.info("Running `build` for %s", own.name)
    env = project.env | {name: project.own(value) for name, value in os.environ.items()}
    started = time.time()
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
        return replace(own, failure=f"its `build` {why}: {_error_in(said)}")
    # A command may also fetch a manifest that was made elsewhere, or leave the one that was there.
    with suppress(LineageError):
        made = own.manifest and own.manifest.metadata.generated_at
        if made and made.timestamp() >= started:
            mark_as_built(own, project)
    return own


def _error_in(said: str) -> str:
    """Without colours and times, so that a fault reads alike each time. With no error of dbt's, the end."""
    plain = redact(re.sub(r"\x1b\[[\d;]*m", "", said))
    # Each of dbt's messages starts with the time.
    messages = [" ".join(each.split()) for each in re.split(r"(?m)^\d\d:\d\d:\d\d(?:\.\d+)?\s", plain)]
    own = [each for each in messages if not each.startswith("[WARNING]")]
    errors = (each for each in own if re.match(r"Encountered an error|(\w+ )?Error\b", each))
    error = " ".join(errors).replace("Encountered an error: ", "")
    is_traceback = "Traceback (most recent call last)" in error
    return error[:_SHOWN] if error and not is_traceback else " ".join(filter(None, own))[-_SHOWN:]
