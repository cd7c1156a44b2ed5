"""The child's side: it imports Airflow once, forks for each repository, and that fork forks its workers."""

import gc
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from airflow_lineage_provider import settings
from airflow_lineage_provider.compat import dag_files as airflow
from airflow_lineage_provider.dagbag.request import FileAnswer, Request
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.redaction import redact

if TYPE_CHECKING:
    from airflow_lineage_provider.dagbag.file import FileReader

_MOST_WORKERS = 8
_MOST_FILES = 50
"""Of one worker, which never frees what a file has made."""
_PRELOADED = (
    f"{__package__}.file",
    "airflow_lineage_provider.sql.statements.script",
    "airflow.providers.openlineage.extractors",
)


def serve(descriptor: str) -> None:
    parent = Connection(int(descriptor))
    with TemporaryDirectory(prefix="airflow-lineage-") as scratch, suppress(EOFError, ConnectionError):
        config, options = settings.config_file(), airflow.standalone_options(Path(scratch))
        options["AIRFLOW_CONFIG"] = str(config if config.exists() else Path(scratch, "airflow.cfg"))
        # Cosmos would keep what `dbt ls` says in a Variable.
        options["AIRFLOW__COSMOS__ENABLE_CACHE"] = "False"
        if _reported(parent, lambda: _import_airflow(options | {"AIRFLOW_HOME": scratch})):
            while not os.waitpid(_fork(_serve_one, parent, parent.recv(), options), 0)[1]:
                pass
    # Airflow's own tidying at exit takes a second, and has nothing to do.
    os._exit(0)


def _import_airflow(environment: dict[str, str]) -> None:
    os.environ.update(environment)
    # Imports make many objects and little garbage, so the usual pace only wastes time.
    gc.set_threshold(200_000)
    # A team's cluster policies are its code, so each file imports its own version of them.
    sys.modules["airflow_local_settings"] = None  # type: ignore[assignment]
    for module in _PRELOADED:
        import_module(module)
    import_module("airflow_lineage_provider.extraction.extractors").import_extractors()
    airflow.skip_deployment_checks()
    airflow.warm_up()
    del sys.modules["airflow_local_settings"]
    gc.freeze()


def _reported(parent: Connection, work: Callable[[], None]) -> bool:
    """Whether the work went well. If not, the parent has been told why."""
    try:
        work()
    except LineageError as error:
        parent.send(LineageError(str(error)))
    except Exception as error:  # noqa: BLE001 - the parent could not see a traceback
        reason = redact(f"{type(error).__name__}: {error}")
        parent.send(LineageError(f"Airflow cannot read DAG files here ({reason})."))
    else:
        return True
    return False


def _fork(work: Callable[..., None], *arguments: object) -> int:
    if pid := os.fork():
        return pid
    code = 1
    try:
        work(*arguments)
        code = 0
    finally:
        os._exit(code)


def _serve_one(parent: Connection, request: Request, options: dict[str, str]) -> None:
    from airflow_lineage_provider.dagbag.file import FileReader
    from airflow_lineage_provider.dagbag.isolation import enter

    def read() -> None:
        enter(request, options)
        with ExitStack() as stack:
            _Pool(parent, FileReader(request, stack), request.import_timeout).read()

    _reported(parent, read)


@dataclass
class _Worker:
    pid: int
    file: str
    earlier: FileAnswer | None
    """The answer of a first try."""
    heard_at: float
    files: int = 1


class _Pool:
    """As in Airflow, a file can neither stop nor change another. A worker ends once one has left traces."""

    def __init__(self, parent: Connection, reader: "FileReader", seconds: int) -> None:
        self._parent, self._reader, self._seconds = parent, reader, seconds
        self._waiting: list[tuple[str, FileAnswer | None]] = [(file, None) for file in reader.files()[::-1]]
        self._workers: dict[Connection, _Worker] = {}

    def read(self) -> None:
        self._parent.send(len(self._waiting))
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        try:
            while self._waiting or self._workers:
                while self._waiting and len(self._workers) < min(cores, _MOST_WORKERS):
                    self._start(*self._waiting.pop())
                # The parent sends nothing now, so it is ready only if it has gone.
                if self._parent in (ready := wait([self._parent, *self._workers], 0.5)):
                    return
                for pipe in list(self._workers):
                    self._hear(pipe, pipe in ready or pipe.poll())
        finally:
            for pipe in list(self._workers):
                self._end(pipe)

    def _start(self, file: str, earlier: FileAnswer | None) -> None:
        ours, theirs = Pipe()

        def work(file: str, is_retry: bool) -> None:
            os.setpgid(0, 0)
            self._parent.close()
            ours.close()
            # It says at most twice a second that it is still at work.
            beat = lru_cache(1)(lambda _: theirs.send(None))
            while True:
                theirs.send(self._reader.read(file, lambda: beat(time.monotonic() // 0.5), is_retry=is_retry))
                file, is_retry = theirs.recv()

        with theirs:
            self._workers[ours] = _Worker(_fork(work, file, bool(earlier)), file, earlier, time.monotonic())

    def _hear(self, pipe: Connection, is_ready: bool) -> None:
        worker = self._workers[pipe]
        if not is_ready and not 0 < self._seconds < time.monotonic() - worker.heard_at:
            return
        try:
            answer = pipe.recv() if is_ready else self._reader.lost(worker.file, is_slow=True)
        except (EOFError, ConnectionError):
            answer = self._reader.lost(worker.file, is_slow=False)
        if answer is None:
            worker.heard_at = time.monotonic()
            return
        if answer.left_traces or worker.files == _MOST_FILES or not self._waiting:
            self._end(pipe)
        else:
            file, earlier = self._waiting.pop()
            with suppress(ConnectionError):  # It is then heard of as a crash.
                pipe.send((file, bool(earlier)))
            self._workers[pipe] = _Worker(worker.pid, file, earlier, time.monotonic(), worker.files + 1)
        if answer.may_retry and not worker.earlier:
            self._waiting.append((worker.file, answer))
        else:
            # A second try counts unless it has failed too.
            has_failed = (answer.file["unread"] or {}).get("has_failed")
            self._parent.send(worker.earlier if worker.earlier and has_failed else answer)
        if self._waiting:
            self._reader.prepare(answer)

    def _end(self, pipe: Connection) -> None:
        """With whatever the file has started."""
        pid = self._workers.pop(pipe).pid
        for kill in (os.killpg, os.kill):
            with suppress(ProcessLookupError, PermissionError):
                kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        pipe.close()
