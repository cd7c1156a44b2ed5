"""A dbt project in a repository: its files, its manifest, and whether that still describes them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import Any

import yaml
from more_itertools import always_iterable, map_reduce

from airflow_lineage_provider import gaps
from airflow_lineage_provider.dbt.checksums import PARTIAL_PARSE, Checksums
from airflow_lineage_provider.dbt.manifest import Manifest, Node, read_manifest
from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.model import Gap
from airflow_lineage_provider.project_file import DbtEntry, upward

DBT_PROJECT = "dbt_project.yml"

_TOP_FILES = (DBT_PROJECT, "selectors.yml", "packages.yml", "dependencies.yml", ".dbtignore")
_LOCAL_PACKAGE = re.compile(r"\blocal: *[\"']?([^\s\"',}]+)")
_BLOCK = re.compile(r"(?s)\{#.*?#\}|\{%-?\s*(macro|snapshot)\s")
_SOURCES = {"model": ".sql .py", "seed": ".csv", "snapshot": ".sql", "test": "", "macro": ".sql"}
"""By kind of folder, the suffixes of the files that are sure to give a node."""
_IN_BLOCKS = ("macro", "snapshot")
_YAML = (".yml", ".yaml")
_SUFFIXES = (".sql", ".py", ".csv", *_YAML)
_NOT_OWN = re.compile(r"\..*|dbt_(packages|modules|internal_packages)|node_modules|site-packages|target")
COMPILE = "dbt compile --no-populate-cache --no-introspect"
"""It needs no database."""
_DEEPEST = 4
# A checkout or a copy writes the manifest and the other files at about the same time, in any order.
_COPY_SECONDS, _RUN_SECONDS, _SLACK_SECONDS = 5, 600, 0.2


@dataclass(frozen=True)
class DbtProject:
    home: Path
    """The folder of `airflow-lineage.toml`, or where that would be."""
    folder: Path | None
    """That of `dbt_project.yml`. A repository may hold only the manifest."""
    entry: DbtEntry | None = None
    path: Path | None = None
    """That of its manifest."""
    catalog: Path | None = None
    failure: str | None = None
    """Why `build` gave no manifest."""
    trusts_times: bool = True
    """A deployment may write files at any time, so on a worker only their content counts."""
    needs_proof: bool = False
    """Whether a file counts as changed unless something shows that the manifest was made of it."""

    @classmethod
    def of(cls, home: Path, entry: DbtEntry, found: list[Path] | None = None) -> "DbtProject":
        """`found` has the repository's dbt projects, for a manifest that is kept outside its own."""
        path = Path(os.path.normpath(home / Path(entry.manifest).expanduser()))
        above = upward(path.parent, DBT_PROJECT)
        folder = home / entry.project_dir if entry.project_dir else above and above.parent
        folder = folder or (found[0] if found and len(found) == 1 else None)
        return cls(home, folder and folder.resolve(), entry, path, path.with_name("catalog.json"))

    @property
    def name(self) -> str:
        """It is the same in each version of the repository."""
        return os.path.relpath(self.folder / DBT_PROJECT if self.folder else str(self.path), self.home)

    @property
    def manifest(self) -> Manifest | None:
        """It is read once in a process. Raises LineageError."""
        if self.failure:
            raise LineageError(self.failure)
        return _read(self.path, self.path.stat().st_mtime_ns) if self.path and self.path.is_file() else None

    @cached_property
    def settings(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, yaml.YAMLError):
            found = self.folder and yaml.safe_load((self.folder / DBT_PROJECT).read_bytes())
            return found if isinstance(found, dict) else {}
        return {}

    @cached_property
    def digest(self) -> str:
        """It changes with any file that may decide lineage."""
        texts = (f"{name}\0{self.text(name)}" for name in self._files)
        return blake2b("\0".join(texts).encode(), digest_size=8).hexdigest()

    @cached_property
    def gap(self) -> Gap | None:
        """Why its models are not known, or may have changed."""
        try:
            manifest = self.manifest
        except LineageError as error:
            return gaps.UNKNOWN_MODELS.gap(str(error).rstrip("."), fix=self.how_to_build)
        if not self.entry:
            return gaps.UNKNOWN_MODELS.gap(f"no [[dbt]] entry is for {self.name}", fix=how_to_list(self))
        if not manifest:
            return gaps.UNKNOWN_MODELS.gap(f"there is no {self.entry.manifest}", fix=self.how_to_build)
        found = dict(self._changed(manifest))
        if changed := next((name for name, is_sure in found.items() if is_sure), None):
            message = f"{self.entry.manifest} is stale, since {changed} has changed"
            return gaps.STALE_MANIFEST.gap(message, fix=self.how_to_build)
        if not found:
            return None
        message = f"{self.entry.manifest} may be stale, since nothing shows that it has {min(found)} as it is"
        fix = f"let a `build` in {gaps.PROJECT_FILE} compile it, or compile it here and keep {PARTIAL_PARSE}"
        return gaps.STALE_MANIFEST.gap(message, fix=fix)

    @property
    def how_to_build(self) -> str:
        if self.entry and self.entry.build:
            return f"run the `build` of its entry in {gaps.PROJECT_FILE}"  # It may hold a password.
        return f"run `{_compile(self)}`, or give that command as `build` in {gaps.PROJECT_FILE}"

    def text(self, name: str) -> str:
        """Of a seed, only its header. It is empty if the file cannot be read."""
        with (
            suppress(OSError),
            Path(self.folder or "", name).open(encoding="utf-8-sig", errors="replace") as f,
        ):
            return f.readline() if name.endswith(".csv") else f.read()
        return ""

    @cached_property
    def _packages(self) -> list[str]:
        """The folders of its local packages."""
        return _LOCAL_PACKAGE.findall(self.text("packages.yml") + self.text("dependencies.yml"))

    @cached_property
    def _files(self) -> dict[str, int]:
        """Each with the number of nodes that dbt is sure to make of it."""
        if not (folder := self.folder):
            return {}
        files = {name: 0 for name in _TOP_FILES if (folder / name).is_file()}
        packages = [each for each in self._packages if (folder / each / DBT_PROJECT).is_file()]
        files |= {_plain(f"{each}/{DBT_PROJECT}"): 0 for each in packages}
        for kind, sure in _SOURCES.items():
            own = list(always_iterable(self.settings.get(f"{kind}-paths", f"{kind}s")))
            for path in (*own, *(f"{each}/{kind}s" for each in self._packages)):
                for file in sorted((folder / str(path)).rglob("[!.#~]*")):
                    if file.suffix in _SUFFIXES and file.is_file():
                        name = os.path.relpath(file, folder)
                        is_sure = file.suffix in sure.split() and path in own and ".dbtignore" not in files
                        blocks = _BLOCK.findall(self.text(name)) if kind in _IN_BLOCKS else [kind]
                        files[name] = blocks.count(kind) if is_sure else 0
        return files

    def _changed(self, manifest: Manifest) -> Iterator[tuple[str, bool]]:
        """Each file, and whether it surely has. The manifest has the text of SQL, but not that of YAML."""
        if not (self.folder and self.path):
            return
        package = manifest.metadata.project_name or self.settings.get("name")
        disabled = chain(*(manifest.disabled or {}).values())
        nodes = chain(manifest.graph.values(), manifest.macros.values(), disabled)
        own = map_reduce(
            (each for each in nodes if each.package_name == package and each.original_file_path),
            lambda each: _plain(each.original_file_path),
        )
        described = ((each.patch_path or "").partition(f"{package}://")[2] for each in chain(*own.values()))
        sums = Checksums.of(manifest, self.path)
        parsed = (key.partition(f"{package}://")[2] for key in sums.files if key.endswith(_YAML))
        named = (*own, *described, *parsed)
        yield from ((name, True) for name in named if not (self.folder / _plain(name)).exists())
        written, made = self.path.stat().st_mtime, manifest.metadata.generated_at
        is_copy = not made or written - made.timestamp() > _RUN_SECONDS
        latest = written + (_COPY_SECONDS if is_copy else _SLACK_SECONDS)
        packages = {f"{_plain(each)}/": DbtProject(self.home, self.folder / each) for each in self._packages}
        owners = {path: each.settings.get("name") for path, each in packages.items()} | {"": package}
        for name, nodes_made in self._files.items():
            file, top = self.folder / name, next(filter(name.startswith, owners))
            changed_at = file.stat().st_mtime
            coded = [each for each in own.get(name, ()) if each.code and name.endswith((".sql", ".py"))]
            if coded or nodes_made:
                if len(own.get(name, ())) < nodes_made or not all(
                    _is_in(each, self.text(name)) for each in coded
                ):
                    yield name, True
            elif (is_same := sums.matches(str(owners[top]), name.removeprefix(top), file)) is not None:
                yield from () if is_same else [(name, True)]
            elif (sums.files and self._is_parsed(name)) or (self.trusts_times and changed_at > latest):
                yield name, True
            # dbt keeps no checksum of a file such as `selectors.yml`, so it must be older than the parse.
            elif self.needs_proof and not (sums.files and made and changed_at < made.timestamp()):
                yield name, False

    def _is_parsed(self, name: str) -> bool:
        """Whether dbt is sure to keep this file's checksum. Some releases pass over empty YAML."""
        is_read = name.endswith(_YAML) and name not in _TOP_FILES and ".dbtignore" not in self._files
        return is_read and bool(re.search(r"(?m)^\w", self.text(name)))


