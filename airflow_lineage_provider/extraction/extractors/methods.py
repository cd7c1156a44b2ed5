"""What an operator's own OpenLineage methods or its registered extractor say, if they need no connection."""

import copy
import re
import socket
import subprocess
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, NoReturn
from unittest.mock import patch

from airflow_lineage_provider.compat import BaseHook, MappedOperator, find
from airflow_lineage_provider.extraction.operator_rules import provider_rule, team_rule
from airflow_lineage_provider.extraction.reading import TaskReading
from airflow_lineage_provider.extraction.sql_operators import is_sql_task, reports_lineage
from airflow_lineage_provider.model import SIDES
from airflow_lineage_provider.model.tree import dataset_id

# What `execute` was to set is still None.
_UNSET = re.compile(r"(?<![A-Za-z])None(?![A-Za-z])")


class _ReachesOutError(BaseException):
    """It is no `Exception`, since those methods catch them, and clients try again."""


def add_methods(reading: TaskReading) -> None:
    """Only for a file, which is read in a child process. In a run, Airflow calls them."""
    task = reading.task
    if reading.context.run or isinstance(task, MappedOperator):
        return
    extractor = _registered(task)
    if (
        not (extractor or reports_lineage(task))
        or is_sql_task(task)
        or team_rule(task)
        or provider_rule(task)
    ):
        return
    lineage = _answer(task, extractor)
    for side in SIDES:
        for index, dataset in enumerate(getattr(lineage, side, None) or ()):
            reading.datasets.append(reading.validator.written(dataset, f"{side}[{index}]", side, "operator"))


def _registered(task: Any) -> Any:
    if not find("airflow.providers.openlineage.conf:custom_extractors")():
        return None
    found = find("airflow.providers.openlineage.extractors:ExtractorManager")().extractors.get(task.task_type)
    return None if found is None or found.__module__.startswith("airflow.") else found


def _answer(task: Any, extractor: Any) -> Any:
    def refuse(*_: object, **__: object) -> NoReturn:
        raise _ReachesOutError

    own = copy.copy(task)
    questions: tuple[Callable[[], Any], ...] = (
        (lambda: extractor(own).extract_on_complete(None), lambda: extractor(own).extract())
        if extractor
        else (
            lambda: own.get_openlineage_facets_on_complete(None),
            lambda: own.get_openlineage_facets_on_start(),
        )
    )
    ways_out = (
        (BaseHook, "get_connection"),
        (socket.socket, "connect"),
        (socket, "getaddrinfo"),
        (subprocess.Popen, "__init__"),
    )
    with ExitStack() as stack:
        for holder, name in ways_out:
            stack.enter_context(patch.object(holder, name, refuse))
        for ask in questions:
            with suppress(Exception, _ReachesOutError):
                lineage = ask()
                names = [str(dataset_id(each)) for side in SIDES for each in getattr(lineage, side)]
                if names and not any(map(_UNSET.search, names)):
                    return lineage
    return None
