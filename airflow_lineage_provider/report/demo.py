"""The account that the demo ends with. All of it is read back from the events and the catalog."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from rich.text import Text

from airflow_lineage_provider.model import DatasetId, Json
from airflow_lineage_provider.producer import FINDINGS_FACET
from airflow_lineage_provider.report.terminal import count, line

TEAM_COMMANDS = {
    "coverage": "coverage --dags dags",
    "impact": "impact prod.public.orders --column amount",
    "diff": "diff dags proposed",
    "dbt": "diff shop/dags shop-proposed/dags",
}


def document(loads: Sequence[Json], events: Sequence[Json], check: Json) -> Json:
    findings = [
        {"task": event["job"]["name"], **finding}
        for event in events
        if event["eventType"] == "START"
        for finding in event["run"]["facets"].get(FINDINGS_FACET, {}).get("findings", ())
    ]
    failed = {event["job"]["name"] for event in events if event["eventType"] == "FAIL"}
    return {
        "loads": sorted(loads, key=lambda load: load["owner"]),
        "linked": _with_status(check, "linked"),
        "unlinked": _with_status(check, "unlinked"),
        "repaired": [finding for finding in findings if finding["repaired"]],
        "blocked": [finding for finding in findings if finding["task"] in failed and not finding["repaired"]],
        "captured": [
            {"task": event["job"]["name"], "source": f"{each['name']}.{each['field']}", "target": target}
            for event in events
            if (event["job"]["name"], event["eventType"]) == ("board.publish", "COMPLETE")
            for target, each in _column_edges(event)
        ],
        "event_count": len(events),
    }


def lines(demo: Json) -> Iterator[Text]:
    yield from _heading("Loaded from CSV")
    for load in demo["loads"]:
        processes = count(load["processes"]["created"], "process", "processes")
        yield line(f"  {load['owner']}: {count(load['rows'], 'row')}, {processes}")

    yield from _heading("Linked", "green")
    width = max((len(dataset["asset_uid"]) for dataset in demo["linked"]), default=0)
    for dataset in demo["linked"]:
        yield line(f"  {dataset['asset_uid']:{width}}  ", (dataset["dataset"], "dim"))

    for title, style, key in (("Repaired in the event", "yellow", "repaired"), ("Blocked", "red", "blocked")):
        yield from _heading(title, style)
        for (task, location), group in groupby(demo[key], itemgetter("task", "place")):
            findings = list(group)
            yield line(f"  {task}  {location}  ", (", ".join(finding["code"] for finding in findings), style))
            yield line(f"    {findings[0]['message']}")
            yield line(("    fix  ", "dim"), findings[0]["fix"])

    yield from _heading("Valid, but will not link", "red")
    for dataset in demo["unlinked"]:
        yield line(f"  {dataset['dataset']}  ", (dataset["reason"], "red"))
        yield line(f"    {dataset['message']}")

    yield from _heading("Captured from a Python task", "green", "  its psql is a script that runs no SQL")
    for edge in demo["captured"]:
        yield line(f"  {edge['task']}  {edge['source']} -> {edge['target']}")

    yield from _team(demo)
    yield line()
    files = {"events": f"{demo['events']} ({demo['event_count']})", "report": demo["report"]} | demo["pages"]
    for name, path in files.items():
        yield line((f"{name.capitalize():10}", "bold"), path)


def _team(demo: Json) -> Iterator[Text]:
    commands = {name: f"  airflow-lineage {command}" for name, command in TEAM_COMMANDS.items()}
    totals = demo["coverage"]["summary"]
    yield from _heading("Which tasks link", note=commands["coverage"])
    counted = count(totals["tasks"] - totals["exempt"], "task")
    yield line(f"  Coverage is {totals['percent']:g}%: {totals['covered']} of {counted}.")

    yield from _heading("What a column affects", note=commands["impact"])
    for dataset in demo["impact"]["datasets"]:
        yield line(f"  {dataset['name']}  ", (", ".join(dataset["columns"] or ["any column"]), "dim"))

    for name, renamed in (("diff", "that column"), ("dbt", "a column of a dbt model")):
        yield from _heading(f"What renaming {renamed} would break", "red", commands[name])
        for broken in demo[name]["breaking"]:
            readers = ", ".join(reader["name"] for reader in broken["readers"])
            yield line(f"  {broken['name']}, column {broken['column']}, is still read by {readers}")


def _heading(title: str, style: str = "", note: str = "") -> Iterator[Text]:
    yield line()
    yield line((title, f"bold {style}"), (note, "dim"))


def _column_edges(event: Json) -> Iterator[tuple[str, Json]]:
    for output in event["outputs"]:
        for column, sources in output["facets"]["columnLineage"]["fields"].items():
            yield from ((f"{output['name']}.{column}", each) for each in sources["inputFields"])


def _with_status(check: Json, status: str) -> list[Json]:
    return [
        {"dataset": str(DatasetId(dataset["namespace"], dataset["name"]))}
        | {key: dataset["link"][key] for key in ("asset_uid", "reason", "message")}
        for dataset in check["datasets"]
        if dataset["link"]["status"] == status
    ]
