import pytest

from tests.web.morning import morning


@pytest.fixture(scope="module")
def deployment(new_airflow):
    with morning(new_airflow()) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def server(deployment):
    return deployment.server
