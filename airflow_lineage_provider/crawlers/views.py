"""Turns the definitions of crawled views into jobs, so that a view does not break a chain of lineage."""

from collections.abc import Iterator, Sequence
from dataclasses import replace as changed
from functools import lru_cache, partial

from msgspec.structs import replace

from airflow_lineage_provider.crawlers.crawl import View
from airflow_lineage_provider.crawlers.spool import Spool
from airflow_lineage_provider.model import Connection, Job, Write
from airflow_lineage_provider.sql import Table
from airflow_lineage_provider.sql.context import SqlContext

NAMED_VIEWS = 5


def derive_views(connection: Connection, neighbours: Sequence[Connection], spool: Spool) -> list[str]:
    """Spool a job for each view and partition, and return warnings. A view may read all `neighbours`."""
    find = lru_cache(maxsize=4096)(partial(_find, spool, neighbours))
    context, warnings, incomplete = SqlContext.of(connection, find), [], 0
    for view in spool.views(connection.name) if context.namespace else ():
        if problem := next(_derive(view, context, connection.name, spool), None):
            incomplete += 1
            if incomplete <= NAMED_VIEWS:
                warnings.append(f"The lineage of the view {view.asset} is not complete: {problem}.")
    for each in spool.definitions(connection.name):
        if each.table and (table := context.dataset(each.table)) and (part := context.dataset(each.asset)):
            job = Job(each.asset, (part,), (table,), writes=(Write(table, "changes"),), origin="view")
            spool.add_job(connection.name, replace(job, namespace=context.namespace))
    if incomplete > NAMED_VIEWS:
        warnings.append(f"Nor is the lineage of {incomplete - NAMED_VIEWS:,} more of its views.")
    return warnings


def _derive(view: View, context: SqlContext, connection: str, spool: Spool) -> Iterator[str]:
    if not view.sql:
        yield "these credentials may not read its definition"
        return
    find = context.find
    context = changed(
        context,
        dialect=view.dialect or context.dialect,
        default_database=view.database,
        default_schema=view.schema,
    )
    if context.dialect == "tsql":  # it looks in the view's own schema, and then in dbo
        own, dbo = f".{view.schema}.", ".dbo."
        context = changed(context, find=lambda name: find(name) or find(name.replace(own, dbo, 1)))
    lineage = context.read(view.sql, into=find(view.asset) or Table(view.asset))
    job = context.job(view.asset, lineage)
    if job.inputs and job.outputs:
        spool.add_job(connection, replace(job, sql=view.sql, origin="view", namespace=context.namespace))
    yield from (warning.message for warning in lineage.warnings)
    yield from (
        f"the whole name of {name} is not known" for name in lineage.inputs if not context.dataset(name)
    )


def _find(spool: Spool, connections: Sequence[Connection], name: str) -> Table | None:
    for connection in connections:
        if len(alike := spool.alike(connection.name, name)) == 1:
            columns = dict(spool.columns(connection.name, alike[0])).get(alike[0], [])
            return Table(alike[0], [column.name for column in columns])
    return None
