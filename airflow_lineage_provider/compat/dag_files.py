"""How Airflow 2 and 3 differ in the way they read DAG files."""

from importlib import import_module
from importlib.metadata import version
from inspect import signature
from pathlib import Path
from typing import Any

from airflow_lineage_provider.compat import find

# What Airflow asks of a deployment while it reads a file: its executors and its pools.
_DEPLOYMENT_CHECKS = (
    ("airflow.dag_processing.dagbag:", "_validate_executor_fields"),
    ("airflow.models.dagbag:", "_validate_executor_fields"),
    ("airflow.models.dag:DAG", "validate_executor_field"),
    ("airflow.operators.subdag:SubDagOperator", "_validate_pool"),
)
CONNECTION_FIELDS = ("conn_type", "host", "login", "password", "schema", "port", "extra")
EXPANDING_CLASSES = (
    (
        "airflow.sdk.definitions.mappedoperator:OperatorPartial",
        "airflow.models.mappedoperator:OperatorPartial",
    ),
    ("airflow.sdk.bases.decorator:_TaskDecorator", "airflow.decorators.base:_TaskDecorator"),
    (
        "airflow.sdk.definitions.decorators.task_group:_TaskGroupFactory",
        "airflow.decorators.task_group:_TaskGroupFactory",
    ),
)
VARIABLE_CLASSES = ("airflow.models.variable:Variable", "airflow.sdk:Variable")
CONNECTION_GETTERS = (
    ("airflow.models.connection:Connection", "get_connection_from_secrets"),
    ("airflow.sdk:Connection", "get"),
)


def standalone_options(home: Path) -> dict[str, str]:
    """The environment in which Airflow needs no database, executor or service, and writes only to `home`."""
    options = {
        "CORE__DAGBAG_IMPORT_TIMEOUT": "0",
        "CORE__EXECUTOR": "SequentialExecutor" if _is_airflow_2() else "LocalExecutor",
        "CORE__LAZY_LOAD_PLUGINS": "True",
        "CORE__LOAD_EXAMPLES": "False",
        "CORE__XCOM_BACKEND": "airflow.models.xcom.BaseXCom"
        if _is_airflow_2()
        else "airflow.sdk.execution_time.xcom.BaseXCom",
        "DATABASE__SQL_ALCHEMY_CONN": f"sqlite:///{home}/airflow.db",
        "DATABASE__SQL_ALCHEMY_CONN_ASYNC": f"sqlite+aiosqlite:///{home}/airflow.db",
        "LOGGING__BASE_LOG_FOLDER": f"{home}/logs",
        "LOGGING__LOGGING_CONFIG_CLASS": "",
        "LOGGING__REMOTE_LOGGING": "False",
        "METRICS__OTEL_ON": "False",
        "METRICS__STATSD_ON": "False",
        "SCHEDULER__CHILD_PROCESS_LOG_DIRECTORY": f"{home}/logs",
        "SECRETS__BACKEND": "",
        "SENTRY__SENTRY_ON": "False",
        "TRACES__OTEL_ON": "False",
        "WORKERS__SECRETS_BACKEND": "",
    }
    return {f"AIRFLOW__{key}": value for key, value in options.items()}


def skip_deployment_checks() -> None:
    for home, name in _DEPLOYMENT_CHECKS:
        holder = find(home)
        if holder and name in vars(holder):
            setattr(holder, name, lambda *_, **__: None)


def empty_dag_bag(folder: str) -> Any:
    """A DagBag that has read nothing yet, and needs no database."""
    return find("airflow.dag_processing.dagbag:DagBag", "airflow.models.dagbag:DagBag")(
        folder, collect_dags=False
    )


def dag_files(path: str) -> list[str]:
    """The files that Airflow would import from a folder or a file, `.airflowignore` respected."""
    list_files = import_module("airflow.utils.file").list_py_file_paths
    options = {"include_examples": False} if "include_examples" in signature(list_files).parameters else {}
    return sorted(list_files(path, safe_mode=safe_mode(), **options))


def safe_mode() -> bool:
    from airflow_lineage_provider.compat import conf

    return bool(conf.getboolean("core", "dag_discovery_safe_mode", fallback=True))


def _is_airflow_2() -> bool:
    """It is asked before Airflow can be imported."""
    return version("apache-airflow").startswith("2.")


def warm_up() -> None:
    """Do once what Airflow puts off until its first DAG, so that a fork need not."""
    from airflow_lineage_provider.compat import DAG, BaseOperator, task

    with DAG("first", schedule=None):
        task(task_id="python")(lambda: None)
        BaseOperator(task_id="plain")
    empty_dag_bag("")
    getattr(task, "bash", None)
    for home in (*VARIABLE_CLASSES, *(home for home, _ in CONNECTION_GETTERS)):
        find(home)
    for homes in EXPANDING_CLASSES:
        find(*homes)
