"""Finds the line of a DAG file on which a dataset is declared."""

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

from airflow_lineage_provider.compat import DAG


class SourceLines:
    """Airflow keeps no line for a task, so this watches while one file makes its tasks."""

    def __init__(self, file: str) -> None:
        self._file = file
        self._made_at: dict[tuple[str, str], int] = {}
        self._statements: list[ast.stmt] | None = None

    @contextmanager
    def watching(self) -> Iterator[None]:
        add_task = DAG.add_task

        def add_and_note(dag: Any, task: Any) -> None:
            add_task(dag, task)
            frame: FrameType | None = sys._getframe()
            # The task's own constructor may be in this file too.
            while frame and (frame.f_code.co_filename != self._file or frame.f_locals.get("self") is task):
                frame = frame.f_back
            if frame:
                self._made_at.setdefault((dag.dag_id, task.task_id), frame.f_lineno)

        DAG.add_task = add_and_note  # type: ignore[method-assign, assignment]
        try:
            yield
        finally:
            DAG.add_task = add_task  # type: ignore[method-assign]

    def task_line(self, task: Any) -> int | None:
        """The line of its decorator, else of the statement that made it."""
        decorators = self._decorators(task)
        return decorators[0].lineno if decorators else self._made_at.get((task.dag_id, task.task_id))

    def line(self, task: Any, position: str) -> int | None:
        """The line of the dataset, else of its list, else of the task."""
        made_at = self._made_at.get((task.dag_id, task.task_id))
        side, _, indexes = position.partition("[")
        for node in [*self._statement_at(made_at), *self._decorators(task)]:
            for keyword in ast.walk(node):
                if isinstance(keyword, ast.keyword) and keyword.arg == side and _is_for(task, node, keyword):
                    return _element(keyword.value, indexes).lineno
        return made_at

    def _statement_at(self, line: int | None) -> list[ast.AST]:
        around = [node for node in self._parsed() if line and node.lineno <= line <= (node.end_lineno or 0)]
        return [node for node in around[-1:] if not hasattr(node, "body")]

    def _decorators(self, task: Any) -> list[ast.expr]:
        code = getattr(getattr(task, "python_callable", None), "__code__", None)
        if code is None or code.co_filename != self._file:
            return []
        return next(
            (
                node.decorator_list
                for node in self._parsed()
                if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
                and node.decorator_list
                and node.decorator_list[0].lineno == code.co_firstlineno
            ),
            [],
        )

    def _parsed(self) -> list[ast.stmt]:
        """Every statement, outer ones first."""
        if self._statements is None:
            tree = ast.parse(Path(self._file).read_bytes() if self._made_at else b"")
            self._statements = [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
        return self._statements


def _is_for(task: Any, statement: ast.AST, keyword: ast.keyword) -> bool:
    """One statement can make several tasks, as `A(...) >> B(...)` does."""
    call = next(node for node in ast.walk(statement) if keyword in getattr(node, "keywords", ()))
    ids = [item.value for item in call.keywords if item.arg == "task_id"]  # type: ignore[attr-defined]
    return all(
        not isinstance(id_, ast.Constant) or f".{task.task_id}".endswith(f".{id_.value!s}") for id_ in ids
    )


def _element(value: ast.expr, indexes: str) -> ast.expr:
    index = indexes.partition("]")[0]
    if not index or not isinstance(value, ast.List | ast.Tuple) or int(index) >= len(value.elts):
        return value
    if any(isinstance(item, ast.Starred) for item in value.elts):
        return value
    return value.elts[int(index)]
