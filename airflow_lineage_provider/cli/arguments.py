"""How a command is declared, and the arguments that several share."""

from argparse import ArgumentParser
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Argument = Callable[..., object]
"""Adds itself to a parser, or to a group. An `argument` then takes further keywords of `add_argument`."""


@dataclass(frozen=True)
class Command:
    """Its arguments go, by their names, to a function of `api`, and its answer is printed."""

    summary: str
    arguments: Sequence[Argument] = ()
    formats: Sequence[str] = ("text",)
    """Beside JSON. The first is the default."""
    epilog: str | None = None
    function: str | None = None
    """That of `api`, if it is not named as the command is."""
    run: Callable[..., int] | None = None
    """For a command that prints no answer. It takes a `Printer`, the format and the arguments."""
    choices: Mapping[str, "Command"] = field(default_factory=dict)
    """Its own commands, if it only groups them."""


def argument(name: str, metavar: str | None, help: str, *aliases: str, **more: Any) -> Argument:
    return lambda to, **later: to.add_argument(name, *aliases, metavar=metavar, help=help, **more, **later)


def repeated(name: str, metavar: str, help: str, **more: Any) -> Argument:
    return argument(name, metavar, f"{help}; may be repeated", action="append", **more)


def switch(name: str, help: str) -> Argument:
    return lambda parser: parser.add_argument(name, action="store_true", help=help)


def either(*arguments: Argument) -> Argument:
    def add(parser: ArgumentParser) -> None:
        group = parser.add_mutually_exclusive_group()
        for each in arguments:
            each(group)

    return add


def catalog(help: str = "a SQLite file or a PostgreSQL URL (default: the configured one)") -> Argument:
    return either(
        argument("--catalog", "C", help),
        argument("--catalog-conn-id", "ID", "an Airflow connection that names the catalog"),
    )


READ_CATALOG = catalog("a SQLite file, a PostgreSQL URL or a catalog file (default: the configured one)")
HTML = argument("--html", "FILE", "also write the result as a web page")
DATASET = argument("dataset", "DATASET", "NAMESPACE/NAME, or the name, or its last parts if they are unique")
