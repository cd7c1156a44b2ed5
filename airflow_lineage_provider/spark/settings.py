"""Reads the lineage settings: a manifest's `spec.lineage`, or the same block as an argument."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.spark.connection import Resolver, SparkConnection, read_connection, unresolved
from airflow_lineage_provider.spark.fields import Fields, unshared

Lineage = Mapping[str, Any] | str
"""The settings as users write them. A string is the name of a connection."""


@dataclass(frozen=True)
class Settings:
    connection: SparkConnection
    namespace: str
    app_name: str
    jar: str
    spark_version: str
    scala_version: str
    init_image: str

    @property
    def spark_major(self) -> int | None:
        if not self.spark_version:
            return None
        if not (match := re.match(r"v?([0-9]{1,2})(\.|$)", self.spark_version)):
            raise LineageError("The Spark version cannot be read. Write it as 3.5.6 or 4.0.1.")
        return int(match[1])


def read_settings(lineage: object, resolve: Resolver = unresolved, path: str = "lineage") -> Settings:
    fields = Fields.of({"connection": lineage} if isinstance(lineage, str) else unshared(lineage), path)
    fields.allow("connection", "namespace", "appName", "jar", "sparkVersion", "scalaVersion", "initImage")

    def line(key: str) -> str:
        if not fields.text(key).isprintable():
            raise fields.error(key, "must be one line of printable text.")
        return fields.text(key)

    return Settings(
        connection=read_connection(fields, resolve),
        namespace=line("namespace") or "default",
        app_name=line("appName"),
        jar=line("jar"),
        spark_version=line("sparkVersion"),
        scala_version=line("scalaVersion"),
        init_image=line("initImage"),
    )
