"""Imports one DAG file, and extracts the lineage of its tasks."""

import inspect
import json
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext, suppress
from functools import cache
from hashlib import blake2b
from importlib import import_module
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from unittest.mock import patch

import msgspec
from msgspec.structs import replace
from openlineage.client.serde import Serde

from airflow_lineage_provider import gaps, settings
from airflow_lineage_provider.catalog import Catalog, is_catalog_file, open_for_reading
from airflow_lineage_provider.compat import DAG, find
from airflow_lineage_provider.compat.dag_files import dag_files, empty_dag_bag, safe_mode
from airflow_lineage_provider.compat.schedules import scheduling_assets
from airflow_lineage_provider.dagbag import failures, stand_ins
from airflow_lineage_provider.dagbag.request import FileAnswer, Request
from airflow_lineage_provider.dagbag.source_lines import SourceLines
from airflow_lineage_provider.dagbag.sql_files import watch_sql_files
from airflow_lineage_provider.dagbag.stand_ins import Usage
from airflow_lineage_provider.dagbag.stand_ins.texts import watched_code
from airflow_lineage_provider.dagbag.traces import Traces
from airflow_lineage_provider.dagbag.withholding import withheld
from airflow_lineage_provider.dbt.project import DbtProject
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.extraction import Context, extract, extract_listed, volatile
from airflow_lineage_provider.extraction.arguments import python_callable
from airflow_lineage_provider.extraction.dbt_warehouse import Warehouse
from airflow_lineage_provider.extraction.fingerprint import claim_of
from airflow_lineage_provider.extraction.lookups import Lookups
from airflow_lineage_provider.graph.definitions import gaining, with_definitions
from airflow_lineage_provider.model import DagFile, DatasetId, Job, Location, Read, TaskLineage, UnreadFile
from airflow_lineage_provider.model.task import ASSETS, TaskDataset
from airflow_lineage_provider.model.tree import dataset_id
from airflow_lineage_provider.naming.registry import registered_stores
from airflow_lineage_provider.redaction import redact, redact_name
from airflow_lineage_provider.redaction.values import redact_dataset
from airflow_lineage_provider.validation import is_asset

_NONE = re.compile(r"(?i)(?<![a-z])none(?![a-z])")
_LONGEST_CAUSE = 300


