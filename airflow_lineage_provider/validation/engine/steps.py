"""What a check of a namespace and a name is given, and what it gives back."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from airflow_lineage_provider.naming import Quirk, Store, store_for
from airflow_lineage_provider.naming.registry import remembered
from airflow_lineage_provider.naming.urls import Url, split_url
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.validation.engine.registry import Rule

_LONGEST_QUOTE = 200


class Subject(NamedTuple):
    """A namespace and a name, with each Jinja expression masked as one character."""

    namespace: str
    name: str
    loose: bool
    """True for a TABLE symlink, where producers rightly put a table's name under a folder or a broker."""
    store: Store | None
    url: Url | None

    @classmethod
    def of(cls, namespace: str, name: str, loose: bool) -> "Subject":
        return cls(namespace, name, loose, *_read(namespace))

    def has(self, quirk: Quirk) -> bool:
        return self.store is not None and quirk in self.store.quirks


class Fault(NamedTuple):
    """What one check saw, and its repair if exactly one is right. `validate` words it as a finding."""

    rule: Rule
    about: Literal["namespace", "name"]
    problem: str
    """Ends a sentence that starts with the namespace or the name."""
    advice: str = ""
    """What to do, where there is no repair."""
    namespace: str | None = None
    name: str | None = None

    @property
    def repairs(self) -> bool:
        return self.namespace is not None or self.name is not None


Step = Callable[[Subject], Fault | None]


def inner_url(url: Url) -> Url | None:
    """The URL that stands where a host belongs, as in `s3://s3://lake`."""
    is_scheme = url.authority.endswith(":") and url.path.startswith("//")
    return split_url(url.authority + url.path + url.query) if is_scheme else None


@remembered(1024)
def _read(namespace: str) -> tuple[Store | None, Url | None]:
    store, url = store_for(namespace), split_url(namespace)
    if store and store.namespace_fields and url and inner_url(url):
        # Its host and its path are not what they seem, so no check may repair them.
        return store, None
    return store, url.as_connection() if url and store and store.layout == "table" else url


@lru_cache(maxsize=1024)
def quoted(text: str) -> str:
    """Text as a message may show it: short, on one line and without credentials."""
    text = redact(text)
    return repr(text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE]}...")


def shown(texts: Iterable[str]) -> str:
    """The namespace and the name of a dataset or a job, as a message shows them."""
    return " ".join(map(quoted, texts))
