"""PostgreSQL runs random pipelines, and says what a change breaks and what a column affects."""

from contextlib import closing

import psycopg2
import pytest

from tests.support.pipelines import judge_changes, judge_impact

pytestmark = [pytest.mark.slow, pytest.mark.newest]


@pytest.fixture
def connection(postgres_url):
    with closing(psycopg2.connect(postgres_url)) as opened:
        yield opened


def test_no_real_break_passes_and_few_harmless_changes_fail(connection, tmp_path):
    found = judge_changes(connection, tmp_path, 100, seed=1)
    assert found[True, False] == []
    assert min(len(found[True, True]), len(found[False, False])) > 20
    assert len(found[False, True]) <= 0.05 * (len(found[False, True]) + len(found[False, False]))


def test_impact_leaves_out_no_affected_task(connection, tmp_path):
    answers = list(judge_impact(connection, tmp_path, 40, seed=1))
    assert [(real - said, case) for real, said, case in answers if real - said] == []
    assert sum(len(said) for _, said, _ in answers) < 1.5 * sum(len(real) for real, _, _ in answers)