class FileReader:
    """It is made once for a repository. `read` is then called in a fork, since it changes its process."""

    def __init__(self, request: Request, stack: ExitStack) -> None:
        self._request, self._stack = request, stack
        self._catalog: Catalog | None = None
        self._usage: Usage | None = None
        # A catalog file is held in memory. A connection to a database cannot be shared with a fork.
        if request.catalog and is_catalog_file(request.catalog):
            self._open_catalog()
        self._dbt = {each.name: each for each in request.dbt if each.entry or request.with_models}
        # Each fork then finds the manifests read, and compared with their projects.
        self._dbt_gaps = {name: each.gap for name, each in self._dbt.items()}

    def files(self) -> list[str]:
        project, only = self._request.project, self._request.only
        # An .airflowignore counts for all the folders below it.
        found = dag_files(str(project.folder if project.dags.is_dir() else project.dags))
        own = [*self._dbt, *(each for each in found if Path(each).is_relative_to(project.dags))]
        return [each for each in own if only is None or self._path(each) in only]

    def read(self, file: str, still_working: Callable[[], None], *, is_retry: bool) -> FileAnswer:
        if file in self._dbt:
            return FileAnswer(msgspec.to_builtins(self._read_dbt(self._dbt[file], still_working)))
        request, lines, shown = self._request, SourceLines(file), self._shown(file)
        volatile.watch(request.project.root, request.project.other_root)
        sql_files = watch_sql_files(request.project.dags)
        usage, traces = self._new_usage(is_retry), Traces()
        with lines.watching():
            dags, error = _imported(file, str(request.project.folder))
        contexts = self._contexts(dags, usage.lookups)

        def read_task(task: Any, context: Context) -> TaskLineage:
            lineage = withheld(task, extract(task, context), usage.branch_of(task), usage.lookups)
            still_working()
            upstream = tuple(sorted(map(usage.lookups.shown, task.upstream_task_ids)))
            claim = claim_of(task, lineage) if request.with_models else None
            return replace(_plain(lineage, task, shown, lines), upstream=upstream, claim=claim)

        # Each task asks for a few options, which the file may have set, and Airflow is slow to find one.
        options = patch.object(settings, "airflow_option", cache(settings.airflow_option))
        with options, self._catalog.snapshot() if self._catalog else nullcontext():
            own = [(task, context) for context in contexts for task in context.dag.tasks]
            tasks, defined = [read_task(*each) for each in own], request.defined
            for _ in own:
                known, defined = defined, with_definitions(tasks, defined)
                if not (again := gaining(tasks, known, defined)):
                    break
                for context in contexts:
                    context.sql_contexts.defined = defined
                tasks = [read_task(*own[at]) if e.job.id in again else e for at, e in enumerate(tasks)]
        unread = self._unread(file, error, usage) if error or not dags else None
        lookups, modules = usage.lookups, traces.modules[0]
        helpers = set(modules.values()) - {Path(file)}
        found = DagFile(
            self._path(file),
            tuple(lookups.shown(dag.dag_id) for dag in dags),
            tuple(tasks),
            tuple(lookups.stand_ins),
            tuple(usage.hiding),
            unread,
            _digest([Path(file), *sorted(helpers)]),
            tuple(name for name, path in modules.items() if path in helpers),
            tuple(usage.defaulted),
            tuple(job for context in contexts for job in _schedules(context)),
            sql_files=tuple(sorted(sql_files)),
        )
        names = (str(each.name) for task in tasks for each in task.datasets)
        return FileAnswer(
            msgspec.to_builtins(found, enc_hook=str.__str__),
            registered_stores(),
            traces.libraries(usage),
            tuple(map(str, helpers)),
            usage.has_fallen_back and bool(error or any(map(_NONE.search, names))),
            tuple(lookups.bad_connections),
            bool(error) or not traces.remove(usage),
        )

    def _new_usage(self, is_retry: bool) -> Usage:
        """The stand-ins of a process all hold one, so it is emptied for each file."""
        usage = Usage(Lookups(self._request.variables, self._request.connections), is_retry)
        if self._usage is None:
            stand_ins.install(usage)
            self._usage = usage
        vars(self._usage).update(vars(usage))
        return self._usage

    def _read_dbt(self, project: DbtProject, still_working: Callable[[], None]) -> DagFile:
        """One that is listed and has no manifest gets no digest, so that it never counts as unchanged."""
        request, models = self._request, []
        lookups, gap = Lookups(request.variables, request.connections), self._dbt_gaps[project.name]
        try:
            if (manifest := project.manifest) and request.with_models:
                (context,) = self._contexts([None], lookups)
                for job in Warehouse(project, manifest, context.sql_contexts).jobs():
                    models.append(TaskLineage(job, job))
                    still_working()
        except LineageError as error:
            cause = str(error).replace(f"{project.home}/", "")
            unread = UnreadFile(Location(project.name), cause, f"mend it, and {project.how_to_build}")
            gap = gap or gaps.UNKNOWN_MODELS.gap(cause.rstrip("."), fix=unread.fix)
            return DagFile(project.name, unread=unread, digest=project.digest, gap=gap)
        digest = project.digest if request.with_models and (manifest or not project.entry) else ""
        return DagFile(
            project.name, stand_ins=tuple(lookups.stand_ins), digest=digest, models=tuple(models), gap=gap
        )

    def prepare(self, answer: FileAnswer) -> None:
        """Import a file's libraries and compile its helpers, so that each later fork finds that done."""
        for library in answer.libraries:
            with suppress(Exception):
                import_module(library)
        for path in answer.helpers:
            with suppress(Exception):
                watched_code(path, Path(path).read_bytes())

    def lost(self, file: str, *, is_slow: bool) -> FileAnswer:
        """For a file whose worker has ended, or has not been heard of in time."""
        cause = "it ends the process that imports it"
        fix = f"run it with Python to see why, or {failures.IGNORE}"
        if is_slow:
            cause = f"its import takes more than {self._request.import_timeout} s"
            fix = "move the slow work into a task, or raise [lineage_provider] import_timeout"
        unread = UnreadFile(Location(self._shown(file)), cause, fix)
        return FileAnswer(msgspec.to_builtins(DagFile(self._path(file), unread=unread)))

    def _contexts(self, dags: list[Any], lookups: Lookups) -> list[Context]:
        if dags:
            self._open_catalog()
        contexts = [Context(dag, self._request.policy, self._catalog, lookups=lookups) for dag in dags]
        for context in contexts:
            context.needs_fingerprint = self._request.with_fingerprints
            context.sql_contexts.defined = self._request.defined
            context.sql_contexts.conn_ids = list(self._request.connections)
        return contexts

    def _open_catalog(self) -> None:
        if (location := self._request.catalog) and not self._catalog:
            self._catalog = self._stack.enter_context(open_for_reading(location, self._request.policy))

    def _unread(self, file: str, error: BaseException | str | None, usage: Usage) -> UnreadFile | None:
        line = None
        if isinstance(error, BaseException):
            (cause, fix), line = failures.explain(error, usage), failures.line_in(file, error)
        elif error:
            cause, fix = error.strip().splitlines()[-1], "mend the DAG, which Airflow refuses too"
        elif stand_in := next(iter(usage.hiding or usage.lookups.stand_ins), None):
            cause = f"it gives no DAG without {stand_in}"
            fix = f"{gaps.how_to_supply(stand_in)}; {failures.IGNORE}"
        else:
            return None
        # The same fault must read alike in two versions of a repository.
        cause = redact(usage.lookups.shown(cause.replace(f"{self._request.project.root}/", "")))
        return UnreadFile(Location(self._shown(file), line), cause[:_LONGEST_CAUSE], redact(fix), bool(error))

    def _path(self, file: str) -> str:
        return file if file in self._dbt else Path(file).relative_to(self._request.project.dags).as_posix()

    def _shown(self, file: str) -> str:
        return file if file in self._dbt else str(Path(self._request.shown, self._path(file)))


