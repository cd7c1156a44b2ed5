// The file that `diff --html` writes: what a change breaks, then the edges that come and go.

import { graphCard } from "../graph/card.js";
import { carried } from "../graph/carried.js";
import { code, el, muted } from "../lib/dom.js";
import { tileGroup, tileLink } from "../lib/filters.js";
import { card, emptyState, note } from "../lib/parts.js";
import { badge } from "../lib/status.js";
import { pagedTable } from "../lib/table.js";

function subject({ namespace, name, column }) {
  return [el("div", {}, name, column && [", column ", code(column)]), muted(namespace)];
}

function reader({ name, owners, certain }) {
  const doubt = !certain && " · perhaps: its columns are not known";
  return el("div", {}, name, " ", el("span", { class: "muted" }, owners.join(", ") || "no owner", doubt));
}

const BREAKING = {
  Lost: subject,
  "Because it": (row) => row.because,
  "Still used by": (row) => row.readers.map(reader),
};
const EDGES = {
  Change: (row) => badge(row.change, row.change === "changed" ? "Rewired" : undefined),
  Job: (row) => row.job,
  Edge: (row) => (row.side === "input" ? "Reads" : `Writes${row.kind ? ` (${row.kind})` : ""}`),
  Dataset: subject,
};

export async function diffFile({ breaking, removed, added, rewired, unknown, graph: drawn }, { change }) {
  const groups = Object.entries({ deprecated: removed, added, changed: rewired });
  const edges = groups.flatMap((
    [each, rows],
  ) => (change && change !== each ? [] : rows.map((row) => ({ ...row, change: each }))));
  const tiles = [
    tileLink("change", "unwritten", breaking.length),
    groups.map(([each, rows]) =>
      tileLink("change", each, rows.length, each === "changed" ? "Rewired" : undefined)
    ),
  ];
  const graph = await graphCard(carried(drawn));
  const showsBreaking = breaking.length > 0 && (!change || change === "unwritten");
  return [
    tileGroup("Changes to lineage", tiles),
    unknown.map((text) => note(text)),
    showsBreaking && card("Breaking", null, pagedTable("breaking", BREAKING, breaking)),
    edges.length > 0 && card("Edges", null, pagedTable("edges", EDGES, edges, 20)),
    !showsBreaking && !edges.length &&
    emptyState(change ? "No such changes" : `No ${unknown.length ? "known " : ""}lineage changes`),
    graph?.element,
  ];
}
