"""Reads YAML and JSON files that nobody has vetted."""

import re
from collections.abc import Hashable
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import yaml

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.json_items import is_deeper
from airflow_lineage_provider.files.text import read_text

MAX_DEPTH = 200
MAX_ALIASED_NODES = 1_000_000

# A message may quote the file, secrets and all. What the parser expected is its own text.
_FOUND_TEXT = re.compile(r"(?<!expected)(?<!' or) '")
_NUMBERS = ("int", "float", "timestamp")
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_SafeLoader):  # type: ignore[misc]
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """Refuse a repeated key, where PyYAML would silently keep the last value."""
        seen = set()
        for key, _ in node.value if isinstance(node, yaml.MappingNode) else ():
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem="a key is repeated", problem_mark=key.start_mark)
                seen.add(key.value)
        mapping: dict[Hashable, Any] = super().construct_mapping(node, deep)
        return mapping


@cache
def _loader(*as_text: str) -> Any:
    """A loader that leaves the scalars of these YAML types as they were written."""
    loader: Any = type("Loader", (_Loader,), {})
    for kind in as_text:
        loader.add_constructor(f"tag:yaml.org,2002:{kind}", loader.construct_yaml_str)
    return loader


def read_documents(
    path: str | Path, *, numbers_as_text: bool = False, of_names: bool = False
) -> list[object]:
    """Every non-empty document of the file. An error never quotes the file, which may hold secrets.

    `numbers_as_text` keeps YAML from reading the account 012345670123 as octal, or 2024.10 as 2024.1.
    `of_names` also keeps it from reading the name `no` as false.
    """
    text = read_text(path)
    try:
        try:
            documents = [msgspec.json.decode(text)]
            if is_deeper(documents[0], MAX_DEPTH):
                raise RecursionError
        except msgspec.DecodeError:
            _check_size(text)
            as_text = (*_NUMBERS, "bool") if of_names else _NUMBERS if numbers_as_text else ()
            documents = list(yaml.load_all(text, _loader(*as_text)))
    except yaml.MarkedYAMLError as error:
        where = f"{path}:{error.problem_mark.line + 1}" if error.problem_mark else path
        problem = _FOUND_TEXT.split(error.problem or "")[0]
        raise LineageError(f"{where} is not valid YAML or JSON: {problem}.") from None
    except RecursionError:
        raise LineageError(f"{path} is nested too deeply.") from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, TypeError):
        # PyYAML's constructors raise built-in errors for a value such as `!!int x` or 2025-13-01.
        problem = "it holds a value that cannot be read"
        raise LineageError(f"{path} is not valid YAML or JSON: {problem}.") from None
    return [document for document in documents if document is not None]


def _check_size(text: str) -> None:
    """Walk the parser's flat events first: deep nesting crashes libyaml, and aliases can multiply."""
    sizes: dict[str | None, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    nodes = aliased = 0
    for event in yaml.parse(text, _SafeLoader):
        if isinstance(event, yaml.ScalarEvent):
            nodes += 1
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, nodes))
            sizes[event.anchor] = MAX_ALIASED_NODES + 1  # until it closes, an alias to it is a cycle
            nodes += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            sizes[anchor] = nodes - start
        elif isinstance(event, yaml.AliasEvent):
            nodes += sizes.get(event.anchor, 1)
            aliased += sizes.get(event.anchor, 1)
        if (is_vast := aliased > MAX_ALIASED_NODES) or len(open_nodes) > MAX_DEPTH:
            problem = "its aliases expand too far" if is_vast else "it is nested too deeply"
            mark: Any = event.start_mark  # libyaml's is of another class
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=mark)
