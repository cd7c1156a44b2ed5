// The Findings tab: what the last runs of tasks and ingested jobs got wrong.

import { link } from "../lib/address.js";
import { taskLink } from "../lib/airflow.js";
import { el, muted } from "../lib/dom.js";
import { finding } from "../lib/faults.js";
import { chips, tileGroup, tileLink } from "../lib/filters.js";
import { card, emptyState } from "../lib/parts.js";
import { ask } from "../lib/requests.js";
import { offsetOf, paged, table } from "../lib/table.js";
import { plural, sentence, taskName, time } from "../lib/text.js";
import { ownerLinks } from "./tasks.js";

const COLUMNS = {
  Job: (row) => [
    el("div", {}, link(row.task ? taskName(row) : row.job, "explore", { node: row.node, at: row.node })),
    row.task && taskLink(row),
  ],
  Owners: (row) => ownerLinks(row.owners, "findings"),
  Finding: (row) => finding(row, row.name && muted([row.place, row.name].filter(Boolean).join(" · "))),
  Fix: (row) => [sentence(row.fix), row.repaired && muted("The event was repaired, but the DAG was not.")],
  "Last seen": (row) => [time(row.last_seen), muted(`In ${plural(row.count, "run")}`)],
};

export async function findingsTab({ dag, owner, severity }) {
  const fetchPage = (offset) => ask("findings", { dag, owner, severity, offset });
  const first = await fetchPage(offsetOf("findings"));
  if (!first.has_runs) {
    return emptyState(
      "No run has been recorded yet",
      "Once tasks run, what is wrong with their lineage shows here.",
    );
  }
  const labels = { error: "Errors", warning: "Warnings" };
  const tiles = Object.entries(labels).map(([each, label]) =>
    tileLink("severity", each, first.counts[each] ?? 0, label)
  );
  const none = () => emptyState("No open finding", "A finding closes when a later run is free of it.");
  const show = (page) => (page.total ? table("findings", COLUMNS, page.rows) : none());
  const filters = chips({ dag: `DAG: ${dag}`, owner: `Owner: ${owner}` });
  return [
    tileGroup("Open findings", tiles),
    card("Findings", filters, paged("findings", first, fetchPage, show)),
  ];
}
