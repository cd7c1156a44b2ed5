"""The user's say in which findings count."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import cast, get_args

from airflow_lineage_provider.model import Finding, Severity
from airflow_lineage_provider.redaction import redact
from airflow_lineage_provider.validation.engine.registry import Rule, declared_rules

BACKENDS = ("marquez", "datahub", "openmetadata", "atlan", "acceldata")


@dataclass(frozen=True)
class Policy:
    """A user's choices about findings and repairs, as in `Policy(ignore={"missing-port"})`."""

    ignore: Collection[str] = frozenset()
    """Codes that are neither reported nor repaired. Credentials are removed all the same."""
    severities: Mapping[str, str] = field(default_factory=dict, hash=False)
    """From a code to `error` or `warning`."""
    aliases: Mapping[str, str] = field(default_factory=dict, hash=False)
    """From a namespace to the one that repair puts in its place."""
    trim_partitions: bool = False
    """Whether repair cuts partition folders, such as `dt=2025-03-01`, from the end of a path."""
    backend: str | None = None
    """A backend such as `marquez`, whose own rules then apply too."""

    def __post_init__(self) -> None:
        codes = [self.ignore] if isinstance(self.ignore, str) else self.ignore
        if not isinstance(codes, Collection) or not all(isinstance(code, str) for code in codes):
            raise ValueError("ignore must be a list of codes.")
        if not isinstance(self.trim_partitions, bool):
            raise ValueError("trim_partitions must be True or False.")
        if self.backend is not None and self.backend not in BACKENDS:
            raise ValueError(f"backend is {self.backend!r}; use one of {', '.join(BACKENDS)}.")
        # Copies, because verdicts are cached by policy.
        object.__setattr__(self, "ignore", frozenset(codes))
        object.__setattr__(self, "severities", _texts("severities", self.severities))
        object.__setattr__(self, "aliases", _texts("aliases", self.aliases))
        _check_codes("ignore", self.ignore)
        _check_codes("severities", self.severities)
        for code, severity in self.severities.items():
            if severity not in get_args(Severity):
                raise ValueError(f"severities gives {code} the severity {severity!r}; use error or warning.")
        _check_aliases(self.aliases)

    def finding(self, rule: Rule, message: str, fix: str) -> list[Finding]:
        """The finding at this policy's severity, or nothing if its code is ignored."""
        if rule.code in self.ignore:
            return []
        return [Finding(rule.code, self.severity(rule.code, rule.severity), message, fix)]

    def severity(self, code: str, usual: Severity) -> Severity:
        return cast(Severity, self.severities.get(code, usual))


def _texts(argument: str, value: object) -> dict[str, str]:
    if not isinstance(value, Mapping) or not all(
        isinstance(text, str) and text.strip() for pair in value.items() for text in pair
    ):
        raise ValueError(f"{argument} must map text to text, and none of it may be empty.")
    return dict(value)


def _check_codes(argument: str, codes: Collection[str]) -> None:
    if set(codes) <= declared_rules.keys():
        return
    from airflow_lineage_provider.validation.codes import RULES

    if (code := min(set(codes) - RULES.keys(), default=None)) is not None:
        from difflib import get_close_matches

        closest = get_close_matches(code, RULES, n=1, cutoff=0)[0]
        raise ValueError(f"{argument} has the unknown code {code!r}. The closest is {closest!r}.")


def _check_aliases(aliases: Mapping[str, str]) -> None:
    for start, target in aliases.items():
        if redact(target) != target:
            raise ValueError(f"aliases maps {redact(start)!r} to a namespace that holds a credential.")
        seen = {start}
        while target in aliases and aliases[target] != target:
            if target in seen:
                raise ValueError(f"aliases go round in a circle from {redact(start)!r}.")
            seen.add(target)
            target = aliases[target]


DEFAULT_POLICY = Policy()
