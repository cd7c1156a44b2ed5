"""What a command line asks dbt to do."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

RUNS = {
    "build": ("model", "seed", "snapshot", "test"),
    "run": ("model",),
    "seed": ("seed",),
    "snapshot": ("snapshot",),
    "source": ("source",),
    "test": ("test",),
}
"""The kinds of node that each command runs."""
MOVES_NO_DATA = ("clean", "compile", "debug", "deps", "docs", "list", "ls", "parse")

_PROGRAM = re.compile(r"dbt(-ol|f|\.cli\.main)?")
_LAUNCHER = re.compile(r"uvx?|poetry|pipenv|pipx|pdm|hatch|conda|timeout|python[\d.]*")
_LISTS = {
    **dict.fromkeys(("-s", "--select", "-m", "--model", "--models"), "select"),
    **dict.fromkeys(("--resource-type", "--resource-types"), "resource_types"),
    **dict.fromkeys(("--exclude-resource-type", "--exclude-resource-types"), "exclude_resource_types"),
    "--exclude": "exclude",
}
_TAKES_A_VALUE = re.compile(
    r"-[tr]|--(args|event-time-\w+|indirect-selection|log-(format|level).*|log-file-max-bytes|printer-width"
    r"|profile|record-timing-info|sample|selector|(defer-)?state|target|threads|vars|.*-(dir|options|path))"
)
_DECIDES_TABLES = ("-t", "--target", "--profile", "--vars", "--empty", "--sample", "--defer", "--favor-state")


class Invocation(NamedTuple):
    verb: str
    select: Sequence[str] = ()
    exclude: Sequence[str] = ()
    selector: str | None = None
    indirect_selection: str | None = None
    kinds: Sequence[str] = ()
    project_dir: str | None = None
    others: Sequence[str] = ()
    """The words that are no option's value. One that is not known might be any option."""
    is_understood: bool = True
    """False for a word that dbt has no use for, as after a mistyped option."""
    unseen: str = ""
    """What may change the tables that it builds, though no manifest shows it. It may hold secrets."""


def dbt_arguments(words: Sequence[str]) -> Sequence[str] | None:
    """What dbt is given, if the command starts it, by itself or through a tool such as `uv run`."""
    program = posixpath.basename(words[0])
    if _PROGRAM.fullmatch(program):
        return words[1:]
    # A tool's own arguments may name dbt too, and those after a script are the script's.
    own = takewhile(lambda word: not word.endswith(".py"), words if _LAUNCHER.fullmatch(program) else ())
    rests = (words[at + 1 :] for at, word in enumerate(own) if _PROGRAM.fullmatch(posixpath.basename(word)))
    return next((each for each in rests if parse(each, {}).verb in (*RUNS, *MOVES_NO_DATA)), None)


def dbt_in_image(image: str, first_word: str) -> bool:
    """Whether a container's entry point is dbt, as far as its name and its first argument tell."""
    return first_word in (*RUNS, *MOVES_NO_DATA) and bool(re.search(r"\bdbt(\b|_)", image))


def parse(arguments: Sequence[str], env: Mapping[str, str]) -> Invocation:
    """A list such as that of `--select` goes on until the next option."""
    lists, values, others = defaultdict[str, list[str]](list), dict[str, str](), list[str]()
    words, taking = list(arguments), others
    while words:
        word = words.pop(0)
        if not (option := re.fullmatch(r"(--[\w-]+|-\w)=?(.*)", word, re.DOTALL)):
            taking.append(word)
        elif option[1] in _LISTS:
            taking = lists[_LISTS[option[1]]]
            taking += filter(None, [option[2]])
        else:
            taking = others
            if _TAKES_A_VALUE.fullmatch(option[1]):
                values[option[1]] = option[2] or (words.pop(0) if words else "")
            else:
                values[option[1]] = ""
                others += filter(None, [option[2]])
    is_understood = all(lists.values()) and values.keys().isdisjoint(("-h", "--help"))
    verb = others.pop(0) if others else ""
    wanted, unwanted = (
        " ".join(lists[key] or [env.get(f"DBT_{key.upper()}", "")]).split()
        for key in ("resource_types", "exclude_resource_types")
    )
    is_narrowed = verb in ("build", "test") and wanted and not {"all", "default"} & {*wanted}
    kinds = [each for each in RUNS.get(verb, ()) if each in wanted or not is_narrowed]
    return Invocation(
        verb,
        lists["select"],
        lists["exclude"],
        values.get("--selector"),
        values.get("--indirect-selection") or env.get("DBT_INDIRECT_SELECTION"),
        [each for each in kinds if each not in unwanted or verb not in ("build", "test")],
        values.get("--project-dir") or env.get("DBT_PROJECT_DIR"),
        [*others, *wanted, *unwanted],
        is_understood and others in ([], ["freshness"]),
        repr((list(map(values.get, _DECIDES_TABLES)), sorted(env.items()))),
    )
