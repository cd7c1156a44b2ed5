"""Carries the Jinja that only a run can render through SQL, as a word that any name or string may hold."""

import re

from airflow_lineage_provider.sql.result import UNKNOWN

_PLACEHOLDER = re.compile(f"{UNKNOWN}x((?:[0-9a-f]{{2}})+)_", re.IGNORECASE)


def placeholder(expression: str) -> str:
    return f"{UNKNOWN}x{expression.encode(errors='replace').hex()}_"


def as_template(name: str) -> str:
    """With the Jinja that each placeholder stands for."""
    return _PLACEHOLDER.sub(lambda m: f"{{{{ {bytes.fromhex(m[1]).decode(errors='replace')} }}}}", name)


def is_hidden(script: str) -> bool:
    """Whether nothing of it is known."""
    return _PLACEHOLDER.sub(UNKNOWN, script).strip() == UNKNOWN


def is_unknown(name: str) -> bool:
    return UNKNOWN in name.lower()


def is_nameless(name: str) -> bool:
    """Whether a part of it is unknown, and not even a template."""
    return is_unknown(_PLACEHOLDER.sub("", name))
