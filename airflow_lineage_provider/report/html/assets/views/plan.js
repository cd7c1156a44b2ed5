// The result of a load, or the plan of one. Its changes come first.

import { graphCard } from "../graph/card.js";
import { carried } from "../graph/carried.js";
import { address } from "../lib/address.js";
import { button, el, muted } from "../lib/dom.js";
import { tileGroup, tileLink } from "../lib/filters.js";
import { card, emptyState, note } from "../lib/parts.js";
import { badge } from "../lib/status.js";
import { pagedTable } from "../lib/table.js";
import { plural } from "../lib/text.js";
import { datasetParts } from "./datasets.js";

const CHANGES = ["added", "changed", "deprecated"];

function difference([sign, text]) {
  return el(
    "div",
    { class: `difference ${sign === "+" ? "good" : "bad"}` },
    el("b", {}, sign === "+" ? "+" : "−"),
    " ",
    el("span", {}, text),
  );
}

function changesCard(changes, { processes }, showLineage) {
  const name = (row) => (row.id ? button(row.name, () => showLineage(row.id), { class: "link" }) : row.name);
  const columns = {
    Change: (row) => badge(row.change),
    "Process or dataset": (
      row,
    ) => [name(row), muted(row.kind === "process" ? "Process" : `Dataset in ${row.namespace}`)],
    Details: ({ differences }) =>
      differences &&
      (differences.length ? differences.map(difference) : muted("Its settings, or the details of a dataset")),
  };
  const { change } = address().params;
  const rows = changes.filter((row) => !change || row.change === change);
  const unchanged = muted(`${plural(processes.unchanged, "process", "processes")} unchanged`);
  return card(
    "Changes",
    unchanged,
    rows.length ? pagedTable("changes", columns, rows, 20) : emptyState("No changes"),
  );
}

export async function planView(view) {
  const graph = view.rows.length > 0 && await graphCard(carried(view));
  const showLineage = (id) => graph && graph.focus(id);
  const { counts, problems, datasets } = datasetParts(view, showLineage, true);
  const tiles = CHANGES.map((change) =>
    tileLink("change", change, view.changes.filter((row) => row.change === change).length)
  );
  return [
    view.changes.length > 0 && tileGroup("Changes to processes and datasets", tiles),
    view.notes.map((text) => note(text)),
    changesCard(view.changes, view.run, showLineage),
    problems,
    graph && [graph.element, counts, datasets],
  ];
}
