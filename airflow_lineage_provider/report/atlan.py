"""What a load or a receive changed in Atlan."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text

from airflow_lineage_provider.delivery.changes import OUTCOMES, TargetChanges
from airflow_lineage_provider.report.terminal import count, line

_STYLES = {"created": "green", "restored": "green", "updated": "yellow", "archived": "red", "kept": ""}


def document(changes: TargetChanges | None, limit: int | None = None) -> dict[str, Any]:
    """The key to add to a run's JSON, if Atlan was a target."""
    if changes is None:
        return {}
    keys = "change", "type", "qualified_name", "name"
    listed = [dict(zip(keys, change, strict=True)) for change in changes.listed[:limit]]
    counts = {outcome: changes.counts[outcome] for outcome in OUTCOMES}
    return {"atlan": {**counts, "changes": listed, "warnings": changes.warnings[:limit]}}


def lines(changes: TargetChanges | None, *, dry_run: bool = False) -> Iterator[Text]:
    if changes is None:
        return
    tally = ", ".join(f"{changes.counts[outcome]:,} {outcome}" for outcome in OUTCOMES)
    yield line("  in Atlan   ", f"would be: {tally}" if dry_run else tally)
    for outcome, type_name, qualified_name, name in changes.listed:
        if dry_run or outcome == "kept":
            what = name if type_name.endswith("Process") else qualified_name
            why = ", which something else still needs" if outcome == "kept" else ""
            yield line("    ", (f"{outcome:8}", _STYLES[outcome]), f" {type_name} {what}{why}")
    if dry_run and (hidden := changes.counts.total() - len(changes.listed)):
        yield line(f"    ... and {count(hidden, 'more change')}")
    for warning in changes.warnings:
        yield line("    ", ("warning", "yellow"), f"  {warning}")
