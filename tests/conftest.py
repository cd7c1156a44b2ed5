import gc
import os
import shutil
import tempfile
from importlib.metadata import version
from importlib.util import find_spec

import pytest
from hypothesis import settings

# Set before anything imports Airflow or boto, so that no test sees the user's own set-up or leaves loopback.
for name in list(os.environ):
    if name.startswith(("AIRFLOW", "OPENLINEAGE", "AWS_")):
        del os.environ[name]
SCRATCH_HOME = tempfile.mkdtemp(prefix="airflow-home-")
os.environ.update(
    AIRFLOW_HOME=SCRATCH_HOME,
    AIRFLOW__CORE__LOAD_EXAMPLES="False",
    AWS_EC2_METADATA_DISABLED="true",
    NO_GCE_CHECK="true",
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
)

# With thousands of tests and Airflow in memory, the default threshold costs a seventh of the run.
gc.set_threshold(50_000)

SLOW_FIXTURES = {"new_airflow", "chromium", "rentgen"}

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

pytest.register_assert_rewrite("tests.support")
pytest_plugins = [
    "tests.support.airflow",
    "tests.support.aws",
    "tests.support.backend",
    "tests.support.browser",
    "tests.support.cli",
    "tests.support.kafka",
    "tests.support.mappings",
    "tests.support.postgres",
    "tests.support.rentgen",
    "tests.support.spec",
]


@pytest.fixture
def tmp_path(tmp_path):
    """The commands also read the folder above a DAG folder, so no other test's files may be there."""
    (own := tmp_path / "own").mkdir()
    return own


@pytest.fixture
def register(monkeypatch):
    """`register_store`. Whatever the test registers, in any way, is forgotten afterwards."""
    from airflow_lineage_provider import datasets
    from airflow_lineage_provider.naming import registry

    for name in ("_by_key", "_by_scheme"):
        monkeypatch.setattr(registry, name, dict(getattr(registry, name)))
    yield datasets.register_store
    registry.forget_answers()


def pytest_addoption(parser):
    parser.addoption("--celery-tasks", type=int, default=4, help="tasks, and map indexes, in the Celery test")
    parser.addoption("--page-rounds", type=int, default=1, help="rounds of the page's model-based test")
    parser.addoption("--page-seed", type=int, default=1, help="the seed of those rounds")


def pytest_configure(config):
    # xdist would start with the files that have the most tests, and leave the slowest to one last worker.
    config.option.loadscopereorder = False


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    _leave_out_other_environments(config, items)
    for item in items:
        if item.path.parent.name in ("deployment", "real") or SLOW_FIXTURES.intersection(item.fixturenames):
            item.add_marker("slow")
    # The quick files then keep every worker busy to the end.
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow)


def _leave_out_other_environments(config, items):
    """These are deselected. A skip is kept for a service that is missing."""
    from airflow_lineage_provider.compat import find

    others = {"airflow3" if version("apache-airflow").startswith("2.") else "airflow2"}
    others |= set() if find_spec("playwright") else {"newest"}

    def is_for_this_environment(item):
        needs = [path for marker in item.iter_markers("needs") for path in marker.args]
        return others.isdisjoint(marker.name for marker in item.iter_markers()) and all(map(find, needs))

    config.hook.pytest_deselected(items=[item for item in items if not is_for_this_environment(item)])
    items[:] = filter(is_for_this_environment, items)


@pytest.hookimpl(trylast=True)
def pytest_unconfigure():
    shutil.rmtree(SCRATCH_HOME, ignore_errors=True)
