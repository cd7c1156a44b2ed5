"""The environments that the tests run in are the ones that users have."""

import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.services import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]
SHIPPED = ("2.10.3", "2.11.0", "2.11.2", "3.0.6", "3.2.1", "3.3.1")
UNDER_CONSTRAINTS = ("amazon", "iceberg", "kafka", "postgres", "spark")


def pins(path):
    pairs = (line.split("==") for line in path.read_text().split())
    return {canonicalize_name(name): version for name, version in pairs}


def own_pins(environment):
    return pins(ROOT / "requirements" / f"{environment}.txt")


@pytest.mark.parametrize(
    "line", PROJECT["dependencies"] + [line for extra in EXTRAS.values() for line in extra]
)
def test_a_lower_bound_is_a_version_that_ci_runs_on(line):
    requirement = Requirement(line)
    (bound,) = [each.version for each in requirement.specifier if each.operator == ">="]
    assert bound in [own_pins(name).get(requirement.name) for name in ("airflow-2.10.3", "newest")]


@pytest.mark.parametrize("release", SHIPPED)
def test_the_package_and_its_extras_change_no_pin_of_a_shipped_release(release, shared_data):
    own, shipped = own_pins(f"airflow-{release}"), pins(shared_data / "constraints" / f"{release}.txt")
    assert own["apache-airflow"] == release
    assert {name: version for name, version in own.items() if shipped.get(name, version) != version} == {}
    for line in PROJECT["dependencies"] + [line for extra in UNDER_CONSTRAINTS for line in EXTRAS[extra]]:
        requirement = Requirement(line)
        assert own[requirement.name] in requirement.specifier, line
