"""The tables of the dbt models that a task runs, through Cosmos or through a `dbt` command."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import blake2b
from pathlib import Path, PurePath
from typing import Any, NamedTuple

from airflow_lineage_provider import gaps
from airflow_lineage_provider.budget import Budget, within
from airflow_lineage_provider.dbt.command import MOVES_NO_DATA, RUNS, Invocation, dbt_arguments, parse
from airflow_lineage_provider.dbt.manifest import Manifest, Node
from airflow_lineage_provider.dbt.project import DbtProject, how_to_list
from airflow_lineage_provider.dbt.selection import UnknownSelectionError, in_schema, selected
from airflow_lineage_provider.extraction.arguments import Arguments, argument_sets, module_of, operator_class
from airflow_lineage_provider.extraction.dbt_warehouse import Warehouse
from airflow_lineage_provider.extraction.entries import Entries, is_wanted
from airflow_lineage_provider.extraction.operator_rules import project_file_of, team_rule
from airflow_lineage_provider.extraction.reading import TaskReading
from airflow_lineage_provider.extraction.shell.commands import Command
from airflow_lineage_provider.extraction.unknown import is_open
from airflow_lineage_provider.model import Gap, Read, Write
from airflow_lineage_provider.model.tree import get, text_at
from airflow_lineage_provider.sql import UNKNOWN

# The tasks around asynchronous ones only compile their SQL, and delete it.
_COSMOS = re.compile(
    r"Dbt(Build|RunOperation|Run|Seed|Snapshot|Test|Source|Clone|Docs|LS|Compile)\w*|(?:Setup|Teardown)Async\w*"
)
_COSMOS_OPTIONS = ("select", "models", "exclude", "selector", "indirect_selection", "project_dir")
# Two versions of a repository lie in two folders, and are read by two processes.
_INCIDENTAL = re.compile(r"/[^\s'\"]*| at 0x\w+")

_given: Sequence[DbtProject] | None = None
_gaps_in_run: dict[DbtProject, Gap | None] = {}


class _Cosmos(NamedTuple):
    """What Cosmos knows beside the command line."""

    unique_id: str = ""
    """That of the node for which it made the task. A test has its model's."""
    conn_id: str = ""
    schema: str = ""


def use_projects(projects: Sequence[DbtProject]) -> None:
    """For a process that reads one version of a repository, whose dbt projects are known."""
    global _given
    _given = projects


def cosmos_class(task: Any) -> type | None:
    own = (kind for kind in operator_class(task).__mro__ if module_of(kind).partition(".")[0] == "cosmos")
    return next((kind for kind in own if _COSMOS.fullmatch(kind.__name__)), None)


def add_dbt(reading: TaskReading) -> None:
    """Cosmos gives its operators the same arguments in every execution mode."""
    task = reading.task
    if not (base := cosmos_class(task)) or not is_wanted(reading) or team_rule(task):
        return
    entries = Entries(reading, "dbt")
    runs, verb = DbtRuns(reading, entries), _COSMOS.sub(r"\1", base.__name__) or "compile"
    for arguments in argument_sets(task):
        entries.params, profile = arguments.get("params"), get(arguments, "profile_config", "profile_mapping")
        schema = text_at(profile, "profile_args", "schema") or text_at(profile, "profile_args", "dataset")
        unique_id = text_at(arguments, "extra_context", "dbt_node_config", "unique_id")
        words = [re.sub("(?<=[a-z])(?=[A-Z])", "-", verb).lower(), *_cosmos_words(entries, arguments)]
        cosmos = _Cosmos(unique_id, text_at(profile, "conn_id"), entries.text(schema))
        target = text_at(arguments, "profile_config", "target_name"), cosmos.conn_id
        runs.add(parse(words, {"": repr([target, *map(arguments.given, ("vars", "env"))])}), cosmos)
    runs.finish(gives_way=True)
    entries.finish(next(k for k in operator_class(task).__mro__ if module_of(k).startswith("cosmos")))


def _cosmos_words(entries: Entries, arguments: Arguments) -> Iterator[str]:
    for name in ("dbt_cmd_flags", *_COSMOS_OPTIONS):
        given = arguments.given(name)
        if given is None or (isinstance(given, str | list | tuple) and not given):
            continue
        if name in _COSMOS_OPTIONS:
            yield f"--{name.replace('_', '-')}"
        for value in given if isinstance(given, list | tuple) else [given]:
            yield entries.text(f"{value}") if isinstance(value, str | PurePath) else UNKNOWN


