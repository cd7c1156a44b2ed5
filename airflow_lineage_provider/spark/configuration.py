"""Merges the lineage settings into the user's Spark configuration."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.spark import jar, transport
from airflow_lineage_provider.spark.fields import Fields
from airflow_lineage_provider.spark.settings import Lineage, Settings, read_settings
from airflow_lineage_provider.spark.transport import Driver, SecretKey
from airflow_lineage_provider.spark.trust_store import PASSWORD, TrustStore

LISTENERS = "spark.extraListeners"
DRIVER_OPTIONS = "spark.driver.extraJavaOptions"
EXECUTOR_OPTIONS = "spark.executor.extraJavaOptions"

_APP_NAME = "spark.openlineage.appName"
_LISTENER = "io.openlineage.spark.agent.OpenLineageSparkListener"
_OPENED = "java.base/java.security=ALL-UNNAMED"
_TRUST_STORE = "-Djavax.net.ssl.trustStore="
_RUN_SPECIFIC = re.compile(
    r"""
      (19|20)\d\d [-_./]? (0[1-9]|1[0-2]) [-_./]? (0[1-9]|[12]\d|3[01])     # a date
    | 20\d\d [-_./] (0[1-9]|1[0-2]) $                                       # a month
    | \d{6}                                                                 # a timestamp or a counter
    | [0-9a-f]{8} [-_] [0-9a-f]{4} [-_] [0-9a-f]{4}                         # a UUID
    | [-_] (?=[a-f]*\d) [0-9a-f]{7,64} $                                    # a hash
    | - (?=[a-z]*\d[a-z]) [bcdfghjklmnpqrstvwxz24-9]{5} $                   # from Kubernetes' generateName
    | - (?=[a-z0-9]*\d[a-z]+\d) [a-z0-9]{8} $                               # Airflow's random suffix
    | (?<![a-z]) (run|try|attempt) [-_]? \d+ $
    | \{\{ [^{}]{0,80} \b (ds|ts|run_id|logical_date|data_interval|try_number)
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class SparkConfiguration:
    """What a Spark job needs in order to emit lineage."""

    conf: dict[str, str]
    """The whole of Spark's conf: the user's, with lineage merged in."""
    env: dict[str, str] = field(default_factory=dict, repr=False)
    """Variables for the driver. For a local driver they include the token."""
    secret_env: dict[str, SecretKey] = field(default_factory=dict)
    """Variables that the driver's pod must read from a Secret."""
    warnings: list[str] = field(default_factory=list)
    trust_store: TrustStore | None = None
    """The trust store that the driver expects, which the caller must build."""

    def changes(self, before: Mapping[str, str]) -> dict[str, str]:
        return {key: value for key, value in self.conf.items() if before.get(key) != value}


def configure(
    lineage: Lineage | Settings | None,
    conf: Mapping[str, object] | None = None,
    *,
    name: str = "",
    driver: Driver = "local",
    parent: Mapping[str, str] | None = None,
    trust_store: str | None = None,
) -> SparkConfiguration:
    """Work out what a Spark job needs in order to emit lineage. This reads and changes nothing.

    :param name: the job name of last resort.
    :param driver: where the driver runs, which decides how credentials can reach it.
    :param parent: the `spark.openlineage.parent*` and `rootParent*` keys of the run that launches the job.
    :param trust_store: the path at which the caller can give the driver a trust store.
    """
    own = Fields({"conf": dict(conf or {})}).text_map("conf")
    if lineage is None:
        return SparkConfiguration(own)
    settings = lineage if isinstance(lineage, Settings) else read_settings(lineage)
    route, env, secret_env = transport.route(settings.connection, driver)
    transport.refuse_overrides(own, "The Spark configuration", has_credentials=bool(env))
    app_name, warnings = _job_name(settings.app_name, own, name)

    defaults = {"spark.openlineage.namespace": settings.namespace, **route, **(parent or {})}
    merged = defaults | own | {_APP_NAME: app_name}
    _append_item(merged, LISTENERS, _LISTENER)
    if addition := jar.addition(settings, own):
        _append_item(merged, *addition)
    for key in (DRIVER_OPTIONS, EXECUTOR_OPTIONS) if (settings.spark_major or 0) >= 4 else ():
        if not re.search(rf"--add-opens(=|\s+){re.escape(_OPENED)}", merged.get(key, "")):
            _append_options(merged, key, f"--add-opens {_OPENED}")
    ca = settings.connection.ca
    trusted = TrustStore(path, ca) if ca and (path := _trust(merged, trust_store)) else None
    warnings += [*jar.jar_warnings(settings, merged), *_warnings(settings, own, trusted)]
    return SparkConfiguration(merged, env, secret_env, warnings, trusted)


def items(text: str) -> list[str]:
    """The distinct items of one of Spark's comma-separated lists."""
    return list(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))


def _job_name(app_name: str, conf: Mapping[str, str], last_resort: str) -> tuple[str, list[str]]:
    """The name, which must be the same on every run, and the warnings about it."""
    name = conf.get(_APP_NAME, "").strip() or app_name or conf.get("spark.app.name", "").strip()
    warnings = []
    if not name:
        if not (name := last_resort):
            raise LineageError("The job has no name. Set lineage.appName.")
        warnings.append(
            f"The job name falls back to {name!r}, the name of the resource or task. Set lineage.appName "
            "to a stable name, so that all runs stay in one job."
        )
    if _RUN_SPECIFIC.search(name):
        warnings.append(
            f"The job name {name!r} looks run-specific, so each run would be a separate job in the backend. "
            "Set lineage.appName to a stable name."
        )
    return name, warnings


def _append_item(conf: dict[str, str], key: str, item: str) -> None:
    conf[key] = ",".join(items(f"{conf.get(key, '')},{item}"))


def _append_options(conf: dict[str, str], key: str, options: str) -> None:
    conf[key] = f"{conf[key]} {options}" if conf.get(key) else options


def _trust(conf: dict[str, str], path: str | None) -> str | None:
    """Point the driver at the trust store, unless it has one of the user's own."""
    quoted = f'"{path}"' if path and " " in path else path
    options = f"{_TRUST_STORE}{quoted} -Djavax.net.ssl.trustStorePassword={PASSWORD}"
    if options in conf.get(DRIVER_OPTIONS, ""):
        return path
    if any(_TRUST_STORE in conf.get(key, "") for key in (DRIVER_OPTIONS, "spark.driver.defaultJavaOptions")):
        return None
    if path is None:
        raise LineageError(
            "The lineage connection has a private CA, and there is no way to bring a trust store to this "
            f"driver. Put one on its machine and name it with {_TRUST_STORE} in {DRIVER_OPTIONS}."
        )
    _append_options(conf, DRIVER_OPTIONS, options)
    return path


def _warnings(settings: Settings, own: Mapping[str, str], trust_store: TrustStore | None) -> Iterator[str]:
    if settings.spark_major is None:
        yield (
            "The Spark version is unknown, so the --add-opens flag that Spark 4 needs was not added. "
            "Give the version in the manifest, as lineage.sparkVersion or with --spark-version."
        )
    if settings.connection.ca and not trust_store:
        yield (
            "The driver has its own javax.net.ssl.trustStore, which was kept. Unless that holds the "
            "backend's private CA, events will be dropped."
        )
    if re.match(r"\w+://[^/]*/(?!api/|$)", own.get(f"{transport.CONF_PREFIX}.url", "")):
        yield (
            f"{transport.CONF_PREFIX}.url has a path, which the listener drops. "
            f"Move it to {transport.CONF_PREFIX}.endpoint."
        )
