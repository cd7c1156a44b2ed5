"""Reads the SQL of tasks that have not run. It reaches no database."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from openlineage.client.event_v2 import Dataset

from airflow_lineage_provider.dags.sql_operators import SqlCall, read_call, reports_lineage, sql_calls
from airflow_lineage_provider.dags.sql_templates import SqlTemplates, is_unknown
from airflow_lineage_provider.dags.templates import NotYetKnownError
from airflow_lineage_provider.dags.validator import TaskDataset, TaskValidator
from airflow_lineage_provider.dags.warehouses import TaskWarehouses
from airflow_lineage_provider.model import ColumnEdge, DatasetId, Finding
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.sql import UNKNOWN
from airflow_lineage_provider.sql.warehouse import Warehouse
from airflow_lineage_provider.validation.columns import (
    COLUMN_NOT_IN_SCHEMA,
    SQL_NOT_REPORTED,
    SQL_UNKNOWN,
    some,
)
from airflow_lineage_provider.validation.empty_values import CONNECTION_PREFIX
from airflow_lineage_provider.validation.steps import quoted

_ARGUMENTS = ("conn_id", "database", "schema", "address")


@dataclass
class TaskSql:
    """What a task's SQL reads and writes. A table whose dataset is not known is `pending`."""

    datasets: list[TaskDataset] = field(default_factory=list)
    columns: list[ColumnEdge] = field(default_factory=list)
    """The edges of each output whose columns could all be traced. Some of them would hide a reader."""
    written: dict[DatasetId, list[str]] = field(default_factory=dict)
    """The columns that are written in each of those outputs."""
    findings: list[Finding] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    """Why it may use other tables than these."""
    absent_columns: list[str] = field(default_factory=list)
    scripts: list[str] = field(default_factory=list)


class SqlReader:
    """Reads the tasks of one DAG. `context` is that of any of its running tasks."""

    def __init__(
        self, dag: Any, warehouses: TaskWarehouses, context: Mapping[str, Any] | None = None
    ) -> None:
        self._warehouses, self._templates = warehouses, SqlTemplates(dag, context)

    def read(self, task: Any, judge: TaskValidator) -> TaskSql:
        found = TaskSql()
        tables: dict[tuple[str, DatasetId], str | None] = {}
        untraced: set[DatasetId] = set()
        for written in sql_calls(task):
            try:
                call = self._rendered(written, task)
            except NotYetKnownError as reason:
                found.unknown.append(str(reason))
                continue
            except Exception as error:  # noqa: BLE001 - a template can call anything
                found.unknown.append(redact(f"its SQL cannot be rendered ({type(error).__name__}: {error})"))
                continue
            found.scripts += call.sql
            warehouse = self._warehouses.for_call(call)
            lineage = read_call(call, warehouse)
            found.unknown += filter(None, [lineage.unknown_tables])
            found.absent_columns += lineage.absent_columns
            located = {name: _located(name, call, warehouse) for name in (*lineage.inputs, *lineage.outputs)}
            for side, names in (("inputs", lineage.inputs), ("outputs", lineage.outputs)):
                tables |= {(side, located[name][0]): located[name][1] for name in names}
            known = {name: dataset for name, (dataset, _) in located.items() if dataset.namespace}
            found.columns += lineage.edges(known.get)
            for name in known.keys() & lineage.outputs:
                if name in lineage.traced:
                    found.written.setdefault(known[name], []).extend(lineage.traced[name])
                else:
                    untraced.add(known[name])
        found.unknown = list(dict.fromkeys(found.unknown))
        found.columns = [edge for edge in found.columns if edge.target not in untraced]
        found.written = {name: columns for name, columns in found.written.items() if name not in untraced}
        found.datasets = _judged(tables, judge)
        _add_findings(found, task, judge)
        return found

    def _rendered(self, call: SqlCall, task: Any) -> SqlCall:
        def text(value: object) -> str:
            return self._templates.render(value, task, call.params)

        scripts = [text(each) for each in (call.sql if isinstance(call.sql, list | tuple) else [call.sql])]
        if any(script.strip() == UNKNOWN for script in scripts):
            raise NotYetKnownError("its SQL")
        arguments: dict[str, Any] = {
            name: text(value) for name in _ARGUMENTS if (value := getattr(call, name))
        }
        return replace(call, sql=scripts, destination=tuple(map(text, call.destination)), **arguments)


def _located(name: str, call: SqlCall, warehouse: Warehouse | None) -> tuple[DatasetId, str | None]:
    """The table's dataset, or a placeholder for it and the reason."""
    dataset = (warehouse or Warehouse(None, None)).dataset(name)
    if dataset:
        return dataset, None
    if is_unknown(call.conn_id) or not call.conn_id:
        return DatasetId("", name), str(NotYetKnownError("its connection"))
    if warehouse is None:
        reason = f"no connection of the catalog gives the namespace of {call.conn_id!r}"
    else:
        reason = f"the catalog gives no default_database or default_schema for {call.conn_id!r}"
    return DatasetId(CONNECTION_PREFIX + call.conn_id, name), redact(reason)


def _judged(tables: Mapping[tuple[str, DatasetId], str | None], judge: TaskValidator) -> list[TaskDataset]:
    judged, counts = [], {"inputs": 0, "outputs": 0}
    for (side, identity), reason in tables.items():
        dataset, place = Dataset(*identity), f"{side}[{counts[side]}]"
        counts[side] += 1
        judged.append(
            TaskDataset(place, dataset, dataset, pending=reason) if reason else judge.found(dataset, place)
        )
    return judged


def _add_findings(found: TaskSql, task: Any, judge: TaskValidator) -> None:
    policy = judge.options.policy
    for reason in found.unknown:
        fix = "declare those tables in inlets and outlets, or leave them to the listener"
        found.findings += policy.finding(SQL_UNKNOWN, f"not all of its tables were checked: {reason}", fix)
    if found.absent_columns:
        message = f"its SQL names {some(map(quoted, found.absent_columns))}, which the catalog's columns lack"
        found.findings += policy.finding(COLUMN_NOT_IN_SCHEMA, message, "mend the SQL, or sync the database")
    if found.datasets and not judge.options.repairs and not reports_lineage(task):
        message = f"Airflow emits none of the tables that {task.task_type} uses"
        found.findings += policy.finding(SQL_NOT_REPORTED, message, "use the mode repair, which emits them")
