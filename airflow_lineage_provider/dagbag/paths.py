"""Leads a path of the deployment, or of the other version, to this version's file. Only reading is led."""

import builtins
import glob
import io
import os
from collections.abc import Callable
from pathlib import PurePath
from typing import Any, Self

from jinja2 import FileSystemLoader

from airflow_lineage_provider.dagbag.project import Project

_READERS = (
    (builtins, "open"),
    (io, "open"),
    *((os, name) for name in ("listdir", "scandir", "stat", "lstat")),
)

when_missing: list[Callable[[str, str], None]] = []
"""Each is told the function and the path, if a path is not found that the repository does not answer for."""


def redirect(project: Project) -> None:
    """Call it once in a process, which it changes for good."""
    for module, name in _READERS:
        real = getattr(module, name)
        # Like a built-in function, it must not become a method of a class that holds it.
        led = staticmethod(_redirected(project, name, real))
        setattr(module, name, led)
        for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
            able.update([led] if real in able else [])
        # From Python 3.13, `Path.glob` keeps the functions that it has found at its import.
        if getattr(globber := getattr(glob, "_StringGlobber", None), name, None) is real:
            setattr(globber, name, led)
    make = FileSystemLoader.__init__

    def make_for_own(loader: FileSystemLoader, searchpath: Any, *args: Any, **kwargs: Any) -> None:
        make(loader, searchpath, *args, **kwargs)
        loader.searchpath = list(map(project.own, loader.searchpath))

    FileSystemLoader.__init__ = make_for_own  # type: ignore[method-assign, assignment]


def _redirected(project: Project, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        mode = str(args[1] if args[1:] else kwargs.get("mode", "r"))
        if not (args and isinstance(args[0], str | PurePath)) or kwargs.get("dir_fd") or mode.strip("rbt"):
            return function(*args, **kwargs)
        path = project.mounted(given := str(args[0]))
        # `own` itself calls `lstat`. A file that git ignores is in one version alone, and keeps its time.
        if project.other_root and name != "lstat" and not (name == "stat" and os.access(path, os.F_OK)):
            path = own if os.access(own := project.own(path), os.F_OK) else path
        try:
            found = function(args[0] if path == given else path, *args[1:], **kwargs)
        except FileNotFoundError:
            for tell in when_missing if name != "lstat" and not project.answers_for(path) else ():
                tell(name, given)
            raise
        return _Entries(found, given) if name == "scandir" and path != given else found

    return call


class _Entries:
    """What `os.scandir` gives, with the paths that were asked for. A dataset may be named after one."""

    def __init__(self, real: Any, folder: str) -> None:
        self._real, self._folder, self.close = real, folder, real.close

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> "_Entry":
        return _Entry(next(self._real), self._folder)

    def __exit__(self, *_: object) -> None:
        self.close()

    __enter__ = __iter__


class _Entry:
    def __init__(self, real: os.DirEntry[str], folder: str) -> None:
        self._real, self.path = real, os.path.join(folder, real.name)  # noqa: PTH118

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __fspath__(self) -> str:
        return self.path
