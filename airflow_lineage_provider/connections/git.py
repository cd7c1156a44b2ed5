"""Gives a folder as it is at a git ref, without touching the working tree or the index."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.redaction import redact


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
        failed, index = f"{ref!r} cannot be read", {"GIT_INDEX_FILE": f"{scratch}/index"}
        _git(root, failed, "read-tree", tree, **index)
        _git(root, failed, "checkout-index", "--all", f"--prefix={scratch}/tree/", **index)
        copy = Path(scratch, "tree", folder.resolve().relative_to(root.resolve()))
        if not copy.exists():
            copy.mkdir(parents=True)  # The change adds the folder itself.
        yield copy


def _git(where: Path, failure: str, *arguments: str, **env: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=where, env=os.environ | env, capture_output=True, text=True, check=False
        )
    except FileNotFoundError:
        raise LineageError("git is not installed. Give two folders instead of a ref.") from None
    if done.returncode:
        raise LineageError(f"{failure}. git said: {redact(done.stderr.strip())[:300]}")
    return done.stdout.strip()