def _imported(file: str, folder: str) -> tuple[list[Any], BaseException | str | None]:
    """The file's DAGs, and what went wrong. Airflow would keep only the error's text."""
    raised: list[BaseException] = []
    execute = SourceFileLoader.exec_module

    def execute_and_note(loader: SourceFileLoader, module: Any) -> None:
        try:
            execute(loader, module)
        except BaseException as error:
            raised.extend([error] if loader.path == file else [])
            raise

    bag = empty_dag_bag(folder)
    try:
        if find_spec("airflow_local_settings"):
            find("airflow.settings:import_local_settings")()
        with patch.object(SourceFileLoader, "exec_module", execute_and_note):
            dags: list[DAG] = bag.process_file(file, safe_mode=safe_mode())
    except BaseException as error:  # noqa: BLE001 - a file may call `sys.exit`
        return [], error
    failure = next(iter(bag.import_errors.values()), None)
    return sorted(dags, key=lambda dag: dag.dag_id), failure and (raised[-1] if raised else str(failure))


def _schedules(context: Context) -> Iterator[Job]:
    """It reads each Asset, and the dataset that the Asset stands for, though none of its columns."""
    dag, lookups = context.dag, context.lookups
    if not dag.tasks or not (assets := scheduling_assets(dag)):
        return
    found = extract_listed([each for each in assets if is_asset(each)], dag.tasks[0], context)
    uris = (redact_name(getattr(each, "uri", None) or each.name) for each in assets)
    names = [DatasetId(ASSETS, uri) for uri in uris] + [dataset_id(e.emitted) for e in found if e.emitted]
    unique = dict.fromkeys(map(redact_dataset, names))
    inputs = tuple(each for each in unique if lookups.shown(str(each)) == str(each))
    name, owners = lookups.shown(dag.dag_id), tuple(map(lookups.shown, context.owners))
    reads = tuple(Read(each, ()) for each in inputs)
    job = Job(name, inputs, (), owners=owners, reads=reads)
    yield replace(job, origin="task", namespace=settings.job_namespace(), dag=name)


def _digest(files: list[Path]) -> str:
    texts = (file.read_bytes() for file in files if file.is_file())
    return blake2b(b"\0".join(texts), digest_size=8).hexdigest()


def _plain(lineage: TaskLineage, task: Any, file: str, lines: SourceLines) -> TaskLineage:
    """With its lines, and with each of the client's objects as JSON."""

    def plain(each: TaskDataset) -> TaskDataset:
        written = each.written and json.loads(Serde.to_json(each.written))
        is_same = each.emitted is each.written
        emitted = written if is_same else each.emitted and json.loads(Serde.to_json(each.emitted))
        line = lines.line(task, each.position if each.known_by == "declared" else each.known_by)
        return replace(each, written=written, emitted=emitted, line=line)

    datasets, location = tuple(map(plain, lineage.datasets)), Location(file, lines.task_line(task))
    return replace(lineage, datasets=datasets, location=location, parameters=_parameters(task))


def _parameters(task: Any) -> tuple[str, ...]:
    with suppress(TypeError, ValueError):
        found = inspect.signature(python_callable(task)).parameters.values()
        named = (each.name for each in found if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD))
        given = vars(task).get("op_kwargs")
        return tuple(dict.fromkeys([*named, *map(str, given if isinstance(given, dict) else ())]))
    return ()
