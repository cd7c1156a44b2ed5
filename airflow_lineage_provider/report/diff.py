"""What a change does to lineage, for a terminal, a program or a pull request's comment."""

import re
from collections.abc import Iterator, Sequence

from rich.text import Text

from airflow_lineage_provider.gaps import how_to_supply
from airflow_lineage_provider.graph.breaking import ChangeReview
from airflow_lineage_provider.graph.breaks import Break
from airflow_lineage_provider.graph.edges import Edge
from airflow_lineage_provider.model import Job, Json
from airflow_lineage_provider.model.json import dataset_json
from airflow_lineage_provider.report import dag_files
from airflow_lineage_provider.report.impact import owners_of
from airflow_lineage_provider.report.terminal import count, line, printable

# GitHub refuses a comment of more than 65,536 characters.
_MARKDOWN_ROWS = 100
_STAND_INS = 4
_VERBS = {"fills": "writes", "deletes": "deletes from", "alters": "adds to"}
CAUSES = {
    "unfilled": "is no longer written",
    "undefined": "is created by no task",
    "drops": "is dropped",
    "renames": "is renamed",
    "empties": "is emptied",
    "shifts": "has moved, under an INSERT that fills the table by position",
    "ambiguous": "is in two tables of a query that does not say which it means",
    "late": "is written only after it is used",
}


def document(review: ChangeReview) -> Json:
    return {
        **{key: [_edge(edge) for edge in edges] for key, _, _, edges in _groups(review)},
        "breaking": [
            dataset_json(each.dataset)
            | {
                "column": each.column,
                "cause": each.cause,
                "readers": [
                    {"name": job.name, "owners": list(owners_of(job)), "certain": job.id not in each.may_read}
                    for job in each.readers
                ],
            }
            for each in review.breaking
        ],
        "unknown": list(review.unknown),
        "unread": dag_files.unread_json(review.unread),
        "stand_ins": dag_files.stand_ins_json(review.stand_ins),
    }


def lines(review: ChangeReview) -> Iterator[Text]:
    for _, sign, style, edges in _groups(review):
        yield from (line((f"{sign} {edge.job} {_verb(edge)} {_subject(edge)}", style)) for edge in edges)
    for each in review.breaking:
        yield line()
        yield line(("breaking", "bold red"), f"  {_subject(each)} {CAUSES[each.cause]}")
        yield from (line(f"  {_how(each, job)} {job.name}  ", (_owners(job), "dim")) for job in each.readers)
    yield from (line(("unknown", "yellow"), f"  {note}") for note in review.unknown)
    yield from dag_files.unread_lines(review.unread, None)
    yield from dag_files.stand_in_lines(review.stand_ins if review.unknown else {}, _STAND_INS)
    yield line(summary(review))


def summary(review: ChangeReview) -> str:
    unknown = f" {count(len(review.unknown), 'thing')} could not be compared." if review.unknown else ""
    unknown += f" {count(len(review.unread), 'DAG file')} could not be read." if review.unread else ""
    if not (review.added or review.removed or review.rewired or review.breaking):
        return f"No {'known ' * bool(unknown)}lineage changes.{unknown}"
    rewired = f", {len(review.rewired):,} rewired" if review.rewired else ""
    edges = f"{count(len(review.added), 'edge')} added, {len(review.removed):,} removed{rewired}"
    return f"{edges}; {count(len(review.breaking), 'breaking change')}.{unknown}"


def markdown(review: ChangeReview) -> Iterator[str]:
    yield from ("### Lineage", "", summary(review))
    readers = [
        (
            _code(_subject(each)),
            f"{_how(each, job)} {_code(job.name)}",
            _code(_owners(job)),
            CAUSES[each.cause],
        )
        for each in review.breaking
        for job in each.readers
    ]
    yield from _table("Breaking", ("Lost", "Still", "Owners", "Because it"), readers)
    edges = [
        (key.capitalize(), _code(edge.job), f"{_verb(edge)} {_code(_subject(edge))}")
        for key, _, _, some in _groups(review)
        for edge in some
    ]
    yield from _table("Edges", ("Change", "Job", "Edge"), edges)
    yield from _table("Not known", ("Why",), [(_code(note),) for note in review.unknown])
    files = [(_code(str(each.location)), _code(each.cause), _code(each.fix)) for each in review.unread]
    yield from _table("Unread files", ("File", "Why", "Next step"), files)
    stand_ins = [
        (_code(str(each)), _code(how_to_supply(each))) for each in review.stand_ins if review.unknown
    ]
    yield from _table("Stand-ins", ("For", "Next step"), stand_ins)


def _groups(review: ChangeReview) -> list[tuple[str, str, str, Sequence[Edge]]]:
    return [
        ("removed", "-", "red", review.removed),
        ("added", "+", "green", review.added),
        ("rewired", "~", "yellow", review.rewired),
    ]


def _edge(edge: Edge) -> Json:
    kind = {} if edge.kind == "fills" else {"kind": edge.kind}
    return {"job": edge.job, "side": edge.side, **dataset_json(edge.dataset), "column": edge.column, **kind}


def _verb(edge: Edge) -> str:
    return "reads" if edge.side == "input" else _VERBS.get(edge.kind, edge.kind)


def _subject(about: Edge | Break) -> str:
    return f"{about.dataset}, column {about.column}" if about.column else str(about.dataset)


def _how(broken: Break, job: Job) -> str:
    if job.id in broken.may_read:
        return "perhaps read by"
    return "read by" if broken.dataset in job.inputs else "used by"


def _owners(job: Job) -> str:
    return ", ".join(owners_of(job)) or "no owner"


def _table(title: str, head: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    if rows:
        yield from ("", f"#### {title}", "")
        yield from (f"| {' | '.join(row)} |" for row in (head, ["---"] * len(head), *rows[:_MARKDOWN_ROWS]))
    if len(rows) > _MARKDOWN_ROWS:
        yield from ("", f"There are {len(rows) - _MARKDOWN_ROWS:,} more. `--format json` lists them all.")


def _code(text: str) -> str:
    """A code span, in which a name is neither markup nor a mention of someone."""
    text = printable(text)[:200].replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