class DbtRuns:
    """The dbt commands of one task. `said` made their words, and takes the gaps."""

    def __init__(self, reading: TaskReading, said: Entries) -> None:
        self._reading, self._said, self._entries = reading, said, Entries(reading, "dbt")
        self._folder = getattr(reading.task, "__dict__", {}).get("cwd")
        self._entries.seen, self.finish, self.has_any = said.seen, self._entries.finish, False

    def take(self, command: Command) -> bool:
        """Whether it is a dbt command. Give it every command of a script, in their order."""
        if command.program in ("cd", "pushd"):
            self._folder = command.words[-1]
        if (arguments := dbt_arguments(command.words)) is not None:
            invocation = parse(arguments, command.env)
            folder = invocation.project_dir or command.env.get("PWD")
            self.add(invocation._replace(project_dir=folder), _Cosmos())
        return arguments is not None

    def add(self, invocation: Invocation, cosmos: _Cosmos) -> None:
        self.has_any, verb = True, invocation.verb
        words = [verb, *invocation.select, *invocation.exclude, invocation.selector or "", *invocation.others]
        if not verb or verb in MOVES_NO_DATA:
            self._reading.exempt = f"`dbt {verb or '--version'}` moves no data"
        elif verb not in RUNS and not is_open(verb):
            self._said.add_gap(gaps.UNKNOWN_COMMAND.gap(f"nothing says what `dbt {verb}` reads or writes"))
        elif unknown := next(filter(is_open, [*words, *cosmos]), None):
            self._said.add_unknown(unknown, "its selection of dbt models")
        elif not invocation.is_understood:
            self._said.add_gap(gaps.UNKNOWN_COMMAND.gap(f"this use of `dbt {verb}` is not understood"))
        elif project := self._project(invocation, cosmos.unique_id):
            context = self._reading.context
            if gap := _gap_in_run(project, context.budget) if context.run else project.gap:
                self._said.add_gap(gap)
            # A file is told what the stale manifest says, but that is too unsure for an event.
            is_usable = not gap or (gap.code == gaps.STALE_MANIFEST.code and not context.is_running)
            if is_usable and project.manifest:
                self._add_nodes(project, project.manifest, invocation, cosmos)

    def _project(self, invocation: Invocation, unique_id: str) -> DbtProject | None:
        """In a pod the project lies elsewhere, so often only the name of its folder can match."""
        projects = _projects_of(self._reading.task) if _given is None else _given
        folder = Path(str(invocation.project_dir or self._folder))
        if folder.is_absolute() and (name := DbtProject(folder, folder).settings.get("name")):
            projects = [each for each in projects if each.settings.get("name", name) == name]
        for found in (
            [each for each in projects if [each.settings.get("name")] == unique_id.split(".")[1:2]],
            [each for each in projects if each.folder and each.folder.name == folder.name],
            [each for each in projects if each.entry],
            projects,
        ):
            if len(found) == 1:
                return found[0]
        if any(each.entry for each in projects):
            message, fix = "nothing says which dbt project it runs", "name the project with --project-dir"
        else:
            message, fix = "no [[dbt]] entry gives the manifest of its models", how_to_list(None)
        self._said.add_gap(gaps.UNKNOWN_MODELS.gap(message, fix=fix))
        return None

    def _add_nodes(
        self, project: DbtProject, manifest: Manifest, invocation: Invocation, cosmos: _Cosmos
    ) -> None:
        if not invocation.indirect_selection:
            mode = text_at(project.settings, "flags", "indirect_selection")
            invocation = invocation._replace(indirect_selection=mode)
        reading, unique_id, inputs = self._reading, cosmos.unique_id, dict[Node, None]()
        context, compiled, unseen = reading.context, manifest, _INCIDENTAL.sub("", invocation.unseen)
        try:
            manifest = in_schema(manifest, cosmos.schema) if cosmos.schema else manifest
            warehouse = Warehouse(project, manifest, context.sql_contexts)
            if cosmos.conn_id and warehouse.differs_from(cosmos.conn_id):
                raise UnknownSelectionError(f"{cosmos.conn_id!r} is not the database of its [[dbt]] entry")
            if unique_id and unique_id not in manifest.graph:
                raise UnknownSelectionError(f"the manifest has no {unique_id}")
            if unique_id and not (invocation.select or invocation.selector):
                invocation = invocation._replace(select=[".".join(manifest.graph[unique_id].fqn)])
            nodes = selected(manifest, invocation)
        except UnknownSelectionError as error:
            self._said.add_gap(gaps.UNKNOWN_MODELS.gap(str(error), fix="declare its inlets and outlets"))
            return
        for node in nodes:
            if node.resource_type == "test":
                for table, columns in warehouse.tested(node, parses=not context.run):
                    inputs[table] = None
                    reading.reads.append(Read(warehouse.dataset(table), columns))
            elif node.resource_type == "source":
                inputs[node] = None
            elif node.is_table:
                inputs |= dict.fromkeys(manifest.inputs(node))
                self._entries.add("outputs", warehouse.entry(node))
                if not context.is_running:
                    reading.writes += (Write(warehouse.dataset(node), kind) for kind in ("defines", "fills"))
                    for name in warehouse.written_out(node) if manifest is compiled else ():
                        self._entries.add_named("inputs", name, "fills")
                if manifest is not compiled:  # The models' own jobs have the tables of another schema.
                    parts = (node, *manifest.inlined(node, with_macros=True))
                    unseen += repr([each.code or project.text(each.original_file_path) for each in parts])
        reading.unseen.add(blake2b(unseen.encode(), digest_size=8).hexdigest())
        for table in inputs:
            self._entries.add("inputs", warehouse.entry(table))
        if not inputs and not any(node.is_table for node in nodes):
            fix = "correct its selection, or remove the task"
            self._said.add_gap(gaps.UNKNOWN_OPERATOR.gap(f"`dbt {invocation.verb}` selects nothing", fix=fix))


def _projects_of(task: Any) -> list[DbtProject]:
    found = project_file_of(task.dag.fileloc)
    return [DbtProject.of(found[0].parent, entry) for entry in found[1].dbt] if found else []


def _gap_in_run(project: DbtProject, budget: Budget | None) -> Gap | None:
    """A manifest that is late is not waited for again. It may be there for the task's last event."""

    def read() -> None:
        _gaps_in_run[project] = replace(project, trusts_times=False).gap

    if project not in _gaps_in_run:
        fix = "raise [lineage_provider] check_timeout"
        _gaps_in_run[project] = gaps.UNKNOWN_MODELS.gap("its dbt manifest was not read in time", fix=fix)
        with suppress(TimeoutError):
            within(budget.left(), read) if budget else read()
    return _gaps_in_run[project]
