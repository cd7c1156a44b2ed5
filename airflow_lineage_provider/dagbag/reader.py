"""The parent's side: it starts the server, sends it a repository, and joins the answers."""

import atexit
import logging
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import msgspec

from airflow_lineage_provider import settings
from airflow_lineage_provider.dagbag.dbt import dbt_projects
from airflow_lineage_provider.dagbag.exports import read_connections, read_variables
from airflow_lineage_provider.dagbag.project import Project
from airflow_lineage_provider.dagbag.request import FileAnswer, Request
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.graph.definitions import gaining, with_definitions
from airflow_lineage_provider.model import DagFile, DagFiles, Location, StandIn, UnreadFile
from airflow_lineage_provider.naming.registry import register_store, registered_stores
from airflow_lineage_provider.progress import Progress, no_progress
from airflow_lineage_provider.validation import Policy

log = logging.getLogger(__name__)
_BAD_CONNECTION = (
    "The connection %r counts as missing, since Airflow cannot read it. Check its port and its extra, "
    "and in a URI, percent-encode the password."
)
_SECONDS_TO_END = 5
_STEP = "Reading DAG files"
# This package may be on the path only because Airflow put it there.
_START = (
    f"import sys; sys.path.append(sys.argv[1]); from {__package__}.server import serve; serve(sys.argv[2])"
)

Supply = Callable[[StandIn], str | None]
"""Gives a Variable or a connection that the environment and the project's files lack."""


def read_dags(
    dags: str | os.PathLike[str],
    *,
    policy: Policy | None = None,
    catalog: str | None = None,
    project: Project | None = None,
    supply: Supply | None = None,
    with_models: bool = False,
    with_fingerprints: bool = True,
    progress: Progress = no_progress,
) -> DagFiles:
    """Import a folder of DAG files, or one file, as Airflow would, and extract each task's lineage.

    No task runs, and no Airflow database is needed. `catalog` is the location of the one that names tables.
    `with_models` also traces the columns of dbt's models.
    """
    if not (project.dags if project else Path(dags)).exists():
        raise LineageError(f"{dags} does not exist. Give a folder of DAG files, or one file.")
    project = project or Project.of(Path(dags))
    project.listed("definitions")  # a wrong path is an error here, and not in the child
    is_path = catalog is not None and "://" not in catalog
    request = Request(
        project,
        os.fspath(dags),
        policy or settings.policy(),
        str(Path(catalog).expanduser().absolute()) if catalog and is_path else catalog,
        read_variables(project.listed("variables")),
        read_connections(project.listed("connections")),
        # Inside a task, these would tell a file to make only that task's DAG.
        {name: value for name, value in os.environ.items() if not name.startswith("_AIRFLOW")},
        [str(Path(each).absolute()) for each in sys.path],
        str(Path.cwd()),
        registered_stores(),
        settings.number("import_timeout"),
        tuple(dbt_projects(project, may_build="AIRFLOW_CTX_TASK_ID" not in os.environ and not supply)),
        with_models,
        with_fingerprints,
    )
    found = _read(request, progress)
    while supply:
        variables, connections = (
            {each.name: value for each in found.stand_ins if each.kind == kind and (value := supply(each))}
            for kind in ("variable", "connection")
        )
        if variables.keys() <= request.variables.keys() and connections.keys() <= request.connections.keys():
            break
        request.variables.update(variables)
        request.connections.update(connections)
        found = _read(request, progress)
    return _with_columns(request, found, progress)


def _with_columns(request: Request, found: DagFiles, progress: Progress) -> DagFiles:
    """Read those files again whose SQL lacks the columns of a table that another file creates."""
    for _ in found.lineages:
        defined = with_definitions(found.lineages, {})
        only = frozenset(
            file.path
            for file in found.files
            # A file has had the columns of the last round, and those of its own tables.
            if gaining(file.lineages, with_definitions(file.lineages, request.defined), defined)
        )
        if not only:
            break
        request = replace(request, defined=defined, only=only)
        again = {file.path: file for file in _read(request, progress).files if not file.unread}
        files = (file if file.unread else again.get(file.path, file) for file in found.files)
        found = DagFiles(found.folder, tuple(files))
    return found


def _read(request: Request, progress: Progress) -> DagFiles:
    answers = _server.ask(request, progress)
    for store in {store.key: store for answer in answers for store in answer.stores}.values():
        register_store(store)
    for conn_id in sorted({each for answer in answers for each in answer.bad_connections}):
        log.warning(_BAD_CONNECTION, conn_id)
    helpers = {os.path.relpath(path, request.project.dags) for answer in answers for path in answer.helpers}
    files = sorted((msgspec.convert(each.file, DagFile) for each in answers), key=lambda file: file.path)
    # A module that another file imports is not expected to have a DAG.
    kept = (each for each in files if each.path not in helpers or not each.unread or each.unread.has_failed)
    return DagFiles(request.shown, tuple(_without_doubles(kept, request.shown)))


def _without_doubles(files: Iterator[DagFile], shown: str) -> Iterator[DagFile]:
    """As in Airflow, the second DAG of one ID is an error."""
    first: dict[str, str] = {}
    for file in files:
        doubled = [dag for dag in file.dag_ids if first.setdefault(dag, file.path) != file.path]
        if not doubled:
            yield file
            continue
        cause = f"the DAG {doubled[0]!r} is also in {first[doubled[0]]}"
        yield msgspec.structs.replace(
            file,
            dag_ids=tuple(dag for dag in file.dag_ids if dag not in doubled),
            tasks=tuple(task for task in file.tasks if task.job.dag not in doubled),
            unread=UnreadFile(Location(str(Path(shown, file.path))), cause, "give each DAG an ID of its own"),
        )


class _Server:
    """A process that imports Airflow once, which takes seconds, and then forks for each repository."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._started_for: object = None
        atexit.register(self._stop)

    def ask(self, request: Request, progress: Progress) -> list[FileAnswer]:
        with self._lock:
            try:
                progress(_STEP, 0, None)
                self.start()
                self._is_asked = True
                self._pipe.send(request)
                answers, total = [], self._receive()
                for done in range(total):
                    answers.append(self._receive())
                    progress(_STEP, done + 1, total)
            except BaseException as error:
                self._stop()
                if isinstance(error, EOFError | ConnectionError):
                    raise LineageError("The process that reads DAG files ended before its time.") from None
                raise
            return answers

    def _receive(self) -> Any:
        if isinstance(message := self._pipe.recv(), LineageError):
            raise message
        return message

    def start(self) -> None:
        """A command calls it before its own imports, so that the two processes start side by side."""
        config = settings.config_file()
        wanted = os.getpid(), config.exists() and (config, config.stat().st_mtime_ns)
        if self._process and self._process.poll() is None and wanted == self._started_for:
            return
        self._stop()
        self._pipe, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2]), str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                # What a DAG file prints would spoil a JSON document, and Airflow logs errors unredacted.
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        self._started_for, self._owner, self._is_asked = wanted, os.getpid(), False

    def _stop(self) -> None:
        """The server and its children end, and tidy up, once the pipe is closed."""
        process, self._process = self._process, None
        if process and self._owner == os.getpid():
            self._pipe.close()
            if not self._is_asked:
                process.send_signal(signal.SIGINT)  # It may still be importing Airflow.
            try:
                process.wait(_SECONDS_TO_END)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


_server = _Server()
start_reader = _server.start
