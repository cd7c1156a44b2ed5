"""What could not be read of a team's DAG files, and what was stood in for."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from more_itertools import map_reduce
from rich.text import Text

from airflow_lineage_provider.gaps import how_to_supply
from airflow_lineage_provider.model import DagFiles, Json, StandIn, UnreadFile
from airflow_lineage_provider.report.terminal import count, line


def document(files: DagFiles) -> Json:
    return {
        "tasks": len(files.tasks),
        "stand_ins": stand_ins_json(files.stand_ins),
        "problems": unread_json(files.unread),
    }


def init_lines(written: str, files: DagFiles, projects: int, rules: int) -> Iterator[Text]:
    yield line(f"Wrote {written}. With it, {files.folder} has {count(len(files.tasks), 'task')}.")
    if drafts := [count(*each) for each in ((projects, "dbt project"), (rules, "rule")) if each[0]]:
        yield line(
            f"It has drafts for {' and '.join(drafts)}, which count once you check and uncomment them."
        )
    yield from unread_lines(files.unread, 4)
    yield from stand_in_lines(files.stand_ins, 4)
    yield from (line(), line(f"Next, run: airflow-lineage coverage --dags {shlex.quote(files.folder)}"))


def stand_ins_json(stand_ins: Mapping[StandIn, int]) -> list[Json]:
    return [
        {"kind": each.kind, "name": each.name, "files": files, "fix": how_to_supply(each)}
        for each, files in stand_ins.items()
    ]


def unread_json(unread: Sequence[UnreadFile]) -> list[Json]:
    return [
        {
            "code": "dag-import-failed" if each.has_failed else "stand-in",
            "severity": "error" if each.has_failed else "warning",
            "message": each.cause,
            "fix": each.fix,
            "where": str(each.location),
        }
        for each in unread
    ]


def unread_lines(unread: Sequence[UnreadFile], most: int | None) -> Iterator[Text]:
    """The files by their cause, the commonest first. `most` cuts the causes, and each one's files, short."""
    groups = sorted(
        map_reduce(unread, lambda each: (each.cause, each.fix)).items(), key=lambda each: -len(each[1])
    )
    if groups:
        yield from (line(), line(("Files  Unread, so their tasks are not known", "bold red")))
    for (cause, fix), files in groups[:most]:
        named = ", ".join(str(each.location) for each in files[: most and 1])
        yield line(
            f"{len(files):>5,}  {cause}  ", (named + (" and others" if most and files[1:] else ""), "dim")
        )
        yield line(("       next: ", "dim"), fix)
    if rest := groups[len(groups[:most]) :]:
        yield line(f"{sum(len(files) for _, files in rest):>5,}  with {count(len(rest), 'other cause')}")


def stand_in_lines(stand_ins: Mapping[StandIn, int], most: int | None) -> Iterator[Text]:
    """With `most`, those of a kind share a line with so many names, unless their steps differ."""
    if not stand_ins:
        return
    yield line()
    yield line(
        ("Stand-ins", "bold yellow"), "  These cannot be had here, so nothing that comes from them is known."
    )
    kinds = map_reduce(stand_ins, lambda each: (each.noun, _has_own_step(each)))
    for (noun, is_alone), own in kinds.items():
        if most is None or len(own) == 1 or is_alone:
            more = ", which may have more tasks" if noun == "folder" else ""
            for each in own[:most]:
                said = f"  {each}, in {count(stand_ins[each], 'file')}{more}: "
                yield line(said, (how_to_supply(each), "dim"))
            if rest := own[len(own[:most]) :]:
                yield line(f"  and {len(rest):,} more")
        else:
            names = ", ".join(each.name for each in own[:most]) + (", ..." if own[most:] else "")
            said = f"  {count(len(own), noun)} ({names}): "
            yield line(said, (f"for the first, {how_to_supply(own[0])}", "dim"))


def _has_own_step(stand_in: StandIn) -> bool:
    is_airflows = stand_in.kind == "module" and stand_in.name.startswith("airflow.")
    return is_airflows or stand_in.is_member or stand_in.kind == "folder"
