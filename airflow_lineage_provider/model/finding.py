"""The one diagnostic: what is wrong, where, and how to mend it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from airflow_lineage_provider.model.dataset import DatasetId

Severity = Literal["error", "warning"]


class Location(NamedTuple):
    """Where something stands in the user's input. Each part is None where it does not apply."""

    file: str | None = None
    line: int | None = None
    dag: str | None = None
    task: str | None = None
    position: str | None = None
    """The place within that line or task, such as `outputs[0]` or a mapping file's column."""

    @property
    def parts(self) -> list[str]:
        file = f"{self.file}:{self.line}" if self.file and self.line else self.file
        task = f"{self.dag}.{self.task}" if self.dag and self.task else None
        return [part for part in (file, task, self.position) if part]

    def __str__(self) -> str:
        return " ".join(self.parts)


@dataclass(frozen=True, slots=True)
class Finding:
    """Something that is wrong. Neither the message nor the fix holds a credential."""

    code: str
    severity: Severity
    message: str
    fix: str
    location: Location | None = None
    dataset: DatasetId | None = None
    """The dataset that it is about, as it was written."""
    repaired: bool = False
    """Whether the event that was emitted is free of it."""

    def at(self, location: Location, dataset: DatasetId | None = None, repaired: bool = False) -> "Finding":
        return Finding(self.code, self.severity, self.message, self.fix, location, dataset, repaired)
