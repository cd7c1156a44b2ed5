"""Every rule, by its code. Importing this declares them all, which a task seldom needs."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from types import MappingProxyType

from airflow_lineage_provider.validation.engine.registry import Rule, declared_rules

for _module in walk_packages([str(Path(__file__).parent)], f"{__package__}."):
    import_module(_module.name)

RULES: Mapping[str, Rule] = MappingProxyType(declared_rules)
