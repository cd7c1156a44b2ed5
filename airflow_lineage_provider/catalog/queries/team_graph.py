"""The catalog's graph, with the tasks of DAG files laid over it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from airflow_lineage_provider.catalog.queries.graph import GraphReader
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.graph import DIRECTIONS, Direction
from airflow_lineage_provider.graph.dbt_tasks import is_model, runs_dbt
from airflow_lineage_provider.graph.usage import renamed, restricted, tidied
from airflow_lineage_provider.model import DatasetId, Job, JobId
from airflow_lineage_provider.model.task import ASSETS
from airflow_lineage_provider.model.tree import differs_in_case
from airflow_lineage_provider.redaction import redact

_SHOWN = 10


def reworked(job: Job) -> set[DatasetId]:
    """The datasets on which it depends, with those that it only updates or deletes from."""
    changed = (each for each in job.writes if each.kind == "changes")
    return {each.dataset for each in job.reads}.union(each.dataset for each in changed)


class TeamGraph:
    """Gives jobs with each dataset as its node, whichever name a file or a run used for it.

    :param tasks: What DAG files say, completed by their runs. They are not stored.
    :param outdated: The DAGs and tasks whose recorded runs do not count, as `(dag, task)`.
    :param named_by: Other jobs that are not in the graph, but whose names for datasets count.
    """

    def __init__(
        self,
        reader: GraphReader,
        tasks: Sequence[Job] = (),
        outdated: Collection[tuple[str | None, str | None]] = (),
        named_by: Sequence[Job] = (),
    ) -> None:
        self._reader = reader
        self._groups: dict[DatasetId, list[DatasetId]] = {}
        """The catalog's nodes that the files join, each with all of its group. The first is the node."""
        self._stored: dict[int, Job | None] = {}
        """By key, the catalog's jobs that have been read. None is one for which the files speak."""
        self._node: dict[DatasetId, DatasetId] = {}
        everything = (*tasks, *named_by)
        found = (alias for job in everything for alias in reader.catalog.writer.intake.aliases(job))
        aliases = [alias for alias in found if alias[0].namespace != ASSETS]
        stored = reader.aliases.nodes(
            [name for alias in aliases for name in alias]
            + [each for job in everything for each in job.datasets]
        )
        for name, better in aliases:
            pair = (name, better) if differs_in_case(name, better) else (better, name)
            first, second = (self._groups.get(stored[each], [stored[each]]) for each in pair)
            if first[0] != second[0]:
                self._groups |= dict.fromkeys(first + second, first + second)
        self._tasks = {job.id: self.as_nodes(job) for job in tasks}
        self._outdated = {*outdated, *((job.dag, job.task) for job in tasks if job.dag)}
        models = [self.as_nodes(job) for job in everything if is_model(job)]
        self._projects = {job.bounded_context for job in models} - {None}
        self._modelled = {each for job in models for each in job.outputs}
        self._compared = {each for job in models for each in job.datasets} if named_by else set()
        self._task_users: defaultdict[tuple[DatasetId, Direction], list[Job]] = defaultdict(list)
        for job in self._tasks.values():
            for dataset in {*job.inputs, *reworked(job)}:
                self._task_users[dataset, "downstream"].append(job)
            for dataset in job.outputs:
                self._task_users[dataset, "upstream"].append(job)
        self._task_names = {name for job in tasks for name in job.datasets if name.namespace != ASSETS} | {
            better for _, better in aliases
        }

    def users(self, nodes: Sequence[DatasetId], direction: Direction) -> dict[DatasetId, list[Job]]:
        """The jobs that read each node (downstream) or write it (upstream)."""
        members = {member: node for node in nodes for member in self._groups.get(node, (node,))}
        found: dict[DatasetId, dict[JobId, Job]] = {
            node: {job.id: job for job in self._task_users.get((node, direction), ())} for node in nodes
        }
        for side in DIRECTIONS if direction == "downstream" else (direction,):
            near = self._reader.user_keys(members, side)
            self._convert(set[int]().union(*near.values()) - self._stored.keys())
            for member, node in members.items():
                stored = filter(None, map(self._stored.get, near.get(member, ())))
                own = {job.id: job for job in stored if side == direction or node in reworked(job)}
                found[node].update(sorted(own.items()))
        return {node: list(jobs.values()) for node, jobs in found.items() if jobs}

    def as_nodes(self, job: Job) -> Job:
        """The job with its datasets' nodes in place of the names that it used."""
        names = {*job.datasets, *(edge.source for edge in job.columns), *(e.dataset for e in job.writes)}
        if not names <= self._node.keys():
            self._learn(names)
        if all(self._node[name] == name for name in names):
            return job
        return renamed(job, lambda name: self._node[name] if name in names else name)

    def find(self, text: str) -> DatasetId:
        """The one dataset that the text names: with its namespace, without it, or by its last parts."""
        text = redact(text)
        in_files = [name for name in self._task_names if text in (str(name), name.name)] or [
            name
            for name in self._task_names
            if str(name).lower().endswith(tuple(f"{mark}{text.lower()}" for mark in "./:"))
        ]
        found = self._nodes([*in_files, *self._reader.names.named(text)])
        found = [node for node in found if text in (str(node), node.name)] or found
        # An Asset that Airflow does not convert to a dataset still starts DAGs.
        if not found and (asset := DatasetId(ASSETS, text), "downstream") in self._task_users:
            return asset
        if len(found) == 1:
            return found[0]
        holding = (name for name in self._task_names if text.lower() in str(name).lower())
        if found:
            message = f"More than one dataset is named {text!r}. Give one of these in full:"
        elif found := self._nodes([*holding, *self._reader.names.matching(text, 0, _SHOWN)]):
            message = f"No dataset is named {text!r}. These have it in their name:"
        else:
            message = (
                f"No dataset is named {text!r}. Lineage is known for tasks that have run and for what was "
                "loaded, received or ingested; `airflow-lineage catalog export` lists it."
            )
        # A name may hold a line break, which must not look like another name.
        raise LineageError(
            "\n  ".join([message, *(str(node).replace("\n", "\\n") for node in found[: 2 * _SHOWN])])
        )

    def _is_current(self, stored: Job) -> bool:
        """A manifest speaks for all its project's models, whatever their events have called them."""
        if stored.id in self._tasks:
            return False
        if is_model(stored):
            return stored.bounded_context not in self._projects and self._modelled.isdisjoint(stored.outputs)
        return (stored.dag, stored.task) not in self._outdated

    def _nodes(self, names: Iterable[DatasetId]) -> list[DatasetId]:
        return sorted(set(self._learn(names).values()), key=lambda node: (node.name, node.namespace))

    def _learn(self, names: Iterable[DatasetId]) -> dict[DatasetId, DatasetId]:
        """The node of each name. It takes one query for all."""
        stored = self._reader.aliases.nodes(names).items()
        found = {name: tidied(self._groups.get(node, (node,))[0]) for name, node in stored}
        self._node |= found
        return found

    def _convert(self, keys: Collection[int]) -> None:
        jobs = {key: self._reader.job(job) for key, job in self._reader.read_jobs(keys).items()}
        self._learn({dataset for job in jobs.values() for dataset in job.datasets} - self._node.keys())
        for key, job in zip(jobs, map(self.as_nodes, jobs.values()), strict=True):
            # What a recorded run of dbt once wrote must not hide that a model, or its column, has gone.
            own = restricted(job, lambda each: each not in self._compared) if runs_dbt(job) else job
            self._stored[key] = own if self._is_current(own) else None
