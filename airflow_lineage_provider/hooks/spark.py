"""What a Spark job takes from Airflow when its task runs: the backend connection and the parent run."""

import os
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from airflow.providers.openlineage.plugins import macros
from jinja2 import Environment

from airflow_lineage_provider.compat import Context
from airflow_lineage_provider.compat.features import root_run
from airflow_lineage_provider.connections.backend import read_backend
from airflow_lineage_provider.files.documents import read_documents
from airflow_lineage_provider.spark.manifest import patch
from airflow_lineage_provider.spark.resources import Resources
from airflow_lineage_provider.spark.settings import Lineage, PrivateCa, SparkConnection

__all__ = ["with_lineage"]


def airflow_connection(conn_id: str) -> SparkConnection:
    backend = read_backend(conn_id)
    return SparkConnection(backend, PrivateCa("file", backend.ca_file) if backend.ca_file else None)


def parent_run(context: Context) -> dict[str, str]:
    ti: Any = context["ti"]
    ids: Any = macros
    parent = ids.lineage_job_namespace(), ids.lineage_job_name(ti), ids.lineage_run_id(ti)
    return {
        f"spark.openlineage.{kind}{part}": value
        for kind, run in (("parent", parent), ("rootParent", root_run(ti)))
        if run
        for part, value in zip(("JobNamespace", "JobName", "RunId"), run, strict=True)
    }


def with_lineage(
    manifest: Mapping[str, Any] | str | os.PathLike[str], lineage: Lineage | None = None
) -> "_PatchedTemplate":
    """A `template_spec` for SparkKubernetesOperator that is rendered and patched when the task runs.

    :param manifest: a SparkApplication, or the path of its file, absolute or from the DAG's folder.
    :param lineage: settings to use instead of the application's own `spec.lineage`.
    """
    return _PatchedTemplate(os.fspath(manifest) if isinstance(manifest, os.PathLike) else manifest, lineage)


@dataclass(frozen=True)
class _PatchedTemplate:
    """Airflow calls a callable template field. Unlike a closure's, this repr is the same on every parse."""

    manifest: Mapping[str, Any] | str = field(repr=False)
    lineage: Lineage | None

    def __call__(self, context: Context, jinja_env: Environment) -> dict[str, Any]:
        task: Any = copy(context["task"])
        # The operator would take any value that ends in yaml or json for the name of a template file.
        task.template_ext = ()
        render = partial(task.render_template, context=context, jinja_env=jinja_env)
        given = self.manifest
        documents = read_documents(Path(task.dag.folder, given)) if isinstance(given, str) else [given]
        resources = Resources.of(documents).rendered(render)
        lineage, parent = render(self.lineage), parent_run(context)
        patched = patch(resources, lineage, resolve=airflow_connection, parent=parent, task_name=task.task_id)
        if patched.additions:
            # The operator reads this section, which Stackable's manifests may leave out.
            resources.application.section("spec").make_section("driver")
        return patched.logged()
