// The list of tasks behind a coverage figure, for the page in Airflow and for a file.

import { address, link } from "../lib/address.js";
import { code, el, muted } from "../lib/dom.js";
import { chips, tileGroup, tileLink } from "../lib/filters.js";
import { card, emptyState } from "../lib/parts.js";
import { badge } from "../lib/status.js";
import { paged, table } from "../lib/table.js";
import { sentence } from "../lib/text.js";
import { COVERAGE, percent, shareOf, shareText } from "./share.js";

export const NO_OWNER = "(no owner)";

export function ownerLinks(owners, view) {
  return (owners.length ? owners : [NO_OWNER]).map((owner) =>
    el("div", {}, link(owner, view, { owner }, { class: "quiet" }))
  );
}

function whyOf({ status, reason }) {
  if (!reason) return null;
  const [, name, message] = /^(?:([a-z0-9_-]+): )?(.*)/s.exec(reason);
  return status === "exempt"
    ? muted(sentence(reason))
    : [name && el("div", {}, code(name)), sentence(message)];
}

/** Gives `tiles` and `list`. A page of tasks also has the `counts` of each status. */
export function taskParts(first, fetchPage, nameOf) {
  const { dag, owner } = address().params;
  const share = shareOf(first.counts);
  const columns = {
    Status: (row) => badge(row.status),
    Task: nameOf,
    Owners: (row) => ownerLinks(row.owners, "coverage"),
    Why: whyOf,
    "Next step": (row) => row.next_step && sentence(row.next_step),
  };
  const show = (page) => (page.total ? table("tasks", columns, page.rows) : emptyState("No task matches"));
  const title = share.counted ? `${percent(share)} covered: ${shareText(share)}` : "Tasks";
  return {
    tiles: tileGroup(title, COVERAGE.map((status) => tileLink("status", status, first.counts[status] ?? 0))),
    list: card(
      "Tasks",
      chips({ dag: `DAG: ${dag}`, owner: `Owner: ${owner}` }),
      paged("tasks", first, fetchPage, show),
    ),
  };
}
