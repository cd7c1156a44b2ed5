"""What is asked of a backend. Each answers for its default settings."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

from airflow_lineage_provider.model import DatasetId, Finding, Json
from airflow_lineage_provider.validation.engine.policy import Policy
from airflow_lineage_provider.validation.engine.registry import Rule

# What `java.net.URI` throws on. It takes brackets only round an IPv6 address and after the path.
NO_JAVA_URI = re.compile(
    r"""[\s\x00-\x1f\x7f-\x9f"<>\\^`{|}]|%(?![0-9a-fA-F]{2})|#.*#|^[^/]*//[^/?#]*/[^?#]*[\[\]]""", re.DOTALL
)


class Backend(ABC):
    """A dataset is its JSON or the client's object, with the names as they are sent."""

    title: str
    merges: Rule | None = None
    """The rule for two datasets that have one `merge_key`."""
    merge_advice = ""

    @abstractmethod
    def name(self, dataset: Any) -> str | None:
        """The name under which it appears. None if it will not appear, or if that is not documented."""

    @abstractmethod
    def check_dataset(self, dataset: Any, policy: Policy) -> Iterable[Finding]: ...

    def merge_key(self, dataset: Any) -> str | None:
        return self.name(dataset)

    def check_doubles(self, datasets: Sequence[Any], policy: Policy) -> Iterable[tuple[DatasetId, Finding]]:
        """Each dataset that it takes for two. They are in the order in which it meets them."""
        return ()

    def check_event(self, event: Json, policy: Policy) -> Iterable[Finding]:
        return ()

    def check_ending(self, event: Json, left_out: Sequence[str], policy: Policy) -> Iterable[Finding]:
        """`left_out` has `inputs` or `outputs` if this is a COMPLETE without what its run had before."""
        return ()
