"""What is upstream and downstream of one dataset, as a tree, a Mermaid flowchart or JSON."""

import re
from collections.abc import Iterator
from typing import Any

from rich.text import Text

from airflow_lineage_provider.graph import Direction, Node, Trace
from airflow_lineage_provider.model import DatasetId, JobId, Json
from airflow_lineage_provider.model.json import dataset_json, run_json
from airflow_lineage_provider.model.tree import names_at
from airflow_lineage_provider.report.terminal import line, printable

# Mermaid reads HTML and Markdown in a label, so punctuation is spelt as a code unless it is inside a word.
_MERMAID_MARKUP = re.compile(r"[^\w /.-]|(?<![^\W_])[_. -]|[_.-](?![^\W_])")


def tree(lineage: Trace) -> Iterator[Text]:
    yield line((str(lineage.dataset), "bold"))
    yield from (line((f"also named {name}", "dim")) for name in lineage.aliases[lineage.dataset])
    if owners := names_at(lineage.facets[lineage.dataset], "ownership", "owners"):
        yield line((f"owned by {', '.join(sorted(owners))}", "dim"))
    for side in lineage.sides:
        yield line()
        yield line((side.capitalize(), "bold"))
        if lineage.degrees[lineage.dataset, side]:
            yield from _branches(lineage, side)
        else:
            yield line((f"No job {'writes' if side == 'upstream' else 'reads'} it.", "dim"))


def mermaid(lineage: Trace) -> Iterator[Text]:
    numbers = _numbers(lineage)
    yield line("flowchart LR")
    for node, number in numbers.items():
        if isinstance(node, DatasetId):
            yield line(f'  n{number}["{_label(node.name)}<br>{_label(node.namespace)}"]')
        else:
            yield line(f'  n{number}(["{_label(node.name)}"])')
    for source, target in _edges(lineage):
        yield line(f"  n{numbers[source]} --> n{numbers[target]}")
    for side, (reached, _) in lineage.sides.items():
        for node in reached:
            if hidden := lineage.left_out(node, side):
                ends = [f"n{numbers[node]}", f'{side}{numbers[node]}["{hidden} more"]']
                yield line("  ", " -.-> ".join(reversed(ends) if side == "upstream" else ends))
    yield line("  style n0 stroke-width:3px")


def document(lineage: Trace) -> dict[str, Any]:
    numbers = _numbers(lineage)
    return {
        "nodes": [_node(lineage, node) | {"left_out": _left_out(lineage, node)} for node in numbers],
        "edges": [[numbers[source], numbers[target]] for source, target in _edges(lineage)],
    }


def _left_out(lineage: Trace, node: Node) -> dict[Direction, int]:
    sides = lineage.sides.items()
    return {side: lineage.left_out(node, side) for side, (reached, _) in sides if node in reached}


def _numbers(lineage: Trace) -> dict[Node, int]:
    nodes = dict.fromkeys(node for reached, _ in lineage.sides.values() for node in reached)
    return {node: number for number, node in enumerate(nodes)}


def _edges(lineage: Trace) -> dict[tuple[Node, Node], None]:
    return {edge: None for _, graph in lineage.sides.values() for edge in graph.edges()}


def _node(lineage: Trace, node: Node) -> Json:
    if isinstance(node, DatasetId):
        return {
            "type": "dataset",
            **dataset_json(node),
            "aliases": list(map(dataset_json, lineage.aliases[node])),
            "owners": sorted(names_at(lineage.facets[node], "ownership", "owners")),
            "columns": names_at(lineage.facets[node], "schema", "fields"),
        }
    job, last_run = lineage.jobs[node], lineage.last_runs.get(node)
    return {
        "type": "process",
        "owner": job.source,
        "name": job.name,
        "namespace": job.namespace,
        "origin": job.origin,
        "owners": list(job.owners),
        "last_run": last_run and run_json(last_run),
    }


def _job_words(lineage: Trace, node: JobId) -> list[tuple[str, str]]:
    """The source of an owned job. Of an observed one, its origin, its owners and how its last run ended."""
    job, last_run = lineage.jobs[node], lineage.last_runs.get(node)
    ran = f"{last_run.state} {last_run.at:%Y-%m-%d %H:%M} UTC" if last_run else ""
    about = job.source or "; ".join(filter(None, (job.origin, ", ".join(job.owners), ran)))
    return [(node.name, "cyan"), (f"  [{about}]", "dim")]


def _branches(lineage: Trace, side: Direction) -> Iterator[Text]:
    """Depth first with a stack, since a chain can be longer than Python lets a function recurse."""
    shown: set[Node] = {lineage.dataset}

    def children(node: Node, indent: str) -> list[tuple[Node | int, str, bool]]:
        hidden = lineage.left_out(node, side)
        items: list[Node | int] = [*lineage.sides[side][1].next_to(node, side), *([hidden] if hidden else [])]
        return [(item, indent, index == 0) for index, item in enumerate(reversed(items))]

    stack = children(lineage.dataset, "")
    while stack:
        item, indent, last = stack.pop()
        branch = (indent + ("└── " if last else "├── "), "dim")
        if isinstance(item, int):
            yield line(branch, (f"… {item:,} more", "dim"))
            continue
        words = [str(item)] if isinstance(item, DatasetId) else _job_words(lineage, item)
        if item in shown:
            yield line(branch, *words, ("  (see above)", "dim"))
        else:
            shown.add(item)
            yield line(branch, *words)
            stack += children(item, indent + ("    " if last else "│   "))


def _label(text: str) -> str:
    return _MERMAID_MARKUP.sub(lambda match: f"#{ord(match[0])};", printable(text))
