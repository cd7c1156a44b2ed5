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


def test_a_chain_is_straight_and_a_fan_is_centred():
    points = lay_out("abcxyz", ["ab", "bc", "cx", "cy", "cz"]).points
    assert [points[node] for node in "abcxyz"] == [(0, 1), (1, 1), (2, 1), (3, 0), (3, 1), (3, 2)]


def test_edges_that_need_not_cross_do_not():
    points = lay_out("rabyx", ["ra", "rb", "ax", "by", "ry"]).points
    assert (points["a"] < points["b"]) == (points["x"] < points["y"])
