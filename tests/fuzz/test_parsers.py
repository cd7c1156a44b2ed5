"""A quick, seeded round of what `python -m tests.fuzz` does at length."""

from random import Random

import pytest

from tests.fuzz.mutations import mutated
from tests.fuzz.targets import SEEDS, Targets

pytestmark = pytest.mark.slow

ROUNDS = {
    "names": 100,
    "csv": 30,
    "xlsx": 20,
    "catalog_file": 80,
    "events": 40,
    "process_events": 10,
    "manifest": 20,
}


@pytest.mark.parametrize("name", SEEDS)
def test_bad_input_is_handled(name, tmp_path, postgres_url):
    """After a failure, the file `last` in the test's folder holds the input."""
    target, random = getattr(Targets(tmp_path, postgres_url), name), Random(name)
    for _ in range(ROUNDS[name]):
        data = mutated(random.choice(SEEDS[name]), random)
        (tmp_path / "last").write_bytes(data)
        target(data)


@pytest.mark.parametrize("name", [name for name in SEEDS if name != "names"])
def test_the_seeds_are_good_input(name, tmp_path):
    """Or the mutations would never get past the first check."""
    target = getattr(Targets(tmp_path), name)
    assert all(target(seed) for seed in SEEDS[name])
