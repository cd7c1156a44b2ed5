"""The task that loads lineage from a CSV file."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from airflow_lineage_provider import api, settings
from airflow_lineage_provider.compat import AirflowException, Context
from airflow_lineage_provider.connections.catalog import shared_catalog_location
from airflow_lineage_provider.connections.lookup import AWS_DEFAULT
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.operators.base import XCOM_LIMIT, CatalogOperator
from airflow_lineage_provider.progress import logged_progress

_TEXTS = (
    *("workflow_name", "connection", "metadata_set", "metadata_property", "job_namespace"),
    *("encoding", "region", "events", "backend_conn_id", "atlan_conn_id", "html"),
)
_SWITCHES = ("skip_bad_rows", "allow_mass_deprecation", "reconcile", "adopt", "resend", "fail_on_skipped")
_ANNOTATE = {"true": True, "false": None, "none": None}


class LineageCsvLoaderOperator(CatalogOperator):
    """Make an instance's lineage match a file of source-to-target mappings, and send the changes as events.

    It returns the JSON of `airflow-lineage load`, with each list cut to 100 entries.

    :param csv_path: A CSV or .xlsx file: a path, a URI such as `s3://bucket/key`, or an `ObjectStoragePath`.
    :param bucket: The S3 bucket that holds the file. Give it with `key`, in place of `csv_path`.
    :param key: The file's key in `bucket`.
    :param aws_conn_id: The `aws` connection for S3. It holds an IAM user's keys or a `role_arn` to assume. An
        empty one uses the worker's role.
    :param storage_conn_id: The Airflow connection for a URI that is not in S3, such as `gs://`.
    :param skip_bad_rows: Load the other rows when some are bad, deprecate nothing, and succeed.
    :param rename: A dict from the file's own headers to the loader's columns, such as
        `{"From": "SOURCE_TABLE"}`. A header that maps to an empty string is ignored.
    :param default: A dict of values for columns that are absent or empty, such as `{"SOURCE_DB": "shop"}`.
        A name without its side, such as `DB`, fills both the source's and the target's.
    :param sheet: The worksheet to load, a list of them, or `*` for all. By default, the one with a header.
    :param annotate: Write the file back to this path or URI as an .xlsx, with each bad cell marked. True puts
        it beside the file: `etl.csv` gives `etl.annotated.xlsx`.
    :param kwargs: Airflow's own. An argument not described here is the flag of `airflow-lineage load`.
    """

    template_fields: Sequence[str] = (
        *("csv_path", "bucket", "key", "aws_conn_id", "storage_conn_id", "instance_id", *_TEXTS, *_SWITCHES),
        *("rename", "default", "sheet", "annotate"),
        *CatalogOperator.template_fields,
    )
    _kind = "load"

    def __init__(
        self,
        *,
        instance_id: str,
        csv_path: Any = None,
        bucket: str | None = None,
        key: str | None = None,
        region: str | None = None,
        aws_conn_id: str | None = AWS_DEFAULT,
        storage_conn_id: str | None = None,
        workflow_name: str | None = None,
        connection: str | None = None,
        metadata_set: str | None = None,
        metadata_property: str | None = None,
        job_namespace: str | None = None,
        events: str | None = None,
        backend_conn_id: str | None = None,
        atlan_conn_id: str | None = None,
        reconcile: bool | str = False,
        adopt: bool | str = False,
        dry_run: bool = False,
        skip_bad_rows: bool | str = False,
        allow_mass_deprecation: bool | str = False,
        derive_columns: bool = False,
        resend: bool | str = False,
        html: str | None = None,
        rename: Mapping[str, str] | None = None,
        default: Mapping[str, Any] | None = None,
        sheet: str | Sequence[str] | None = None,
        encoding: str | None = None,
        fail_on_skipped: bool | str = False,
        annotate: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if (csv_path is None) == (bucket is None) or (bucket is None) != (key is None):
            raise ValueError("Give either csv_path, or both bucket and key.")
        self._keep((*_TEXTS, *_SWITCHES, "derive_columns", "rename", "default"), locals())
        self.instance_id = instance_id
        self.csv_path = csv_path
        self.bucket = bucket
        self.key = key
        self.aws_conn_id = aws_conn_id
        self.storage_conn_id = storage_conn_id
        # `dry_run` is a method of Airflow's operators.
        self.plan_only = dry_run
        self.sheet = sheet
        self.annotate = annotate

    def _record_failure(self, context: Context, error: BaseException) -> None:
        """A dry run keeps nothing."""
        with suppress(LineageError):
            if settings.boolean("dry_run", self.plan_only):
                return
        super()._record_failure(context, error)

    def _run(self, context: Context) -> dict[str, Any]:
        from airflow_lineage_provider.connections.files import is_local
        from airflow_lineage_provider.report import load as report

        csv = self.csv_path if self.bucket is None else f"s3://{self.bucket}/{self.key}"
        in_s3 = str(self.annotate if is_local(csv) else csv).lower().startswith("s3")
        options: dict[str, Any] = {
            **{name: _text(getattr(self, name)) for name in _TEXTS},
            **{name: settings.boolean(name, getattr(self, name)) for name in (*_SWITCHES, "derive_columns")},
            **{name: _pairs(name, getattr(self, name)) for name in ("rename", "default")},
            "dry_run": settings.boolean("dry_run", self.plan_only),
        }
        result = api.load(
            csv,
            instance_id=_text(self.instance_id) or "",
            dag_id=self.dag_id,
            sheet=self.sheet,
            storage_conn_id=self.storage_conn_id or (self.aws_conn_id if in_s3 else None),
            annotate=_ANNOTATE.get(str(self.annotate).lower(), self.annotate),
            catalog=shared_catalog_location(self.catalog, self.catalog_conn_id),
            progress=logged_progress(self.log.info),
            **options,
        ).result
        self._log_lines(report.lines(result))
        summary = report.document(result, XCOM_LIMIT)
        if not result.dry_run:
            self._record(context, summary | {"owner": result.source})
        if result.refused:
            raise AirflowException(report.failure(result))
        if result.delivery.failed or (result.fail_on_skipped and result.skipped):
            raise AirflowException(report.failure(replace(result, errors=[])))
        return summary


def _pairs(name: str, given: Any) -> dict[str, str]:
    if given and not isinstance(given, Mapping):
        raise LineageError(f"{name} must be a dict, not a {type(given).__name__}.")
    return {str(key): _text(value) or "" for key, value in (given or {}).items()}


def _text(value: object) -> str | None:
    """With `render_template_as_native_obj`, a name such as "2025" arrives as a number."""
    return None if value is None else str(value)
