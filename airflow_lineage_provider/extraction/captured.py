"""Adds up the lines of capture's journal into what one run did, in bounded memory."""

import re
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from airflow_lineage_provider import settings
from airflow_lineage_provider.capture.sessions import Place
from airflow_lineage_provider.model import DatasetId, Side
from airflow_lineage_provider.rule_templates import folder_of_pattern

MAX_STATEMENTS = 600
MAX_FILES_IN_FOLDER, MAX_FOLDERS = 10, 100
_MOST_HELD = 150_000

SYSTEM_TABLE = re.compile(r"(?i)\b(?:information_schema|pg_catalog)\.|^pg_\w+$|\._(?:script)?[0-9a-f]{40}\.")
"""Libraries query these so often that it pays to pass over them early. The last is BigQuery's scratch."""
_TABLE = re.compile(r"""(?i)\b(?:FROM|JOIN|INTO|UPDATE)\s+([\w."`]+)(?![\w."`(])""")
_AFTER_COMMA = re.compile(r"(?is)\bFROM\s(?:(?!\b(?:WHERE|SELECT|BY)\b)[^,]){0,2000},")
_AIRFLOWS_FILE = re.compile(r"/dag_id=|/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(\.\w+)?$")
_turns = count()


class Step(NamedTuple):
    kind: str
    text: str
    paths: tuple[str, ...]
    """The statements that have set the default database and schema."""
    after: str
    """The latest definition."""
    is_repeat: bool = False


class Script:
    """Of a statement that runs many times in one setting, the first time and the last are kept."""

    def __init__(self) -> None:
        self.steps: dict[Step, int] = {}
        """Each with its turn among the steps of all scripts."""
        self._paths: dict[str, str] = {}
        self._after = ""

    def add(self, kind: str, text: str, *, has_room: bool) -> bool:
        """Whether it was kept."""
        if kind == "path":
            subject = "".join(re.findall(r"^USE\s+(DATABASE|SCHEMA)\s", text.upper()))
            self._paths.pop(subject, None)
            self._paths[subject] = text
            return True
        step = Step(kind, text, tuple(self._paths.values()), self._after)
        if step in self.steps:
            step = step._replace(is_repeat=True)
            self.steps.pop(step, None)
        elif not has_room:
            return False
        self.steps[step] = next(_turns)
        self._after = self._after if kind in ("query", "other") else text
        return True

    def last_defined(self, table: str) -> int:
        """The turn of the last statement, other than a query, that has the table's own name."""
        word = re.compile(rf"(?i)(?<!\w){re.escape(table.rpartition('.')[2])}(?!\w)")
        turns = (at for step, at in self.steps.items() if step.kind != "query" and word.search(step.text))
        return max(turns, default=-1)

    def statements(self) -> Iterator[tuple[str, str]]:
        paths: tuple[str, ...] = ()
        for step in self.steps:
            yield from (("path", each) for each in step.paths if step.paths != paths)
            yield step.kind, step.text
            paths = step.paths


