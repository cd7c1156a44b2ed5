"""Patches a SparkApplication so that it emits lineage."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from airflow_lineage_provider.spark import pod
from airflow_lineage_provider.spark.applications import recognise
from airflow_lineage_provider.spark.configuration import SparkConfiguration, configure
from airflow_lineage_provider.spark.jar import JARS, in_image
from airflow_lineage_provider.spark.resources import Manifest, Resources
from airflow_lineage_provider.spark.settings import Lineage, Resolver, read_settings, unresolved
from airflow_lineage_provider.spark.transport import refuse_overrides

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Patched:
    manifest: dict[str, Any]
    configuration: SparkConfiguration
    """Its conf is the application's `sparkConf`, with the keys that lineage added or extended."""
    additions: dict[str, str]
    """What lineage added to each conf key. The user's own part, which may hold secrets, reads `...`."""

    def logged(self) -> dict[str, Any]:
        """The manifest, once the warnings are in the log."""
        for warning in self.configuration.warnings:
            log.warning("%s", warning)
        return self.manifest


def patch_manifest(
    manifest: Manifest, lineage: Lineage | None = None, *, parent: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """A copy of a SparkApplication, Stackable's or Kubeflow's, that emits lineage. Warnings are logged.

    :param manifest: the application, or a list of it and the OpenLineageConnection that it refers to.
    :param lineage: settings to use instead of the application's own `spec.lineage`.
    :param parent: the `spark.openlineage.parent*` and `rootParent*` keys of the run that launches the job.
    """
    return patch(Resources.of(manifest), lineage, parent=parent).logged()


def patch(
    resources: Resources,
    lineage: Lineage | None = None,
    *,
    resolve: Resolver = unresolved,
    parent: Mapping[str, str] | None = None,
    task_name: str = "",
    **overrides: Any,
) -> Patched:
    """The `overrides` are fields of `Settings`, and outrank the manifest."""
    application = recognise(resources.application, resources.document.section("kubernetes"))
    conf, spark_conf = application.conf(), application.spec.text_map("sparkConf")
    if lineage is None and "lineage" not in application.spec:
        return Patched(resources.document.values, SparkConfiguration(spark_conf), {})

    # Kubeflow's schema has no such block, and a Stackable operator that knows it would apply it again.
    block = application.spec.values.pop("lineage", None)
    settings = read_settings(
        block if lineage is None else lineage,
        lambda name: resources.connection(name) or resolve(name),
        application.spec.where("lineage") if lineage is None else "lineage",
    )
    settings = replace(settings, **{name: value for name, value in overrides.items() if value})
    tagged = re.search(r"scala_?(2\.1[23])", application.image)
    settings = replace(
        settings,
        spark_version=settings.spark_version or application.spark_version,
        scala_version=settings.scala_version or (tagged[1] if tagged else ""),
    )
    configuration = configure(
        settings,
        conf,
        name=resources.name or task_name,
        driver=application.driver,
        parent=parent,
        trust_store=application.store.path if application.driver == "kubernetes" else None,
    )
    changes = configuration.changes(conf)
    applied = {key: in_image(value, settings.jar) if key == JARS else value for key, value in changes.items()}
    refuse_overrides(application.variables(), "The manifest", has_credentials=bool(configuration.env))
    for key, value in applied.items():
        application.set(key, value)
    if configuration.env:
        pod.add_variables(application.pod(), configuration)
    if store := configuration.trust_store:
        image = settings.init_image or application.image
        pod.add_trust_store(application.pod(), store.ca, application.store, image)
    warnings = [text for key in configuration.secret_env.values() for text in resources.secret_warnings(key)]
    warnings = list(dict.fromkeys([*configuration.warnings, *warnings]))
    reported = replace(configuration, conf=spark_conf | changes, warnings=warnings)
    additions = {key: _addition(conf.get(key, ""), value) for key, value in applied.items()}
    return Patched(resources.document.values, reported, additions)


def _addition(before: str, after: str) -> str:
    return f"...{after.removeprefix(before)}" if before and after.startswith(before) else after
