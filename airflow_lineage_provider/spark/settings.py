"""Reads the lineage settings: a manifest's `spec.lineage`, or the same block as an argument."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from airflow_lineage_provider.delivery.targets.openlineage.backend import DEFAULT_PATH, HttpBackend
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.spark.fields import Fields, unshared

Lineage = Mapping[str, Any] | str
"""The settings as users write them. A string is the name of a connection."""

RESOURCE_KIND = "OpenLineageConnection"

_HOST = re.compile(r"[\w.-]+|\[[0-9a-fA-F:.]+\]", re.ASCII)
_PATH = re.compile(r"[\w/.~%:+=,@-]*", re.ASCII)
_KUBERNETES_NAME = re.compile(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?")


@dataclass(frozen=True)
class PrivateCa:
    """Where the certificate of a private CA is kept."""

    source: Literal["secretClass", "secret", "file"]
    name: str


@dataclass(frozen=True)
class SparkConnection:
    backend: HttpBackend
    ca: PrivateCa | None = None
    secret_name: str = ""
    """The Kubernetes Secret that holds the credentials."""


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


Resolver = Callable[[str], SparkConnection]
"""Finds the connection that a reference names."""


def unresolved(name: str) -> SparkConnection:
    raise LineageError(
        f"The lineage connection refers to {name!r}, but no {RESOURCE_KIND} of that name and of the "
        "application's namespace came with it. Add one beside the application, or write it inline."
    )


def read_settings(lineage: object, resolve: Resolver = unresolved, path: str = "lineage") -> Settings:
    fields = Fields.of({"connection": lineage} if isinstance(lineage, str) else unshared(lineage), path)
    fields.allow("connection", "namespace", "appName", "jar", "sparkVersion", "scalaVersion", "initImage")

    def line(key: str) -> str:
        if not fields.text(key).isprintable():
            raise fields.error(key, "must be one line of printable text.")
        return fields.text(key)

    return Settings(
        connection=_connection(fields, resolve),
        namespace=line("namespace") or "default",
        app_name=line("appName"),
        jar=line("jar"),
        spark_version=line("sparkVersion"),
        scala_version=line("scalaVersion"),
        init_image=line("initImage"),
    )


def _connection(lineage: Fields, resolve: Resolver) -> SparkConnection:
    value = lineage.values.get("connection")
    fields = Fields({"reference": value}) if isinstance(value, str) else lineage.section("connection")
    if fields.values.get("kind") == RESOURCE_KIND:
        return read_transport(fields.section("spec"))
    fields.allow("inline", "reference", "credentialsSecretName")
    if ("inline" in fields) == bool(name := fields.text("reference")):
        raise lineage.error("connection", "is required, with exactly one of inline and reference.")
    found = resolve(name) if name else read_transport(fields.section("inline"))
    return replace(found, secret_name=_name(fields, "credentialsSecretName") or found.secret_name)


def read_transport(spec: Fields) -> SparkConnection:
    """An inline connection, or the `spec` of an OpenLineageConnection."""
    if set(spec.values) != {"http"}:
        raise LineageError(f"{spec.path} must have the one field http: no other transport is supported.")
    http = spec.section("http")
    http.allow("host", "port", "path", "tls", "credentialsSecretName")
    host, port, path = http.text("host"), http.text("port"), http.text("path") or DEFAULT_PATH
    if host.count(":") > 1 and not host.startswith("["):
        host = f"[{host}]"
    if not _HOST.fullmatch(host):
        raise http.error("host", "must be a host name alone, with no scheme, port, path or credentials.")
    if not (re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) < 65536):
        raise http.error("port", "must be a number from 1 to 65535.")
    if not _PATH.fullmatch(path) or "://" in path:
        raise http.error("path", f"must be a path alone, such as {DEFAULT_PATH}.")
    server = _server_verification(http.section("tls"))
    origin = f"{'http' if server is None else 'https'}://{host}:{int(port)}"
    return SparkConnection(
        HttpBackend(origin, "/" + path.lstrip("/")),
        None if server is None else _private_ca(server),
        _name(http, "credentialsSecretName"),
    )


def _server_verification(tls: Fields) -> Fields | None:
    tls.allow("verification")
    if not tls.values:
        return None
    value = tls.values["verification"]
    choices = value if isinstance(value, dict) else [str(value).lower()]
    if "none" in choices or "false" in choices:
        raise tls.error(
            "verification",
            "is none, which is not supported: OpenLineage's HTTP transport cannot skip certificate checks, "
            "so the job would run and its events would be dropped. For a private CA, set "
            "verification.server.caCert.",
        )
    verification = tls.section("verification")
    verification.allow("server")
    if not verification.values:
        raise tls.error("verification", "needs server. For plain http, leave out tls.")
    return verification.section("server")


def _private_ca(server: Fields) -> PrivateCa | None:
    server.allow("caCert")
    ca = server.section("caCert")
    ca.allow("secretClass", "secret", "file", "webPki")
    if len(ca.values) > 1:
        raise server.error("caCert", "must have one source only.")
    if not ca.values or "webPki" in ca.values:
        return None
    (source,) = ca.values
    name = ca.text(source) if source == "file" else _name(ca, source)
    if not name:
        raise ca.error(source, "is empty. For a public CA, use webPki.")
    return PrivateCa(source, name)


def _name(fields: Fields, key: str) -> str:
    name = fields.text(key)
    if name and not _KUBERNETES_NAME.fullmatch(name):
        raise fields.error(key, "must be the name of a Kubernetes object: lower case, digits, - and dots.")
    return name
