import subprocess
import sys
from itertools import combinations, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from airflow_lineage_provider.report.html.layout import lay_out

NODES = [f"{kind}{number}" for kind in "dp" for number in range(10)]
flows = (
    st.tuples(st.sampled_from(NODES[:10]), st.sampled_from(NODES[10:])).flatmap(st.permutations).map(tuple)
)


@settings(max_examples=40)
@given(st.lists(flows, max_size=40, unique=True))
def test_no_nodes_overlap_and_every_edge_goes_a_column_at_a_time(edges):
    layout = lay_out(NODES, edges)
    assert sorted(layout.points) == NODES
    for (column, row), (other_column, other_row) in combinations(layout.points.values(), 2):
        assert column != other_column or abs(row - other_row) >= 0.74
    for source, target in edges:
        route = [layout.points[source], *layout.bends[source, target], layout.points[target]]
        assert {after[0] - before[0] for before, after in pairwise(route)} in ({1}, {-1})


@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)).filter(lambda e: e[0] < e[1]), unique=True))
def test_without_a_cycle_every_edge_points_right(pairs):
    edges = [(NODES[source], NODES[target]) for source, target in pairs]
    points = lay_out(NODES, edges).points
    assert all(points[source][0] < points[target][0] for source, target in edges)


def test_parts_are_stacked_in_the_order_given():
    points = lay_out(["c", "alone", "a", "b", "d"], [("a", "b"), ("c", "d")]).points
    assert points["c"][1] < points["alone"][1] < points["a"][1]


def test_it_stays_out_of_a_tasks_log():
    # In a process of its own, because the library remembers the first level that it sees.
    code = (
        "import logging; logging.basicConfig(level=logging.INFO);"
        "from airflow_lineage_provider.report.html.layout import lay_out;"
        "lay_out('abc', ['ab', 'bc', 'ca'])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""
