"""The table of finding codes. Each rule is declared beside the check that finds it."""

from typing import NamedTuple

from airflow_lineage_provider.model import Severity

Example = tuple[str, str] | dict[str, object] | str
"""A namespace and a name; a dataset's JSON; or, for what one dataset cannot show, a few words."""


class Rule(NamedTuple):
    """A kind of finding. Its examples become its documentation and its first test."""

    code: str
    severity: Severity
    summary: str
    bad: Example
    good: Example
    backend: str | None = None
    """The backend whose own rule this is. It applies only when a policy names that backend."""
    source: str = ""
    """Where that backend's behaviour can be read."""


declared_rules: dict[str, Rule] = {}
"""Those of the modules that have been imported. `validation.RULES` has them all."""


def rule(
    code: str,
    severity: Severity,
    summary: str,
    *,
    bad: Example,
    good: Example,
    backend: str | None = None,
    source: str = "",
) -> Rule:
    declared_rules[code] = Rule(code, severity, summary, bad, good, backend, source)
    return declared_rules[code]
