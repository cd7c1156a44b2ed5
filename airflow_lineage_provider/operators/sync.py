"""Fills the catalog from a real system."""

from collections.abc import Mapping, Sequence
from typing import Any

from airflow_lineage_provider import api, settings
from airflow_lineage_provider.compat import AirflowException, Context
from airflow_lineage_provider.connections.lookup import AWS_DEFAULT
from airflow_lineage_provider.connections.sources import SOURCES, check_options, options_of
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.operators.base import CatalogOperator
from airflow_lineage_provider.progress import logged_progress

_OPTIONS = tuple(dict.fromkeys(name for source in SOURCES for name in options_of(source)))
_PASSED_ON = (*_OPTIONS, "include", "exclude")
_FORCE = "force=True"


class CatalogSyncOperator(CatalogOperator):
    """Crawls a source, and replaces the crawled assets of its connections in one transaction.

    :param source: `acceldata`, `atlan`, `glue`, `iceberg`, `s3` or `sql`.
    :param conn_id: The Airflow connection with its address and credentials. For AWS the default is
        `aws_default`. Without one, Atlan reads `ATLAN_BASE_URL` and `ATLAN_API_KEY`, and Iceberg uses
        pyiceberg's own configuration.
    :param connection: Glue, Iceberg, S3 and SQL: the name to store it under, which begins its assets' UIDs.
    :param namespace: Iceberg and SQL: the namespace of its datasets, in place of the derived one.
    :param connections: Acceldata and Atlan: names or patterns of the connections to sync. The default is all.
    :param namespaces: Acceldata and Atlan: the namespace of each connection, by its name.
    :param kwargs: Airflow's own. An argument not described here is the flag of `catalog sync`.
    """

    template_fields: Sequence[str] = (*CatalogOperator.template_fields, *_PASSED_ON, "force")
    _kind = "sync"

    def __init__(
        self,
        *,
        source: str,
        conn_id: str | None = None,
        connection: str | None = None,
        namespace: str | None = None,
        connections: str | Sequence[str] | None = None,
        namespaces: Mapping[str, str] | None = None,
        prefix: str | Sequence[str] | None = None,
        region: str | None = None,
        account_id: str | None = None,
        iceberg_connection: str | None = None,
        iceberg_catalog: str | None = None,
        include: str | Sequence[str] | None = None,
        exclude: str | Sequence[str] | None = None,
        force: bool | str = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self._keep(_PASSED_ON, locals())
        self.source = source
        self.conn_id = AWS_DEFAULT if conn_id is None and source in {"glue", "s3"} else conn_id
        self.force = force
        try:
            check_options(source, {name for name in _OPTIONS if getattr(self, name) is not None})
        except LineageError as error:
            raise ValueError(str(error)) from None

    def _run(self, context: Context) -> dict[str, Any]:
        from airflow_lineage_provider.report import sync as report

        result = api.sync(
            self.source,
            force=settings.boolean("force", self.force),
            catalog=self._catalog_location(),
            progress=logged_progress(self.log.info),
            **{name: getattr(self, name) for name in _PASSED_ON},
        ).result
        self._log_lines(report.lines(result, _FORCE))
        document = report.document(result)
        self._record(context, document)
        if result.refused:
            raise AirflowException(report.refusal(result, _FORCE))
        return document
