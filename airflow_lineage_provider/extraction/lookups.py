"""The Variables and connections that can be had outside a run, and the stand-ins for those that cannot."""

import json
import os
import re
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from airflow_lineage_provider.compat.tasks import connection_from
from airflow_lineage_provider.jinja import STAND_IN
from airflow_lineage_provider.model import StandIn
from airflow_lineage_provider.redaction import MASK, is_secret_key

SENSITIVE = re.compile(r"(?i)passw|passphrase|secret|token|(api|access|private)_?key|authorization")
_SHORTEST_SECRET = 4


class Lookups:
    """The environment comes before the given values, as it does in Airflow. Each value is as it is there."""

    def __init__(
        self, variables: Mapping[str, str] | None = None, connections: Mapping[str, str] | None = None
    ) -> None:
        self._variables, self._connections = variables or {}, connections or {}
        self.stand_ins: dict[StandIn, None] = {}
        """Those that have been needed so far."""
        self._texts: dict[str, StandIn] = {}
        self._secrets: set[str] = set()

    def variable(self, name: str) -> str | None:
        value = os.environ.get(f"AIRFLOW_VAR_{name.upper()}", self._variables.get(name))
        if value is not None:
            self.note_secrets(name, value)
        return value

    def connection(self, conn_id: str) -> Any:
        """Airflow's `Connection`, or None."""
        value = os.environ.get(f"AIRFLOW_CONN_{conn_id.upper()}", self._connections.get(conn_id))
        if value is None:
            return None
        connection = connection_from(conn_id, value)
        # A password such as "postgres" is also the name of a store, a user or a database.
        if connection.password not in (connection.conn_type, connection.login, connection.schema):
            self.note_secrets("password", connection.password)
        self.note_secrets("extra", connection.extra)
        return connection

    def stand_in(self, stand_in: StandIn, path: str = "") -> str:
        """Note that it is needed, and give its text. Each `path` inside it has a text of its own."""
        key = ascii((stand_in.kind, stand_in.name, path)).encode()
        text = f"standin{blake2b(key, digest_size=4).hexdigest()}"
        self.stand_ins[stand_in], self._texts[text] = None, stand_in
        return text

    def stand_in_of(self, text: str) -> StandIn | None:
        """The first stand-in whose text is part of this one."""
        found = (self._texts.get(each.lower()) for each in STAND_IN.findall(text)) if self._texts else ()
        return next(filter(None, found), None)

    def note_secrets(self, key: str, value: object) -> None:
        """Remember the secrets in a value that a team's code is given, whatever it does with them."""
        if isinstance(value, str) and value.lstrip().startswith("{"):
            try:
                value = json.loads(value)
            except (ValueError, RecursionError):
                return
        if isinstance(value, dict):
            for inner, item in value.items():
                self.note_secrets(inner, item)
        elif isinstance(value, str) and len(value) >= _SHORTEST_SECRET and is_sensitive(key):
            self._secrets.add(value)

    @property
    def has_secrets(self) -> bool:
        return bool(self._secrets)

    def without_secrets(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = re.sub(rf"(?<![a-z0-9]){re.escape(secret)}(?![a-z0-9]|://)", MASK, text, flags=re.I)
        return text

    def shown(self, text: str) -> str:
        """The text as a message may have it: with each stand-in by its name, and with no secret."""
        named = STAND_IN.sub(lambda match: f"<{self._texts.get(match[0].lower(), 'a stand-in')}>", text)
        return self.without_secrets(named)


def is_sensitive(key: str) -> bool:
    return is_secret_key(key) or SENSITIVE.search(key) is not None
