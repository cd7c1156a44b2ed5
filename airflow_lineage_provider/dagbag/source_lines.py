"""Finds the line of a DAG file on which a dataset is declared."""

import ast
import sys
from contextlib import AbstractContextManager
from functools import cache, cached_property
from pathlib import Path
from types import FrameType
from typing import Any
from unittest.mock import patch

from airflow_lineage_provider.compat import DAG

_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef


class SourceLines:
    """Airflow keeps no line for a task, so this watches while one file makes its tasks."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._made_at: dict[tuple[str, str], int] = {}
        self._calls = cache(lambda node: [each for each in ast.walk(node) if isinstance(each, ast.Call)])

    def watching(self) -> AbstractContextManager[object]:
        add_task = DAG.add_task

        def add_and_note(dag: Any, task: Any) -> None:
            add_task(dag, task)
            frame: FrameType | None = sys._getframe()
            # The task's own constructor may be in this file too.
            while frame and (frame.f_code.co_filename != self._file or frame.f_locals.get("self") is task):
                frame = frame.f_back
            if frame:
                self._made_at.setdefault((dag.dag_id, task.task_id), frame.f_lineno)

        return patch.object(DAG, "add_task", add_and_note)

    def task_line(self, task: Any) -> int | None:
        """The line of its decorator, else of the statement that made it."""
        decorators = self._decorators(task)
        return decorators[0].lineno if decorators else self._made_at.get((task.dag_id, task.task_id))

    def line(self, task: Any, position: str) -> int | None:
        """The line of the dataset, else of its list, else of the task."""
        made_at = self._made_at.get((task.dag_id, task.task_id))
        side, _, indexes = position.partition("[")
        for node in [*self._statement_at(made_at), *self._decorators(task)]:
            for call in self._calls(node):
                given = {each.arg: each.value for each in call.keywords}
                # One statement can make several tasks, as `A(...) >> B(...)` does.
                named = own.value if isinstance(own := given.get("task_id"), ast.Constant) else task.task_id
                if side in given and f".{task.task_id}".endswith(f".{named!s}"):
                    return _element(given[side], indexes).lineno
        return made_at

    def _statement_at(self, line: int | None) -> list[ast.AST]:
        around = [node for node in self._statements if line and node.lineno <= line <= (node.end_lineno or 0)]
        return [node for node in around[-1:] if not hasattr(node, "body")]

    def _decorators(self, task: Any) -> list[ast.expr]:
        code = getattr(getattr(task, "python_callable", None), "__code__", None)
        if code is None or code.co_filename != self._file:
            return []
        lists = (node.decorator_list for node in self._statements if isinstance(node, _FUNCTIONS))
        return next((each for each in lists if each and each[0].lineno == code.co_firstlineno), [])

    @cached_property
    def _statements(self) -> list[ast.stmt]:
        """Outer ones first."""
        found: list[Any] = [ast.parse(Path(self._file).read_bytes() if self._made_at else b"")]
        for node in found:
            found += (each for each in ast.iter_child_nodes(node) if not isinstance(each, ast.expr))
        return [node for node in found if isinstance(node, ast.stmt)]


def _element(value: ast.expr, indexes: str) -> ast.expr:
    index = indexes.partition("]")[0]
    if not index or not isinstance(value, ast.List | ast.Tuple) or int(index) >= len(value.elts):
        return value
    return value if any(isinstance(item, ast.Starred) for item in value.elts) else value.elts[int(index)]
