"""Decides how the HTTP transport reaches the driver: in conf, or with credentials, in its environment."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from airflow_lineage_provider.delivery.targets.openlineage.backend import HttpBackend
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.spark.settings import SparkConnection

CONF_PREFIX = "spark.openlineage.transport"
ENV_PREFIX = "OPENLINEAGE__TRANSPORT"

Driver = Literal["local", "kubernetes", "remote"]
"""Where the driver runs: as a child of this process, in a pod, or on a YARN or standalone cluster."""

_CREDENTIAL = re.compile(
    r"openlineage[._]+transport[._].*(api_?key|authorization|access_?key|secret_?key)$", re.IGNORECASE
)


@dataclass(frozen=True)
class SecretKey:
    """A key of a Kubernetes Secret."""

    secret: str
    key: str


def route(
    connection: SparkConnection, driver: Driver
) -> tuple[dict[str, str], dict[str, str], dict[str, SecretKey]]:
    """The conf, the variables, and the variables that a pod reads from a Secret."""
    backend, secret_name = connection.backend, connection.secret_name
    options = {"type": "http", "url": backend.origin, "endpoint": backend.path}
    if backend.timeout != HttpBackend.timeout:
        options["timeoutInMillis"] = f"{backend.timeout * 1000:.0f}"
    if not (backend.headers or secret_name):
        return {f"{CONF_PREFIX}.{key}": value for key, value in options.items()}, {}, {}

    if backend.access_key:
        credentials = {"headers.accessKey": backend.access_key, "headers.secretKey": backend.secret_key}
    else:
        options["auth.type"] = "api_key"
        credentials = {"auth.apiKey": backend.token}
    env = {_variable(key): value for key, value in options.items()}
    if driver == "kubernetes" and secret_name:
        references = {_variable(key): SecretKey(secret_name, key.partition(".")[2]) for key in credentials}
        return {}, env, references
    if driver == "local" and backend.headers:
        values = {_variable(key): _verbatim(value) for key, value in credentials.items() if value}
        return {}, env | values, {}
    raise LineageError(_NO_SAFE_ROUTE[driver])


def refuse_overrides(names: Iterable[str], where: str, *, has_credentials: bool) -> None:
    """Refuse the conf keys or variables that would expose credentials, drop them or send them elsewhere."""
    for name in names:
        if has_credentials and (name.startswith(CONF_PREFIX) or ENV_PREFIX in name):
            raise LineageError(
                f"{where} sets {name}, but the lineage connection has credentials, so the whole transport "
                "travels in OPENLINEAGE__* variables. An override would drop the credentials or send them "
                f"elsewhere. Remove every {CONF_PREFIX}.* and {ENV_PREFIX}* setting, and change the "
                "connection instead."
            )
        if _CREDENTIAL.search(name) and ".secretKeyRef." not in name:
            raise LineageError(
                f"{where} sets {name}, which would show a credential in Spark's arguments or logs. "
                "Remove it, and use credentialsSecretName or the password of an Airflow connection."
            )


_NO_SAFE_ROUTE = {
    "local": (
        "credentialsSecretName names a Kubernetes Secret, which only a driver pod can read, and this driver "
        "runs where it is submitted. Refer to an Airflow connection whose password is the token."
    ),
    "kubernetes": (
        "The lineage connection has credentials, which would show in the driver's pod spec. Put them in a "
        "Kubernetes Secret (a token under the key apiKey; Acceldata's keys under accessKey and secretKey) "
        "and name it in connection.credentialsSecretName."
    ),
    "remote": (
        "The lineage connection has credentials, and the only way to this driver is through Spark's conf, "
        "which shows on the command line and in logs. Use client mode, or cluster mode on Kubernetes with "
        "credentialsSecretName."
    ),
}


def _variable(option: str) -> str:
    return f"{ENV_PREFIX}__" + re.sub("(?=[A-Z])", "_", option).replace(".", "__").upper()


def _verbatim(value: str) -> str:
    """The listener reads a variable as JSON where it can, which would turn the token 12e3 into 12000.0."""
    try:
        json.loads(value)
    except ValueError:
        return value
    return json.dumps(value)
