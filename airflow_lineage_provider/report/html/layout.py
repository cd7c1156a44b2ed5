"""Lays out a graph from left to right, in layers. Sizes in pixels are the browser's business."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from statistics import fmean

Edge = tuple[str, str]
Point = tuple[int, float]
"""A column and a row. Two nodes in one column are at least three quarters of a row apart."""

_BEND_HEIGHT = 0.5
_SWEEPS = 4
_PART_GAP = 1.2
_DENSE = 250
"""Past so many edges, routing each around the nodes takes seconds and makes the drawing no clearer."""


@dataclass(frozen=True)
class Drawing:
    points: dict[str, Point] = field(default_factory=dict)
    bends: dict[Edge, list[Point]] = field(default_factory=dict)
    """Where each edge crosses the columns between its ends. In a dense part, edges go straight."""


def lay_out(nodes: Sequence[str], edges: Iterable[Edge]) -> Drawing:
    """Unconnected parts go one below the other, in the order of their first nodes."""
    layout, top = Drawing(), 0.0
    for members, links in _parts(nodes, edges):
        columns, routes = _columns(len(members), links), []
        for link in links if len(links) <= _DENSE else ():
            start, end = sorted(link, key=columns.__getitem__)
            between = range(columns[start] + 1, columns[end])
            routes.append([start, *range(len(columns), len(columns) + len(between)), end])
            columns += between
        rows = _rows(columns, [step for route in routes for step in pairwise(route)] or links, len(members))
        shift = top - min(rows)
        points = [(column, round(row + shift, 2)) for column, row in zip(columns, rows, strict=True)]
        top = max(rows) + shift + _PART_GAP
        layout.points.update(zip(members, points, strict=False))
        for start, *bends, end in routes:
            layout.bends[members[start], members[end]] = [points[bend] for bend in bends]
            layout.bends[members[end], members[start]] = [points[bend] for bend in reversed(bends)]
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


def _columns(count: int, links: list[tuple[int, int]]) -> list[int]:
    """Each node stands right of those that lead to it, except where an edge closes a cycle."""
    onward: defaultdict[int, list[int]] = defaultdict(list)
    for start, end in links:
        onward[start].append(end)
    targets, seen, finished = {end for _, end in links}, set(), []
    stack = [(node, False) for node in sorted(range(count), key=targets.__contains__)[::-1]]
    while stack:
        node, is_done = stack.pop()
        if is_done:
            finished.append(node)
        elif node not in seen:
            seen.add(node)
            stack += [(node, True), *((each, False) for each in onward[node])]
    rank, columns = {node: number for number, node in enumerate(reversed(finished))}, [0] * count
    for start, end in sorted(
        (sorted(link, key=rank.__getitem__) for link in links), key=lambda each: rank[each[0]]
    ):
        columns[end] = max(columns[end], columns[start] + 1)
    for node in set(range(count)) - targets:  # a source stands just before its first reader
        columns[node] = min((columns[each] - 1 for each in onward[node]), default=0)
    return columns


def _rows(columns: list[int], steps: list[tuple[int, int]], nodes: int) -> list[float]:
    """Sweeps back and forth, and moves each node towards its neighbours. Bends are numbered after nodes."""
    layers: defaultdict[int, list[int]] = defaultdict(list)
    for node, column in enumerate(columns):
        layers[column].append(node)
    beside: defaultdict[tuple[int, bool], list[int]] = defaultdict(list)
    for start, end in steps:
        beside[start, columns[end] < columns[start]].append(end)
        beside[end, columns[start] < columns[end]].append(start)
    rows = [0.0] * len(columns)
    for from_left in [True, False] * _SWEEPS + [True]:
        for column in sorted(layers, reverse=not from_left):
            layer = layers[column]
            wanted = {
                node: fmean([rows[each] for each in beside[node, from_left] or [node]]) for node in layer
            }
            layer.sort(key=wanted.__getitem__)
            heights = [1 if node < nodes else _BEND_HEIGHT for node in layer]
            offsets = [0, *accumulate(map(fmean, pairwise(heights)))]
            # Nodes that want the same room form a block, which stands at the mean of what they want.
            blocks: list[tuple[float, int]] = []
            for node, offset in zip(layer, offsets, strict=True):
                total, size = wanted[node] - offset, 1
                while blocks and blocks[-1][0] / blocks[-1][1] > total / size:
                    total, size = total + blocks[-1][0], size + blocks.pop()[1]
                blocks.append((total, size))
            tops = (total / size for total, size in blocks for _ in range(size))
            for node, offset, top in zip(layer, offsets, tops, strict=True):
                rows[node] = top + offset
    return rows
