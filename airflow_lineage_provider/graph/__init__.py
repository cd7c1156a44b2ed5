"""Walks, joins and compares lineage. It knows nothing of where the lineage is stored."""

from airflow_lineage_provider.graph.diff import DatasetChange, Fact, GraphDiff, JobChange, Outcome
from airflow_lineage_provider.graph.graph import DIRECTIONS, Direction, Graph, Node, edges_of
from airflow_lineage_provider.graph.union import union
from airflow_lineage_provider.graph.walk import Trace, neighbourhood, walk
