"""Gives a folder as it is at a git ref, without touching the working tree or the index."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import mode

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.redaction import redact

_SUBMODULE = "160000 "
# A hook sets these for its own repository, and they would mislead git in a submodule.
_OF_A_HOOK = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")


@contextmanager
def folder_at(folder: Path, ref: str) -> Iterator[Path]:
    """The whole repository is written to a scratch folder, since a DAG may read files outside its own."""
    if not folder.exists():
        raise LineageError(f"{folder} does not exist. Give the folder with the DAG files.")
    inside = folder if folder.is_dir() else folder.parent
    root = Path(_git(inside, f"{folder} is not in a git repository", "rev-parse", "--show-toplevel"))
    advice = f"git has no {ref!r}. In CI, fetch it first, as with `fetch-depth: 0`"
    tree = _git(root, advice, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{tree}}")
    with tempfile.TemporaryDirectory(prefix="lineage-base-") as scratch:
        # A DAG may use the name of its repository's folder.
        top = Path(scratch, root.resolve().name or "tree")
        _write_tree(root, tree, top, f"{ref!r} cannot be read")
        # It marks the top of the repository, as it does in the working tree.
        (top / ".git").mkdir(parents=True)
        path = folder.resolve().relative_to(root.resolve())
        if not (copy := top / path).exists():
            copy = top / (_moved_from(root, tree, path) or path)
        if not copy.exists():
            copy.mkdir(parents=True)  # The change adds the folder itself.
        yield copy


def is_ignored(path: Path) -> bool:
    with suppress(LineageError):
        return bool(_git(path.parent, "", "check-ignore", "--", str(path)))
    return False


def _moved_from(root: Path, tree: str, folder: Path) -> str | None:
    """Where most of the folder's files were, if git sees them as renamed."""
    words = _git(
        root, "The base cannot be compared", "diff", "-z", "--name-status", "-M", "--diff-filter=R", tree
    ).split("\0")
    moves = (
        (old, new.removeprefix(f"{folder}"))
        for old, new in zip(words[1::3], words[2::3], strict=True)
        if Path(new).is_relative_to(folder)
    )
    return mode([old.removesuffix(rest) for old, rest in moves if old.endswith(rest)] or [None])


def _write_tree(repository: Path, tree: str, into: Path, failure: str) -> None:
    """With each submodule at its own commit. One that the working tree lacks stays empty here too."""
    with tempfile.TemporaryDirectory(prefix="lineage-index-") as scratch:
        index = {"GIT_INDEX_FILE": f"{scratch}/index"}
        _git(repository, failure, "read-tree", tree, **index)
        _git(repository, failure, "checkout-index", "--all", f"--prefix={into}/", **index)
        entries = _git(repository, failure, "ls-files", "--stage", "-z", **index).split("\0")
    for entry in filter(lambda each: each.startswith(_SUBMODULE), entries):
        about, _, path = entry.partition("\t")
        if (repository / path / ".git").exists():
            commit = about.split()[1]
            advice = f"A submodule lacks the commit of the base. Run `git -C {path} fetch origin {commit}`"
            _write_tree(repository / path, commit, into / path, advice)


def _git(where: Path, failure: str, *arguments: str, **env: str) -> str:
    env = {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK} | env
    try:
        done = subprocess.run(["git", *arguments], cwd=where, env=env, capture_output=True, check=False)
    except FileNotFoundError:
        raise LineageError("git is not installed. Give two folders instead of a ref.") from None
    if done.returncode:
        raise LineageError(f"{failure}. git said: {redact(os.fsdecode(done.stderr).strip())[:300]}")
    return os.fsdecode(done.stdout).strip()
