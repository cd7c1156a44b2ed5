"""A directed graph in memory."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from typing import Generic, Literal, TypeVar

from airflow_lineage_provider.model import DatasetId, Job, JobId

N = TypeVar("N", bound=Hashable)
Node = DatasetId | JobId
Direction = Literal["upstream", "downstream"]
DIRECTIONS: tuple[Direction, ...] = ("upstream", "downstream")


class Graph(Generic[N]):
    """Its nodes and edges keep the order in which they were added."""

    def __init__(self) -> None:
        self._sides: dict[Direction, defaultdict[N, dict[N, None]]] = {
            side: defaultdict(dict) for side in DIRECTIONS
        }

    def connect(self, source: N, target: N) -> None:
        self._sides["downstream"][source][target] = self._sides["upstream"][target][source] = None

    def next_to(self, node: N, direction: Direction) -> Iterable[N]:
        return self._sides[direction].get(node, ())

    def degree(self, node: N, direction: Direction) -> int:
        return len(self._sides[direction].get(node, ()))

    def neighbours(self, nodes: Iterable[N], direction: Direction, limit: int | None) -> dict[N, list[N]]:
        """At most `limit` of the nodes that are one step from each of these."""
        return {node: list(islice(self.next_to(node, direction), limit)) for node in nodes}

    def edges(self) -> Iterator[tuple[N, N]]:
        return (
            (source, target) for source, targets in self._sides["downstream"].items() for target in targets
        )


def edges_of(job: Job) -> list[tuple[Node, Node]]:
    """From each input to the job, and from the job to each output."""
    return [*((dataset, job.id) for dataset in job.inputs), *((job.id, dataset) for dataset in job.outputs)]
