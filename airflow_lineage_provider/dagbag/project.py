"""One version of a team's repository: where its code is, and what its `airflow-lineage.toml` says."""

import os
import re
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.project_file import ProjectFile, read_project_file, repository_tops, upward

# Airflow's home in its own image, on MWAA and Astronomer, on Cloud Composer, and in Bitnami's image.
_USUAL_HOME = re.compile(r"/(opt/airflow|usr/local/airflow|home/airflow/gcs|opt/bitnami/airflow)(?=/)")


@dataclass(frozen=True)
class Project:
    """All its paths are absolute."""

    dags: Path
    """The folder or the one file to read."""
    root: Path
    other_root: Path | None
    """That of the version which this one is compared with. Nothing is imported from there."""
    file: Path | None
    settings: ProjectFile

    @classmethod
    def of(cls, dags: Path, other: Path | None = None, file: Path | None = None) -> "Project":
        """`other` is the same folder in another version. `file` takes the place of the project's own."""
        dags, other = dags.resolve(), other and other.resolve()
        file = file or upward(dags)
        root, other_root = _root(dags, other), other and _root(other, dags)
        if other and other_root == root:
            other_root = None
        return cls(dags, root, other_root, file, read_project_file(file) if file else ProjectFile())

    @cached_property
    def folder(self) -> Path:
        """The whole DAG folder, of which `dags` may be a part."""
        given = self.dags if self.dags.is_dir() else self.dags.parent
        inside = (each for each in (given, *given.parents) if each.is_relative_to(self.root))
        return next((each for each in inside if each.name == "dags"), given)

    @cached_property
    def home(self) -> Path:
        return _home(self.folder)

    @property
    def first_paths(self) -> list[Path]:
        """They come before installed packages, one of which may be a copy of the team's own."""
        return list(dict.fromkeys([*self.listed("python_path"), self.home, self.root]))

    @property
    def last_paths(self) -> list[Path]:
        """As in Airflow, a DAG file called `slack.py` hides no library."""
        given = self.dags if self.dags.is_dir() else self.dags.parent
        beside = (each / name for name in ("config", "plugins") for each in (self.home, self.root))
        return list(dict.fromkeys([self.folder, given, *beside]))

    @property
    def env(self) -> dict[str, str]:
        values = self.settings.env.items()
        return {name: str(value).lower() if isinstance(value, bool) else str(value) for name, value in values}

    def listed(self, key: str) -> list[Path]:
        """The paths under a key of the project file. One that git ignores is in the other version alone."""
        given, found = getattr(self.settings, key), []
        for entry in [given] if isinstance(given, str) else given:
            path = ((self.file or self.root).parent / Path(entry).expanduser()).resolve()
            if not path.exists() and self.other_root and path.is_relative_to(self.root):
                untracked = self.other_root / path.relative_to(self.root)
                if key == "python_path" or not untracked.exists():
                    continue
                path = untracked
            if not path.exists():
                raise LineageError(f"{self.file} lists {entry!r} under `{key}`, and there is no {path}.")
            found.append(path)
        return found

    def own(self, path: str) -> str:
        """The path in this version, if it leads into the other one. Any other text is unchanged."""
        if self.other_root is None or not Path(path).is_absolute() or is_installed(path):
            return path
        real = Path(os.path.realpath(path))
        is_nested_here = self.root.is_relative_to(self.other_root) and real.is_relative_to(self.root)
        if not real.is_relative_to(self.other_root) or is_nested_here:
            return path
        return str(self.root / real.relative_to(self.other_root))

    def mounted(self, path: str) -> str:
        """The path in this version, if it is that of a deployed file. Any other path is unchanged."""
        home = _USUAL_HOME.match(path)
        if not (home or self._mounts) or is_installed(path) or self._is_inside(path):
            return path
        for deployed, own in self._mounts:
            if Path(path).is_relative_to(deployed):
                return str(own / Path(path).relative_to(deployed))
        # The usual places are a guess, so each counts only for the names that the repository has there.
        for place, own in (("dags/repo", self.root), ("dags", self.folder), ("", self.home)):
            if home and Path(path).is_relative_to(deployed := Path(home[0], place)):
                rest = Path(path).relative_to(deployed)
                if self._is_in_a_version(own.joinpath(*rest.parts[:1])):
                    return str(own / rest)
                if place == "dags":
                    break
        return path

    def answers_for(self, path: str) -> bool:
        """Whether a path that is missing here is missing once this version is deployed, too."""
        real = os.path.realpath(path)
        is_known = Path(path).is_absolute() and self._is_inside(real)
        return is_known or self._is_in_a_version(Path(real))

    @cached_property
    def _mounts(self) -> list[tuple[Path, Path]]:
        """The deepest comes first. One whose folder is missing does not count, and so is reported."""
        top, given = (self.file or self.root).parent, sorted(self.settings.mounts.items(), reverse=True)
        found = ((Path(deployed), Path(os.path.normpath(top / own))) for deployed, own in given)
        return [each for each in found if self._is_in_a_version(each[1])]

    def _is_inside(self, path: str) -> bool:
        return any(Path(path).is_relative_to(each) for each in (self.root, self.other_root) if each)

    def _is_in_a_version(self, path: Path) -> bool:
        is_own = self.other_root and path.is_relative_to(self.root)
        other = Path(str(self.other_root), path.relative_to(self.root)) if is_own else path
        return os.access(path, os.F_OK) or os.access(other, os.F_OK)


def is_installed(path: str) -> bool:
    """Whether it is part of Python or of a package. A repository may well hold its virtual environment."""
    return "site-packages" in path or "dist-packages" in path or path.startswith(_OURS)


_OURS = (str(Path(__file__).parents[1]), str(Path(os.__file__).parent), str(Path(sys.executable).parent))


def _home(dags: Path) -> Path:
    """The folder that holds the DAG folder, as Airflow's home does."""
    folder = dags if dags.is_dir() else dags.parent
    return folder if (folder / "dags").is_dir() else folder.parent


def _root(dags: Path, other: Path | None) -> Path:
    """The top of the git repository, or else the project file's folder, or else the DAG folder's parent."""
    tops = (each for each in repository_tops(dags) if not (other and other.is_relative_to(each)))
    if found := next(tops, None):
        return found
    # Two versions lie side by side. Each one's top is where their paths stop being alike.
    top, other_top = dags, other
    while other_top and top.name == other_top.name and top != other_top:
        top, other_top = top.parent, other_top.parent
    return min(top, _home(dags), key=lambda each: len(each.parts))
