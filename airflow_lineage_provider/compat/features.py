"""The features that only newer releases of Airflow or of its OpenLineage provider have."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from airflow_lineage_provider.compat import AirflowPlugin, Asset, find
from airflow_lineage_provider.compat.tasks import airflows_dataset

HAS_PLUGIN_PAGES = hasattr(AirflowPlugin, "external_views")

_PROVIDER = "airflow.providers.openlineage"


def openlineage_is_off() -> bool:
    """Airflow has then not imported OpenLineage's listener, which takes a second."""
    with suppress(ImportError, AttributeError):
        from airflow.providers.openlineage import conf

        return bool(conf.is_disabled())
    return False


def converts_assets() -> bool:
    """Whether the provider turns a declared Asset into a dataset."""
    return airflows_dataset(Asset("file:///example")) is not None


def runtime_assets() -> Callable[[Any], Any] | None:
    """The provider's function that lists the Assets which a task's body gave to an alias."""
    function: Callable[[Any], Any] | None = find(f"{_PROVIDER}.utils.utils:get_runtime_outlet_assets")
    return function


def root_run(task_instance: Any) -> tuple[str, str, str] | None:
    """The namespace, name and run ID at the top of a task's chain of parents. None if they are not known."""
    name, run_id, namespace = (
        find(f"{_PROVIDER}.plugins.macros:lineage_root_{part}")
        for part in ("job_name", "run_id", "job_namespace")
    )
    if not name or not run_id:
        return None
    # Before a root could be in another namespace, there was no macro for it.
    own_namespace = find(f"{_PROVIDER}.plugins.macros:lineage_job_namespace")
    return (
        namespace(task_instance) if namespace else own_namespace(),
        name(task_instance),
        run_id(task_instance),
    )


class Feature(NamedTuple):
    is_present: Callable[[], object]
    without: str
    """What a user does not get without it, and what to do instead."""


FEATURES = (
    Feature(
        lambda: HAS_PLUGIN_PAGES,
        "There is no Lineage page in Airflow's UI. Write the same views to a file with `--html`.",
    ),
    Feature(
        converts_assets,
        "Airflow gives no lineage for an Asset in `inlets` or `outlets`. The modes `repair` and `block` do.",
    ),
    Feature(
        runtime_assets,
        "An Asset that a task's body adds to an alias gives no lineage. Append a dataset to `task.outlets`.",
    ),
    Feature(
        lambda: find(f"{_PROVIDER}.utils.sql_hook_lineage:emit_lineage_from_sql_extras"),
        "Airflow reports no SQL that a task runs through a hook, so none is checked. Declare its tables.",
    ),
    Feature(
        lambda: find(f"{_PROVIDER}.plugins.macros:lineage_root_run_id"),
        "A Spark job's events name their task as the parent run, but no root run.",
    ),
    Feature(
        lambda: find("openlineage.client.transport.transform:EventTransformer"),
        "OpenLineage's client has no `transform` transport, so `LineageTransformer` cannot be used.",
    ),
)


def missing_features() -> Iterator[str]:
    """A sentence or two for each thing that this installation is too old for."""
    return (feature.without for feature in FEATURES if not feature.is_present())