def _plain(path: str) -> str:
    return os.path.normpath(path.replace("\\", "/"))


def _is_in(node: Node, text: str) -> bool:
    """A macro or a snapshot is one block of its file."""
    code, text = (" ".join(each.lstrip("\ufeff").split()) for each in (node.code, text))
    return code in text if node.resource_type in _IN_BLOCKS else code == text


@lru_cache(maxsize=8)
def _read(path: Path, _changed_at: int) -> Manifest:
    return read_manifest(path)


def find_projects(root: Path) -> list[Path]:
    """The folders of a repository's dbt projects. A folder with a project file of its own is another's."""
    found = []
    for folder, below, names in os.walk(root):
        depth = len(Path(folder).relative_to(root).parts)
        is_others = depth > 0 and gaps.PROJECT_FILE in names
        found += [Path(folder)] if DBT_PROJECT in names and not is_others else []
        goes_on = depth < _DEEPEST and not is_others
        below[:] = sorted(name for name in below if goes_on and not _NOT_OWN.fullmatch(name))
    return found


def how_to_list(project: DbtProject | None) -> str:
    manifest = Path(Path(project.name).parent if project else "dbt", "target", "manifest.json")
    return (
        f'add to {gaps.PROJECT_FILE} a [[dbt]] entry with manifest = "{manifest}", '
        f'build = "{_compile(project)}" and the conn_id of the warehouse'
    )


def _compile(project: DbtProject | None) -> str:
    folder = Path(project.name).parent if project and project.folder else "dbt"
    return f"{COMPILE} --project-dir {folder}".removesuffix(" --project-dir .")
