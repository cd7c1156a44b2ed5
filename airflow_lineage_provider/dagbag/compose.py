"""Reads what a Docker Compose file gives to Airflow: its Variables, its connections and its folders."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from airflow_lineage_provider.files.documents import read_documents

_PASSWORD = re.compile(r"(://[^/:@]*):[^@/]*@")
_DEFAULT = re.compile(r"\$\{\w+:?-([^${}]+)\}")


def is_compose_file(name: str) -> bool:
    return re.fullmatch(r"(docker-)?compose\b.*\.ya?ml", name) is not None


def environment(file: Path, prefix: str) -> dict[str, str]:
    """The variables whose names start so. One that needs a value from outside the file is left out."""
    found = {}
    for service in _services(file):
        given = service.get("environment")
        listed = (str(each).partition("=")[::2] for each in given) if isinstance(given, list) else ()
        for name, value in given.items() if isinstance(given, dict) else listed:
            text = _with_defaults(str(value).lower() if isinstance(value, bool) else value)
            text = _PASSWORD.sub(r"\1@", text) if "$" in text else text
            if str(name).startswith(prefix) and text and "$" not in text:
                found[name] = text
    return found


def volumes(file: Path) -> Iterator[dict[str, Path]]:
    """For each service, the folders that it mounts, by their paths in its container."""
    for service in _services(file):
        given = service.get("volumes")
        texts = (
            f"{each.get('source')}:{each.get('target')}" if isinstance(each, dict) else each
            for each in (given if isinstance(given, list) else ())
        )
        pairs = (re.match(r"(\.[^:$]*):(/[^:$]+)(:|$)", _with_defaults(each)) for each in texts)
        found = {each[2].rstrip("/"): (file.parent / each[1]).resolve() for each in pairs if each}
        yield {deployed: own for deployed, own in found.items() if own.is_dir()}


def _with_defaults(value: object) -> str:
    return "" if value is None else _DEFAULT.sub(r"\1", str(value))


def _services(file: Path) -> Iterator[dict[str, Any]]:
    for document in read_documents(file):
        services = document.get("services") if isinstance(document, dict) else None
        yield from (
            e for e in (services.values() if isinstance(services, dict) else ()) if isinstance(e, dict)
        )
