from importlib.util import find_spec

import pytest

# Only the environment of `make test-real` has the producers.
collect_ignore_glob = [] if find_spec("snowflake") else ["test_*.py"]

pytest.register_assert_rewrite("tests.real.producers")
