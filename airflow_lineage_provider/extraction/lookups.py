"""The Variables and connections that can be had outside a run, and the stand-ins for those that cannot."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from hashlib import blake2b
from typing import Any

from airflow_lineage_provider.compat.tasks import connection_from
from airflow_lineage_provider.jinja import STAND_IN
from airflow_lineage_provider.model import StandIn
from airflow_lineage_provider.redaction import MASK, is_secret_key

SENSITIVE = re.compile(r"(?i)passw|passphrase|secret|token|(api|access|private)_?key|authorization")
_NAMES_DATA = re.compile(r"(?i)[_.-](table|schema|database|dataset|bucket|topic|conn_id)s?$")
_SHORTEST_SECRET = 4


class Lookups:
    """The environment comes before the given values, as it does in Airflow. Each value is as it is there."""

    def __init__(
        self, variables: Mapping[str, str] | None = None, connections: Mapping[str, str] | None = None
    ) -> None:
        self._variables, self._connections = variables or {}, connections or {}
        self.stand_ins: dict[StandIn, None] = {}
        """Those that have been needed so far."""
        self.bad_connections: dict[str, None] = {}
        self.of_run: dict[str, Any] = {}
        """The connections that a run was asked for, or None. An event's forked child must not ask again."""
        self._texts: dict[str, StandIn] = {}
        self._secrets: dict[str, str] = {}
        """Each with the name of what holds it."""

    def variable(self, name: str) -> str | None:
        value = _given("AIRFLOW_VAR_", name, self._variables)
        if value is not None:
            self.note_secrets(name, value)
        return value

    def connection(self, conn_id: str) -> Any:
        """Airflow's `Connection`, or None."""
        value = _given("AIRFLOW_CONN_", conn_id, self._connections)
        if value is None:
            return None
        try:
            connection = connection_from(conn_id, value)
        except Exception:  # noqa: BLE001 - its message may quote the password
            self.bad_connections[conn_id] = None
            return None
        # A password such as "postgres" is also the name of a store, a server, a user or a database.
        if connection.password not in (
            connection.conn_type,
            connection.host,
            connection.login,
            connection.schema,
        ):
            self.note_secrets(conn_id, connection.password, is_secret=True)
        self.note_secrets(conn_id, connection.extra, is_secret=False)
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

    def note_secrets(self, holder: str, value: object, is_secret: bool | None = None) -> None:
        """Remember the secrets in a value that a team's code is given, whatever it does with them."""
        is_secret = is_sensitive(holder) if is_secret is None else is_secret
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                value = json.loads(value)
        if isinstance(value, dict | list):
            for key, item in value.items() if isinstance(value, dict) else enumerate(value):
                self.note_secrets(holder, item, is_secret or is_sensitive(str(key)))
        elif isinstance(value, str) and is_secret:
            # An error quotes it with escapes, or a line of it.
            forms = {value, repr(value)[1:-1], json.dumps(value)[1:-1], *value.splitlines()}
            self._secrets |= {form: holder for form in forms if len(form) >= _SHORTEST_SECRET}

    def secret_in(self, text: str) -> str | None:
        """The Variable, connection or environment variable whose secret the text shows."""
        return next((holder for each, holder in self._secrets.items() if _pattern(each).search(text)), None)

    @property
    def has_secrets(self) -> bool:
        return bool(self._secrets)

    def shown(self, text: str) -> str:
        """The text as a message or an ID may have it: with each stand-in by its name, and with no secret."""
        text = STAND_IN.sub(self._name, text)
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = _pattern(secret).sub(MASK, text)
        return text

    def _name(self, found: re.Match[str]) -> str:
        """A part of one has a mark too, so that two IDs stay two."""
        if not (stand_in := self._texts.get(found[0].lower())):
            return "<stand-in>"
        return (
            f"<{stand_in.name}>"
            if self.stand_in(stand_in) == found[0].lower()
            else f"<{stand_in.name}:{found[0][-4:]}>"
        )


def _given(prefix: str, name: str, listed: Mapping[str, str]) -> str | None:
    key = prefix + name.upper()
    return os.environ.get(key, listed.get(name, listed.get(key)))


def _pattern(secret: str) -> re.Pattern[str]:
    return re.compile(rf"(?:(?<![a-z0-9])|(?<=\\[nrt])){re.escape(secret)}(?![a-z0-9]|://)", re.IGNORECASE)


def masks_a_secret(written: str, rendered: str) -> bool:
    return SENSITIVE.search(written) is not None and rendered.count(MASK) > written.count(MASK)


def is_sensitive(key: str) -> bool:
    return bool(is_secret_key(key) or SENSITIVE.search(key)) and not _NAMES_DATA.search(key)
