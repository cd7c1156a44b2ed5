import pytest

from airflow_lineage_provider.validation import BACKENDS, RULES, Policy, validate_json
from tests.doc_tables import as_json

SHOWN = [rule for rule in RULES.values() if not isinstance(rule.bad, str)]


@pytest.mark.parametrize("rule", SHOWN, ids=lambda rule: rule.code)
def test_the_bad_example_gives_the_code_and_the_good_one_nothing(rule):
    policy = Policy(backend=rule.backend)
    found = validate_json(as_json(rule.bad), policy)
    assert (rule.code, rule.severity) in [(each.code, each.severity) for each in found]
    assert isinstance(rule.good, str) or validate_json(as_json(rule.good), policy) == []
    if rule.backend:
        assert rule.code not in [each.code for each in validate_json(as_json(rule.bad))]


def test_each_rule_of_a_backend_cites_its_source():
    assert {rule.backend for rule in RULES.values() if rule.source} == set(BACKENDS)
    assert [rule.code for rule in RULES.values() if rule.backend and not rule.source] == []
