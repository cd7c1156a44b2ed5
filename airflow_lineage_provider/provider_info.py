"""What Airflow's provider manager learns about this package."""

from typing import Any

from airflow_lineage_provider.producer import DISTRIBUTION, VERSION

SECTION = "lineage_provider"


def _option(
    description: str,
    *,
    default: str = "",
    example: str | None = None,
    kind: str = "string",
    since: str = "0.1.0",
) -> dict[str, Any]:
    return {
        "description": description,
        "version_added": since,
        "type": kind,
        "example": example,
        "default": default,
    }


OPTIONS = {
    "mode": _option(
        "What the listener does with a task's datasets. `off`: nothing. `warn`: log findings. "
        "`repair`: also emit the repaired datasets. `block`: repair, then fail the task before its body "
        "runs if a declared dataset still has an error.",
        default="warn",
        example="repair",
    ),
    "capture": _option(
        "Observe the drivers, clients and commands that a task uses, and put what it reads and writes into "
        "its last event. The tag and the param `lineage_capture` do that for one DAG or task.",
        default="False",
        kind="boolean",
        since="0.2.0",
    ),
    "keep_declared": _option(
        "Keep a task's declared inlets and outlets in its events when an extractor or a hook reports other "
        "datasets. Stock Airflow drops them.",
        default="True",
        kind="boolean",
    ),
    "ignore": _option("Finding codes to ignore, separated by commas.", example="partition-folder"),
    "severities": _option(
        "A JSON object from finding code to `error` or `warning`.", example='{"partition-folder": "error"}'
    ),
    "namespace_aliases": _option(
        "A JSON object from a namespace to the one that repair replaces it with.",
        example='{"postgres://db-replica:5432": "postgres://db:5432"}',
    ),
    "trim_partitions": _option(
        "Let repair cut partition folders, such as `dt=2025-03-01`, from the end of a path.",
        default="False",
        kind="boolean",
    ),
    "backend": _option(
        "The backend whose own rules also apply: marquez, datahub, openmetadata, atlan or acceldata.",
        example="marquez",
    ),
    "check_timeout": _option(
        "How many seconds the listener may spend on one event. After that, the event goes out with "
        "credentials removed and otherwise unchecked. A whole task gets twice this, plus `record_timeout`.",
        default="4",
        kind="integer",
    ),
    "import_timeout": _option(
        "How many seconds a command waits for one DAG file to be imported.",
        default="60",
        kind="integer",
        since="0.2.0",
    ),
    "template_timeout": _option(
        "How many seconds of processor time a template may take when it is rendered before its task runs.",
        default="2",
        kind="integer",
        since="0.2.0",
    ),
    "catalog": {
        **_option(
            "The catalog: a SQLite file or a PostgreSQL URL. Empty means `$AIRFLOW_HOME/lineage_catalog.db`.",
            example="postgresql://lineage@db/lineage",
        ),
        "sensitive": True,
    },
    "catalog_conn_id": _option(
        "An Airflow connection of type `postgres` that names the catalog. It wins over `catalog`.",
        example="lineage_catalog",
    ),
    "record": _option(
        "Whether the listener records each task's lineage and findings in the catalog. `auto` records where "
        "a catalog is configured or the default one exists.",
        default="auto",
        example="False",
    ),
    "record_timeout": _option(
        "How many seconds a task waits for the catalog to record it. After that, a later task does.",
        default="2",
        kind="integer",
    ),
    "history_limit": _option(
        "How many runs the catalog keeps for each job, and how many results for each of "
        "this provider's tasks.",
        default="20",
        kind="integer",
    ),
    "retention_days": _option(
        "After how many days without a run the catalog forgets a task or an ingested job.",
        default="400",
        kind="integer",
    ),
}


def get_provider_info() -> dict[str, Any]:
    return {
        "package-name": DISTRIBUTION,
        "name": "Lineage",
        "description": "Makes OpenLineage events from Airflow link to your data catalog.",
        "versions": [VERSION],
        "config": {SECTION: {"description": "Options of the lineage provider.", "options": OPTIONS}},
        "connection-types": [
            {
                "connection-type": "lineage_backend",
                "hook-class-name": "airflow_lineage_provider.hooks.backend.LineageBackendHook",
            }
        ],
        "extra-links": ["airflow_lineage_provider.operators.links.LineagePageLink"],
    }
