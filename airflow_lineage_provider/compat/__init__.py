"""Everything that differs between the supported releases of Airflow, its providers and OpenLineage's client.

This module gives Airflow's classes under one name on every release, so a DAG that must run on both Airflow 2
and 3 can use it too. Each is imported on first use, because `compat.client` must load without Airflow.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from airflow.providers.common.compat.sdk import (
        DAG,
        AirflowException,
        AirflowFailException,
        AirflowNotFoundException,
        AirflowPlugin,
        Asset,
        AssetAlias,
        BaseHook,
        BaseOperator,
        BaseOperatorLink,
        Connection,
        Context,
        MappedOperator,
        ObjectStoragePath,
        Param,
        Stats,
        conf,
        hookimpl,
        mask_secret,
        redact,
        task,
    )

# Newer releases of the common.compat provider have nearly every name, and know where Airflow keeps it.
_COMMON = "airflow.providers.common.compat.sdk"
_OTHER_HOMES = {
    "AirflowException": ("airflow.exceptions",),
    "AirflowFailException": ("airflow.exceptions",),
    "AirflowNotFoundException": ("airflow.exceptions",),
    "AirflowPlugin": ("airflow.plugins_manager",),
    "Asset": ("airflow.sdk", "airflow.datasets:Dataset"),
    "AssetAlias": ("airflow.sdk", "airflow.datasets:DatasetAlias"),
    "BaseHook": ("airflow.sdk", "airflow.hooks.base"),
    "BaseOperator": ("airflow.sdk", "airflow.models.baseoperator"),
    "BaseOperatorLink": ("airflow.sdk", "airflow.models.baseoperatorlink"),
    "Connection": ("airflow.sdk", "airflow.models.connection"),
    "Context": ("airflow.sdk", "airflow.utils.context"),
    "DAG": ("airflow.sdk", "airflow.models.dag"),
    "MappedOperator": ("airflow.sdk.definitions.mappedoperator", "airflow.models.mappedoperator"),
    "ObjectStoragePath": ("airflow.sdk", "airflow.io.path"),
    "Param": ("airflow.sdk", "airflow.models.param"),
    "Stats": ("airflow.stats",),
    "conf": ("airflow.configuration",),
    "hookimpl": ("airflow.listeners",),
    "mask_secret": ("airflow.sdk.log", "airflow.utils.log.secrets_masker"),
    "redact": ("airflow.sdk.execution_time.secrets_masker", "airflow.utils.log.secrets_masker"),
    "task": ("airflow.sdk", "airflow.decorators"),
}
__all__ = list(_OTHER_HOMES)


def find(*homes: str) -> Any:
    """The first of these `module:name` paths that this installation has, or None.

    With no name after the colon, it is the module.
    """
    for home in homes:
        module, _, name = home.partition(":")
        try:
            return getattr(import_module(module), name) if name else import_module(module)
        except (ImportError, AttributeError):
            continue
    return None


def __getattr__(name: str) -> Any:
    if name not in _OTHER_HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    found = find(*(home if ":" in home else f"{home}:{name}" for home in (_COMMON, *_OTHER_HOMES[name])))
    if found is None:
        raise ImportError(f"This Airflow has no {name}. Use Airflow 2.10.3 or later.")
    globals()[name] = found
    return found
