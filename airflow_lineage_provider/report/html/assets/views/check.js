// The result of a check: its counts, problems, datasets and graph.

import { graphCard } from "../graph/card.js";
import { carried } from "../graph/carried.js";
import { emptyState, note, snippet } from "../lib/parts.js";
import { datasetParts } from "./datasets.js";

function noDatasets() {
  const advice = "Declare inlets and outlets on your tasks, or give the check a file of OpenLineage events.";
  return emptyState(
    "No datasets were found",
    advice,
    snippet("airflow-lineage check --dags dags --html lineage.html"),
  );
}

/** `whenEmpty` stands in for a view with no datasets. */
export async function checkView(
  view,
  { source = carried(view), whenEmpty = noDatasets(), isSearchable = true } = {},
) {
  const graph = view.rows.length > 0 && await graphCard(source);
  const { counts, problems, datasets } = datasetParts(view, (id) => graph && graph.focus(id), isSearchable);
  const hasErrors = view.problems.some((problem) => problem.severity === "error");
  const body = graph ? [datasets, graph.element] : whenEmpty;
  return [
    (graph || view.problems.length > 0) && counts,
    view.notes.map((text) => note(text)),
    hasErrors ? [problems, body] : [body, problems],
  ];
}
