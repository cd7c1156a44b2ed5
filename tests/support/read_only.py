"""Takes away the right to write to a file."""

import os
from contextlib import contextmanager


@contextmanager
def read_only(file):
    """Root may write anywhere, so it acts as another user. That interrupts the calls of every thread."""
    user = os.getuid()
    file.chmod(0o444)
    os.setresuid(user or 65534, user or 65534, user)
    try:
        yield
    finally:
        os.setresuid(user, user, user)
        file.chmod(0o644)