class Captured:
    """`add` takes a record of the journal. `records` gives few that add up to the same."""

    def __init__(self) -> None:
        self.scripts: defaultdict[tuple[Place, str, str], Script] = defaultdict(Script)
        """By their place, their session and their stage, which is `ran` or `done`."""
        self.servers: set[str] = set()
        self.tables: dict[tuple[str, Place, str], None] = {}
        self.jobs: dict[str, list[Any]] = {}
        """Those that the task has started, and whose end it has not seen."""
        self.notes: defaultdict[str, dict[Any, None]] = defaultdict(dict)
        """By their kind: `gap`, `fault`, `python` and `program`."""
        self.hints: list[tuple[Side, DatasetId]] = []
        """The tables of the queries that hooks have reported. Airflow has asked for their default schema."""
        self._files: defaultdict[str, set[str]] = defaultdict(set)
        self._counts = Counter[str]()
        urls = (("common.io", "xcom_objectstorage_path"), ("logging", "remote_base_log_folder"))
        self._own_folders = [
            _plain(url).rstrip("/") + "/" for url in (settings.airflow_option(*each) for each in urls) if url
        ]
        self._own_database = urlsplit(settings.airflow_option("database", "sql_alchemy_conn"))
        folders = tempfile.gettempdir(), "/tmp", "/dev", "/proc", sys.prefix
        self._scratch = tuple(f"{each}/" for each in folders if each not in ("/", "/usr"))

    def add(self, kind: str, *fields: Any) -> None:
        if kind == "file":
            self._add_file(*fields)
        elif kind == "sql":
            self._add_sql(*fields)
        elif kind == "table":
            self.tables[fields[0], tuple(fields[1]), fields[2]] = None
        elif kind == "job":
            self.jobs[fields[0]] = fields[1]
        elif kind == "end":
            records = self.jobs.pop(fields[0], ())
            for record in records if fields[1] else ():
                self.add(*record)
        else:
            self.notes[kind].update(dict.fromkeys(fields))

    def records(self) -> Iterator[Sequence[Any]]:
        steps = ((at, key, step) for key, own in self.scripts.items() for step, at in own.steps.items())
        for _, key, step in sorted(steps):
            yield from (("sql", *key, "path", each) for each in step.paths)
            yield "sql", *key, step.kind, step.text
        for action in ("reads", "deletes", "fills"):
            yield from (("file", action, each) for each in self.files(action))
        yield from (("table", *each) for each in self.tables)
        yield from (("job", *each) for each in self.jobs.items())
        yield from ((kind, *notes) for kind, notes in self.notes.items())

    def files(self, action: str) -> list[str]:
        """The URIs and the local paths. That of a folder ends with a slash."""
        found = folded(self._files[action] - self._files["ignores"])
        return [each for each in found if "://" in each or action == "deletes" or Path(each).exists()]

    def has_seen(self, dataset: DatasetId) -> bool:
        """Whether capture speaks for a file that a hook reports, by naming it or by leaving it out."""
        is_local = dataset.namespace in ("file", "file://")
        uri = f"/{dataset.name.lstrip('/')}" if is_local else _plain(f"{dataset.namespace}/{dataset.name}")
        forms = {uri, *(uri[: found.end()] for found in re.finditer("/", uri))}
        return self._is_noise(uri) or any(not each.isdisjoint(forms) for each in self._files.values())

    def _add_sql(self, place: Any, session: str, stage: str, kind: str, text: str) -> None:
        self.servers.add(place[0])
        names = [re.sub('["`]', "", each) for each in _TABLE.findall(text)]
        is_of_system = names and kind == "query" and all(map(SYSTEM_TABLE.search, names))
        if is_of_system and not _AFTER_COMMA.search(text):
            return
        own, models = self._own_database, sys.modules.get("airflow.models.base")
        is_own = place[1] == own.path[1:] and own.hostname in (None, urlsplit(place[0]).hostname)
        if is_own and models and any(each in models.Base.metadata.tables for each in names):
            return
        for each in ("ran", "done") if stage == "both" else (stage,):
            has_room, key = self._counts[each] < MAX_STATEMENTS, (tuple(place), session, each)
            script = self.scripts[key] if has_room else self.scripts.get(key, Script())
            before = len(script.steps)
            if not script.add(kind, text, has_room=has_room):
                self.add("gap", f"it runs more than {MAX_STATEMENTS} different statements")
            self._counts[each] += len(script.steps) - before

    def _add_file(self, action: str, uri: str) -> None:
        uri, files = folder_of_pattern(uri), self._files
        if self._is_noise(uri) or (action == "reads" and uri in files["fills"]):
            return
        if action == "deletes" and uri in files["fills"]:
            files["fills"].remove(uri)
            action = "scratch"
        elif action == "fills":
            files["deletes"].discard(uri)
        files[action].add(uri)
        if len(files[action]) > _MOST_HELD:
            files[action] = set(folded(files[action]))

    def _is_noise(self, uri: str) -> bool:
        """Where Airflow has a whole bucket for its logs or its XComs, a task may have files there too."""
        return uri.startswith(self._scratch) or any(
            uri.startswith(each) and (each.count("/") > 3 or _AIRFLOWS_FILE.search(uri))
            for each in self._own_folders
        )


def folded(uris: Collection[str]) -> list[str]:
    """A folder stands for its files if they are many, and folders give way to their parents if they are."""
    by_bucket = defaultdict[str, list[str]](list)
    for uri in uris:
        by_bucket[uri[: uri.find("/", uri.find("://") + 3) + 1] if "://" in uri else "/"].append(uri)
    return sorted(each for root, own in by_bucket.items() for each in _folded(own, root.count("/")))


def _folded(uris: list[str], least: int) -> Iterable[str]:
    counts = Counter(uri[: uri.rfind("/") + 1] for uri in uris)
    whole = {folder for folder, count in counts.items() if count > MAX_FILES_IN_FOLDER}
    folders, depth = set(counts), max(each.count("/") for each in counts)
    while len(folders) > MAX_FOLDERS and depth > least:
        deepest = {each for each in folders if each.count("/") == depth}
        parents = {each[: each.rfind("/", 0, -1) + 1] for each in deepest}
        folders, whole, depth = folders - deepest | parents, whole - deepest | parents, depth - 1
    names = whole | {
        uri for uri in uris if (folder := uri[: uri.rfind("/") + 1]) in folders and folder not in whole
    }
    # A library may name a folder, with no slash, whose files a client has then shown.
    bare = {each.rstrip("/") for each in names}
    return {
        each.rstrip("/"): each
        for each in sorted(names)
        if not any(each[: found.start()] in bare for found in re.finditer("/(?=.)", each))
    }.values()


def _plain(url: str) -> str:
    """With no connection's ID, which Airflow's own paths have before the bucket."""
    return re.sub(r"^(\w+://)[^/@]*@", r"\1", url).replace("gcs://", "gs://", 1).removeprefix("file://")
