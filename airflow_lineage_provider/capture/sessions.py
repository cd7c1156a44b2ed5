"""Follows the transactions of one database connection, so that only what is committed counts as written."""

from __future__ import annotations

import os
import re
from functools import cache
from typing import Any, Optional

from . import journal
from .statements import UNKNOWN, Reader, Statement, joined

Place = tuple[str, Optional[str], Optional[str]]  # noqa: UP045 - it is evaluated, also on Python 3.9
"""A server's URL, and the database and the schema in which a name is looked for."""

_MOST_WRITTEN = 50_000
_TEMPORARY = r'(?is)CREATE\s+(?:\w+\s+){1,2}TABLE\s+(IF\s+NOT\s+EXISTS\s+)?(?:pg_temp\.)?("[^"]*"|[\w$]+)'
_reader_of = cache(Reader)


def server(scheme: str, host: str | None, port: object) -> str:
    host = "localhost" if not host or host[0] in "/@" else f"[{host}]" if ":" in host else host
    is_redshift = ".redshift." in host or ".redshift-serverless." in host
    return f"{'redshift' if is_redshift else scheme}://{host}:{port}"


def submit(job: str, place: Place, sql: str) -> None:
    """Some SQL that a service runs later. It counts once `journal` has the job's `end`."""
    if not journal.is_airflows():
        found = Session(place).read(sql)
        if any(each.kind in ("rollback", "undo") for each in found):
            found = (joined(found),)
        is_alone = len(found) > 1 or any(each.kind in ("path", "temporary") for each in found)
        journal.write("job", job, [("sql", place, job if is_alone else "", "both", *each) for each in found])


class Session:
    """Each statement is written when it has run, and again when it is committed."""

    def __init__(self, place: Place) -> None:
        self.place, self._scheme = place, place[0].partition(":")[0]
        self._commits_definitions = self._scheme in ("mysql", "snowflake")
        self._reader = _reader_of(self._scheme)
        self._script = ""
        """Sessions share one script, until they have temporary tables or a search path of their own."""
        self.pending: list[tuple[str, Statement]] = []
        self._held: set[Statement] = set()
        self.last: object = None
        """The text that ran last, if the open transaction gains nothing by its running again."""
        self._savepoints: list[tuple[str, int]] = []
        self._path = Statement("path", f'SET search_path TO "{place[2] or UNKNOWN}"')
        self._first_path, self._has_moved = self._path, False
        self.is_explicit = self.is_aborted = False
        self.queued: list[tuple[Statement, ...]] = []
        """Sent, and not answered yet."""

    def read(self, sql: Any) -> tuple[Statement, ...]:
        try:
            return self._reader.read(
                sql if isinstance(sql, str) else bytes(sql or b"").decode(errors="replace")
            )
        except ValueError:
            journal.gap("some SQL has a quote or a comment whose end is not certain")
            return ()

    def ran(self, found: tuple[Statement, ...], is_open: bool | None, sql: object = None) -> None:
        """`is_open` is whether a transaction is open now. With None, one is if a statement began it."""
        self.last = sql if isinstance(sql, str) else None
        for each in found:
            if each.kind not in ("query", "other"):
                self.last = None
                self._steer(each)
            elif each not in self._held:
                self._add(each)
        if not (self.is_explicit if is_open is None else is_open):
            self.end(True)

    def failed(self, found: tuple[Statement, ...], *, is_partial: bool = False) -> None:
        if is_partial or any(each.kind == "commit" for each in found[1:]):
            journal.gap("some statements failed after others of the same call may have been committed")

    def end(self, is_committed: bool) -> None:
        is_kept = is_committed and not self.is_aborted
        for script, each in self.pending if is_kept else ():
            self._write(script, "done", each)
        self._drop_temporary(self.pending, is_kept)
        if self._has_moved:
            self._restore_path(is_kept)
        self.pending.clear()
        self._held.clear()
        self._savepoints.clear()
        self.is_explicit = self.is_aborted = False
        self.last = None

    def _steer(self, statement: Statement) -> None:
        kind, name = statement.kind, statement.text.rpartition(" ")[2].strip('"`').lower()
        if kind == "begin":
            if self._scheme == "mysql":
                self.end(True)
            self.is_explicit = True
        elif kind in ("commit", "rollback", "prepare"):
            if kind == "prepare":
                journal.gap("a transaction was prepared, and its end cannot be followed")
            self.end(kind == "commit")
        elif kind == "save":
            self._savepoints.append((name, len(self.pending)))
        elif kind in ("undo", "release"):
            while self._savepoints and self._savepoints[-1][0] != name:
                self._savepoints.pop()
            if kind == "release":
                del self._savepoints[-1:]
            elif self._savepoints:
                undone = self.pending[self._savepoints[-1][1] :]
                self._held.difference_update(each for _, each in undone)
                self._drop_temporary(undone, False)
                del self.pending[self._savepoints[-1][1] :]
                self.is_aborted = False
        else:
            self._define(self._first_path if kind == "reset" else statement)

    def _define(self, statement: Statement) -> None:
        """After it, a statement that ran before may mean something else."""
        if statement.kind != "defines":
            self._script = self._script or os.urandom(6).hex()
        self._held.clear()
        self._has_moved |= statement.kind == "path"
        self._add(statement)
        is_temporary = self._scheme == "mysql" and " TEMPORARY " in statement.text.upper()
        if self._commits_definitions and statement.kind != "path" and not is_temporary:
            self.end(True)

    def _drop_temporary(self, ended: list[tuple[str, Statement]], is_kept: bool) -> None:
        """A temporary table that ends with its transaction no longer hides the stored one of its name."""
        for script, each in ended if self._script and not self._commits_definitions else ():
            made = each.kind == "temporary" and re.match(_TEMPORARY, each.text)
            if made and (re.search(r"(?i)\bON\s+COMMIT\s+DROP\b", each.text) or not (is_kept or made[1])):
                drop = Statement("defines", f"DROP TABLE IF EXISTS pg_temp.{made[2]}")
                self._write(script, "both" if is_kept else "ran", drop)

    def _restore_path(self, is_kept: bool) -> None:
        """PostgreSQL undoes a search path that was local to the transaction, or was rolled back with it."""
        paths = [each for _, each in self.pending if each.kind == "path"]
        self._has_moved = False
        if self._commits_definitions:
            # In MySQL and Snowflake, no rollback undoes a USE.
            for each in () if is_kept else paths:
                self._write(self._script, "done", each)
            return
        lasting = [each for each in paths if is_kept and each.text.split()[1].upper() != "LOCAL"]
        self._path = lasting[-1] if lasting else self._path
        self._write(self._script, "both", self._path)

    def _add(self, statement: Statement) -> None:
        key = "sql", self.place, self._script, "ran", *statement
        if key not in journal.written:
            journal.statements += 1
            if journal.statements > _MOST_WRITTEN:
                journal.write_once("gap", "it runs too many different statements")
            if journal.statements > _MOST_WRITTEN or journal.is_airflows():
                return
            self._write(self._script, "ran", statement)
        if statement.kind in ("query", "other"):
            self._held.add(statement)
        self.pending.append((self._script, statement))

    def _write(self, script: str, stage: str, statement: Statement) -> None:
        if statement.kind in ("query", "other"):
            journal.write_once("sql", self.place, script, stage, *statement)
        else:
            journal.written.clear()
            journal.write("sql", self.place, script, stage, *statement)
