"""What one file's import has done with its stand-ins."""

import ast
import re
import sys
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from traceback import walk_stack
from types import FrameType

from airflow_lineage_provider.dagbag.isolation import is_own
from airflow_lineage_provider.extraction.lookups import Lookups
from airflow_lineage_provider.model import StandIn

_CATCH_ALL = {"Exception", "BaseException"}


@dataclass
class Usage:
    lookups: Lookups
    is_retry: bool
    """Whether the file has failed once, with what was missing left to its own fallbacks."""
    has_fallen_back: bool = False
    branched_on: StandIn | None = None
    """The first one whose value decided something. Any task of the file may depend on that."""
    branched_in: dict[int, StandIn] = field(default_factory=dict)
    """By a task's `id`, one that decided something only while that task's constructor ran."""
    hiding: dict[StandIn, None] = field(default_factory=dict)
    defaulted: dict[str, None] = field(default_factory=dict)
    """The Variables that are missing, and whose default was taken."""
    libraries: dict[str, None] = field(default_factory=dict)
    changed: dict[int, object] = field(default_factory=dict)
    """By its `id`, each object that the team's code has assigned to, or called a method of."""
    is_unwatched: bool = False
    """Whether that code may have changed something else."""
    has_tied_library: bool = False
    """Whether a library, at its import, asked for something that only this file's process can give."""

    def note_asking(self) -> None:
        codes = (frame.f_code for frame, _ in walk_stack(sys._getframe()))
        files = (code.co_filename for code in codes if code.co_name == "<module>")
        self.has_tied_library |= any(not (each.startswith("<") or is_own(each)) for each in files)

    def branch_on(self, stand_in: StandIn) -> None:
        self.branched_on, self.hiding[stand_in] = self.branched_on or stand_in, None

    def branch_of(self, task: object) -> StandIn | None:
        return self.branched_on or self.branched_in.get(id(task))

    def falls_back(self, frame: FrameType | None, *errors: str) -> bool:
        """Whether the code expects one of these errors here. It then does what it would do without us."""
        if self.is_retry or frame is None or not is_own(frame.f_code.co_filename):
            return False
        is_caught = any(
            start <= frame.f_lineno <= end and not caught.isdisjoint({*errors, *_CATCH_ALL})
            for start, end, caught in _guarded_lines(frame.f_code.co_filename)
        )
        self.has_fallen_back |= is_caught
        return is_caught


def own_caller(depth: int = 1) -> FrameType | None:
    """The frame that has called the function which asks, if that is the team's code."""
    frame = sys._getframe(depth + 1)
    return frame if is_own(frame.f_code.co_filename) else None


@cache
def _guarded_lines(file: str) -> list[tuple[int, int, set[str]]]:
    """The first and last line of each `try` block, with the names of the errors that it catches."""
    try:
        tree = ast.parse(Path(file).read_bytes())
    except (OSError, SyntaxError):
        return []
    return [
        (node.lineno, node.body[-1].end_lineno or 0, set().union(*map(_caught, node.handlers)))
        for node in ast.walk(tree)
        if isinstance(node, ast.Try)
    ]


def _caught(handler: ast.ExceptHandler) -> set[str]:
    # A handler that ends by raising is no fallback.
    if isinstance(handler.body[-1], ast.Raise):
        return set()
    return set(re.findall(r"\w+", ast.unparse(handler.type))) if handler.type else _CATCH_ALL
