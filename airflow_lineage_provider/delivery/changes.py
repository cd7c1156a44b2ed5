"""What a run changed in a target that keeps assets of its own, or in a dry run would change."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

Outcome = Literal["created", "updated", "restored", "archived", "kept"]
"""`kept` is the instance's own asset that has left the file, and that something else still needs."""
OUTCOMES: tuple[Outcome, ...] = get_args(Outcome)
LIMIT = 1000


class Change(NamedTuple):
    outcome: Outcome
    type_name: str
    qualified_name: str
    name: str


@dataclass
class TargetChanges:
    """Exact counts, and the changes themselves up to a limit for each outcome."""

    counts: Counter[Outcome] = field(default_factory=Counter)
    listed: list[Change] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    _kept: set[Change] = field(default_factory=set)
    _limit: int = LIMIT

    def conceal(self) -> None:
        """Keep only the counts, for a run that also sends what its readers may not see."""
        self._limit, self.listed = 0, []
        self.warnings = ["The changes are only counted, since some belong to another DAG or to none."]

    def add(self, change: Change) -> None:
        """What was kept may be archived after all, once the run has reached its last user."""
        kept = change._replace(outcome="kept")
        if kept in self._kept:
            self._kept.remove(kept)
            self.counts["kept"] -= 1
            if kept in self.listed:
                self.listed.remove(kept)
        if change == kept:
            self._kept.add(kept)
        self.counts[change.outcome] += 1
        if self.counts[change.outcome] <= self._limit:
            self.listed.append(change)

    def warn(self, message: str) -> None:
        if len(self.warnings) < self._limit and message not in self.warnings:
            self.warnings.append(message)
