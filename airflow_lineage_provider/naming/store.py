"""One row of the naming table, and what follows from its two templates."""

import re
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from dataclasses import field as dataclass_field
from functools import cached_property
from typing import Literal

from airflow_lineage_provider.naming.quirks import Quirk
from airflow_lineage_provider.naming.urls import Url

Layout = Literal["table", "object", "path", "other"]

REGION = r"[a-z]{2,4}(?:-[a-z]{2,12}){1,3}-[0-9]{1,2}"
HOST_FIELDS = frozenset({"host", "bucket", "cluster", "region", "account", "container", "endpoint"})

_FIELD = re.compile(r"\{([a-z][a-z0-9_]*)\}")
_LONGEST_NAMESPACE = 1024
_PATTERNS = {
    "host": r"[\w.-]+|\[[0-9a-fA-F:.]+\]",
    "port": r"[0-9]{1,5}",
    "region": REGION,
    "account_id": r"[0-9]{12}",
    "cluster": r"[\w-]+",
    "endpoint": r"dfs|blob",
    "project": r"(?:[\w-]+(?:\.[\w-]+)+:)?[\w-]+",
    "bucket": r"[\w.-]+",
    "account": r"[\w.-]+",
    "site": r"[^?#]+",
}


def field_pattern(field: str) -> str:
    """What may stand for a field of a namespace."""
    return _PATTERNS.get(field, r"[^/:@?#;,]+")


def _single_label(field: str) -> str:
    """With no domain after it in the template, a dot in an account would take in any domain."""
    return r"[\w-]+" if field == "account" else field_pattern(field)


def _as_pattern(template: str, pattern_of: Callable[[str], str]) -> str:
    return "".join(
        f"(?P<{piece}>{pattern_of(piece)})" if index % 2 else re.escape(piece)
        for index, piece in enumerate(_FIELD.split(template))
    )


@dataclass(frozen=True)
class Store:
    """A kind of data store: `Store("vertica", "vertica://{host}:{port}", "{schema}.{table}", port=5433)`.

    A name of `{key}` is an object key, `{path}` is a file path, and fields joined by dots are a table.
    """

    key: str
    namespace: str
    name: str
    _: KW_ONLY
    title: str = ""
    port: int | None = None
    """The port that a builder uses when it is given none."""
    other_ports: tuple[int, ...] = ()
    """Ports that are as usual as `port`. With any, repair cannot know which one a namespace left out."""
    optional_port: bool = False
    jdbc_port: int | None = None
    """The port that OpenLineage's Java client assumes, where that is not `port`."""
    aliases: tuple[str, ...] = ()
    """Other schemes that mean this store."""
    protocols: tuple[tuple[str, int], ...] = ()
    """Schemes by which it is reached, each with its usual port. Some producers keep them, so repair does."""
    other_namespace: str | None = None
    """A namespace template that producers use in place of the spec's. It is also right."""
    other_names: tuple[str, ...] = ()
    """Name templates that are also right."""
    rooted: bool = True
    """Whether a `{path}` must start with a slash."""
    upper_case: bool = False
    """Whether builders put unquoted parts of a name in upper case."""
    sql_dialect: str | None = None
    """sqlglot's name for the SQL that it speaks."""
    default_catalog: str | None = None
    """The first part of a name, where a connection's URL gives only the second."""
    same_server_as: str | None = None
    """The key of a store whose datasets may be this one's under another scheme."""
    short_address: Callable[[Url], str | None] | None = dataclass_field(default=None, repr=False)
    """Turns a cloud's own address for it into the namespace."""
    quirks: tuple[Quirk, ...] = ()

    def __post_init__(self) -> None:
        for argument in ("key", "namespace", "name"):
            value = getattr(self, argument)
            if not isinstance(value, str) or not value or {"{", "}"} & set(_FIELD.sub("", value)):
                raise ValueError(f"{argument} must be text whose fields look like {{host}}, not {value!r}.")
        if not self.name_fields:
            raise ValueError(f"name must have a field, such as {{table}}; {self.name!r} has none.")
        if len(set(self.fields)) < len(self.fields):
            raise ValueError(f"namespace and name must not repeat a field: {', '.join(self.fields)}.")
        if isinstance(self.aliases, str):
            raise ValueError(f"aliases must be a tuple of schemes, such as ({self.aliases!r},).")

    @cached_property
    def scheme(self) -> str:
        """The fixed start of the namespace, such as `postgres`, `bigquery` or `arn:aws:glue`."""
        return self.namespace.partition("{")[0].partition("://")[0].rstrip(":")

    @cached_property
    def namespace_fields(self) -> tuple[str, ...]:
        return tuple(_FIELD.findall(self.namespace))

    @cached_property
    def name_fields(self) -> tuple[str, ...]:
        return tuple(_FIELD.findall(self.name))

    @property
    def fields(self) -> tuple[str, ...]:
        return self.namespace_fields + self.name_fields

    @cached_property
    def layout(self) -> Layout:
        if self.name == "{key}":
            return "object"
        if self.name == "{path}":
            return "path"
        return "table" if set(_FIELD.sub("", self.name)) == {"."} else "other"

    @property
    def sure_port(self) -> int | None:
        """The port that a namespace without one can only mean."""
        return None if self.other_ports or self.optional_port else self.port

    @property
    def holds_files(self) -> bool:
        return self.layout in ("object", "path")

    @cached_property
    def part_counts(self) -> frozenset[int]:
        return frozenset(template.count("{") for template in (self.name, *self.other_names))

    @cached_property
    def has_host(self) -> bool:
        """Whether the namespace is a URL of a host name, in which case does not matter."""
        return "://" in self.namespace and not HOST_FIELDS.isdisjoint(self.namespace_fields)

    @cached_property
    def has_path(self) -> bool:
        """Whether the namespace rightly goes on after its host."""
        return "/" in self.namespace.partition("://")[2]

    def read_namespace(self, namespace: str) -> dict[str, str] | None:
        """The fields of a namespace that follows the template exactly."""
        match = self._pattern.fullmatch(namespace) if len(namespace) <= _LONGEST_NAMESPACE else None
        return match and {field: value for field, value in match.groupdict().items() if value}

    def read_other_namespace(self, namespace: str) -> dict[str, str] | None:
        """The fields of a namespace that follows `other_namespace` exactly."""
        if self.other_namespace is None or len(namespace) > _LONGEST_NAMESPACE:
            return None
        match = re.fullmatch(_as_pattern(self.other_namespace, _single_label), namespace)
        return match and match.groupdict()

    def read_name(self, name: str) -> dict[str, str] | None:
        """The fields of a name that follows the template exactly."""
        match = self._name_pattern.fullmatch(name)
        return match and match.groupdict()

    @cached_property
    def separators(self) -> str:
        """The characters between the fields of a name, which no field may hold."""
        return "".join(sorted(set(re.findall(r"\W", _FIELD.sub("", self.name)))))

    @cached_property
    def _name_pattern(self) -> re.Pattern[str]:
        part = f"[^{re.escape(self.separators)}]+" if self.separators else "(?s:.+)"
        return re.compile(
            _as_pattern(self.name, lambda field: field_pattern(field) if field == "project" else part)
        )

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        pattern = _as_pattern(self.namespace, field_pattern)
        if self.optional_port:
            port = f":(?P<port>{field_pattern('port')})"
            pattern = pattern.replace(port, f"(?:{port})?")
        return re.compile(pattern)
