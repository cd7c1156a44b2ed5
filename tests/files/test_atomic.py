import os
import stat

import pytest

from airflow_lineage_provider.errors import LineageError
from airflow_lineage_provider.files.atomic import replacing


def test_a_block_that_fails_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "report").write_text("old")

    def write_half():
        with replacing(path) as file:
            file.write(b"half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("report", "old")]


def test_a_link_is_followed_and_permissions_are_kept(tmp_path):
    (path := tmp_path / "report").write_text("old")
    path.chmod(0o600)
    (link := tmp_path / "link").symlink_to(path)
    with replacing(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), path.read_text(), stat.S_IMODE(path.stat().st_mode)) == (True, "new", 0o600)


def test_missing_folders_are_made(tmp_path):
    with replacing(path := tmp_path / "a" / "b" / "report") as file:
        file.write(b"new")
    assert path.read_text() == "new"


def test_a_pipe_is_written_directly(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    with replacing(path) as file:
        file.write(b"new")
    assert (os.read(reader, 10), path.is_fifo()) == (b"new", True)
    os.close(reader)


def test_a_failure_names_the_path(tmp_path):
    with (
        pytest.raises(LineageError, match=f"{tmp_path} cannot be written: Is a directory"),
        replacing(tmp_path),
    ):
        pass
