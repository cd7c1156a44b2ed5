"""The result of a run of the loader or the receiver."""

from dataclasses import dataclass, field
from typing import Any

from airflow_lineage_provider.delivery import Delivery
from airflow_lineage_provider.delivery.changes import TargetChanges
from airflow_lineage_provider.graph import GraphDiff
from airflow_lineage_provider.model import Finding, Location

SHEET_LINES = 10_000_000
"""The rows of several sheets are counted as the lines of one file, in which each sheet takes this many."""


def input_error(
    line: int | None, column: str | None, message: str, code: str = "bad-row", file: str | None = None
) -> Finding:
    """Something that keeps a row or an event from being stored. The message says how to mend it."""
    return Finding(code, "error", message, "", Location(file, line, position=column))


def input_warning(
    line: int | None, column: str | None, message: str, code: str = "remark", file: str | None = None
) -> Finding:
    """Something about the input that its author should know."""
    return Finding(code, "warning", message, "", Location(file, line, position=column))


def advice(finding: Finding) -> str:
    """A finding of validation, as the message of a row or an event."""
    return f"{finding.message.rstrip('.')} ({finding.code}). Fix: {finding.fix}"


@dataclass
class IngestResult:
    file: str
    """What was read, as it is shown."""
    source: str
    """The name of the loader instance or the receiver."""
    rows: int = 0
    changes: GraphDiff = field(default_factory=GraphDiff)
    skipped: list[Finding] = field(default_factory=list)
    held: dict[str, int] = field(default_factory=dict)
    """Each process that would have lost lineage, with the line of an unresolved row that may stand for it."""
    errors: list[Finding] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    delivery: Delivery = field(default_factory=Delivery)
    in_target: TargetChanges | None = None
    dry_run: bool = False
    refused: bool = False
    """The errors kept the whole input from being stored."""
    fail_on_skipped: bool = False
    annotated: str | None = None
    """Where the marked copy of the file is."""
    sheets: list[str] = field(default_factory=list)
    """Their titles, if several were read."""

    def error(self, line: int | None, column: str | None, message: str, code: str = "bad-row") -> None:
        self.errors.append(input_error(line, column, message, code))

    def warn(self, line: int | None, column: str | None, message: str, code: str = "remark") -> None:
        self.warnings.append(input_warning(line, column, message, code))

    def locate(self, line: int | None) -> dict[str, Any]:
        """The `line` as the file's author counts it, and its `sheet` if several were read."""
        if not (self.sheets and line):
            return {"line": line}
        return {"sheet": self.sheets[line // SHEET_LINES], "line": line % SHEET_LINES}

    def line_name(self, line: int) -> str:
        return ("line {line} of {sheet!r}" if self.sheets else "line {line}").format_map(self.locate(line))

    @property
    def failed(self) -> bool:
        return bool(self.errors) or self.delivery.failed or (self.fail_on_skipped and bool(self.skipped))

    @property
    def stored_changes(self) -> GraphDiff:
        """What was changed, or in a dry run what would be."""
        return GraphDiff() if self.refused and not self.dry_run else self.changes
