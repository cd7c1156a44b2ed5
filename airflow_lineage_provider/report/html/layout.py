"""Places nodes from left to right with fast-sugiyama. Sizes in pixels are the browser's business."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from fast_sugiyama import from_edges

Edge = tuple[str, str]
Point = tuple[int, float]
"""A column and a row. Two nodes in one column are at least three quarters of a row apart."""

_SPACING = 1000
_BEND_SIZE = 400
_PART_GAP = 1.2
_DENSE = 250
"""Past so many edges, routing each around the nodes takes seconds and makes the drawing no clearer."""

# The library narrates each drawing in some forty lines, at a level that Airflow's logs show.
for _logger in ("rust-sugiyama", "connected_components"):
    logging.getLogger(_logger).setLevel(logging.WARNING)


@dataclass(frozen=True)
class Drawing:
    points: dict[str, Point] = field(default_factory=dict)
    bends: dict[Edge, list[Point]] = field(default_factory=dict)
    """Where each edge crosses the columns between its ends. In a dense part, edges go straight."""


def lay_out(nodes: Sequence[str], edges: Iterable[Edge]) -> Drawing:
    """Unconnected parts go one below the other, in the order of their first nodes."""
    layout, top = Drawing(), 0.0
    # Given several parts at once, the library can number a bend in one like a node of another.
    for members, links in _parts(nodes, edges):
        points, steps = _solve(links)
        left, first = max(y for _, y in points.values()), min(x for x, _ in points.values())
        placed = {
            number: (round((left - y) / _SPACING), round(top + (x - first) / _SPACING, 2))
            for number, (x, y) in points.items()
        }
        top = max(row for _, row in placed.values()) + _PART_GAP
        layout.points.update((node, placed[number]) for number, node in enumerate(members))
        for start, *bends, end in _routes(steps, len(members)):
            layout.bends[members[start], members[end]] = [placed[bend] for bend in bends]
            layout.bends[members[end], members[start]] = [placed[bend] for bend in reversed(bends)]
    return layout


def _parts(nodes: Sequence[str], edges: Iterable[Edge]) -> Iterator[tuple[list[str], list[tuple[int, int]]]]:
    """The nodes of each connected part, and its edges as pairs of positions among those."""
    touching: defaultdict[str, dict[str, Edge]] = defaultdict(dict)
    for source, target in edges:
        # A process that reads and writes one dataset has two edges, which share a route.
        touching[source][target] = touching[target].setdefault(source, (source, target))
    seen: set[str] = set()
    for first in nodes:
        if first not in seen:
            members = [first]
            seen.add(first)
            for member in members:
                members += [other for other in touching[member] if other not in seen]
                seen.update(touching[member])
            numbers = {node: number for number, node in enumerate(members)}
            links = {edge: None for member in members for edge in touching[member].values()}
            yield members, [(numbers[source], numbers[target]) for source, target in links]


def _solve(links: list[tuple[int, int]]) -> tuple[dict[int, tuple[float, float]], list[tuple[int, int]]]:
    """The library works from top to bottom, and numbers its bends after the nodes."""
    if not links:
        return {0: (0, 0)}, []
    if len(links) > _DENSE:
        ((positions, *_),) = from_edges(
            links, vertex_spacing=_SPACING, dummy_vertices=False, transpose=False, ranking_type="up"
        )
        return {int(n): point for n, point in positions}, []
    ((positions, _, _, steps),) = from_edges(links, vertex_spacing=_SPACING, dummy_size=_BEND_SIZE)
    return {int(n): point for n, point in positions}, [(int(a), int(b)) for a, b in steps or ()]


def _routes(steps: list[tuple[int, int]], nodes: int) -> Iterator[list[int]]:
    onwards = {start: end for start, end in steps if start >= nodes}
    for step in steps:
        if step[0] < nodes:
            route = list(step)
            while route[-1] >= nodes:
                route.append(onwards[route[-1]])
            yield route
