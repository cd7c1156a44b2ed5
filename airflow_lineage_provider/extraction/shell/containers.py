"""The command that `docker`, `docker compose` or `kubectl` runs in a container."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from airflow_lineage_provider.dbt.command import dbt_in_image
from airflow_lineage_provider.sql import UNKNOWN

_TOOLS = re.compile(r"(docker|podman)(-compose)?|nerdctl|kubectl|oc")
_SWITCH = re.compile(
    r"-[diqtPT]+|--(build|detach|init|interactive|no-deps|no-TTY|no-tty|privileged|quiet(-pull)?|read-only"
    r"|remove-orphans|rm|service-ports|stdin|tty|use-aliases)"
)
_TAKES_A_VALUE = re.compile(
    r"-[cefhHlmnpuvw]|--(add-host|container|context|cpus|entrypoint|env|env-file|file|host|hostname|index"
    r"|kubeconfig|label|memory|mount|name|namespace|net|network|platform|profile|project-directory"
    r"|project-name|publish|pull|user|volume|volumes-from|workdir)"
)
_NO_SUBCOMMAND = re.compile(r"(ba|da|z)?sh|aws|bq|dbt|gcloud|gsutil|mysql|ogr2ogr|psql")
"""An image's entry point gets its arguments, and may take any other first word for a command of its own."""


def in_container(words: Sequence[str], env: Mapping[str, str]) -> tuple[list[str], dict[str, str]] | None:
    """Its words, and the variables that it is given. None if it is no such command, or is not understood."""
    if not _TOOLS.fullmatch(posixpath.basename(words[0])):
        return None
    rest, names, entry, own = list(words[1:]), list[str](), list[str](), dict[str, str]()
    while rest and (len(names) < 2 or (rest[0].startswith("-") and "--" in rest)):
        word = rest.pop(0)
        if word == "--" and len(names) == 2:
            break
        if not (option := re.fullmatch(r"(--[\w-]+|-\w)=?(.*)", word, re.DOTALL)):
            names += [word] if names or word not in ("compose", "container") else []
        elif not _SWITCH.fullmatch(word):
            # An unknown option might take the next word.
            if not (rest and (_TAKES_A_VALUE.fullmatch(option[1]) or (option[2] and word[1] == "-"))):
                return None
            value = option[2] or rest.pop(0)
            if option[1] in ("-e", "--env"):
                name, is_set, text = value.partition("=")
                own[name] = text if is_set else env.get(name, UNKNOWN)
            elif option[1] in ("-w", "--workdir"):
                own["PWD"] = value
            elif option[1] == "--entrypoint":
                entry = value.split()
    if len(names) < 2 or names[0] not in ("exec", "run") or not (rest := [*entry, *rest]):
        return None
    if names[0] == "exec" or entry or _NO_SUBCOMMAND.fullmatch(posixpath.basename(rest[0])):
        return rest, own
    return (["dbt", *rest], own) if dbt_in_image(names[1], rest[0]) else None
