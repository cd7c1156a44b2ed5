// The list of tasks behind a coverage figure, for the page in Airflow and for a file.

import { address, link } from "../lib/address.js";
import { code, el, muted } from "../lib/dom.js";
import { chips, tileGroup, tileLink } from "../lib/filters.js";
import { card, emptyState, note } from "../lib/parts.js";
import { badge } from "../lib/status.js";
import { paged, table } from "../lib/table.js";
import { number, plural, sentence } from "../lib/text.js";
import { COVERAGE, percent, shareOf, shareText } from "./share.js";

export const NO_OWNER = "(no owner)";

export const NO_OPERATOR = "(not recorded)";

const FILES_NAMED = 5;
const KNOWN_BY = {
  declared: "its inlets and outlets",
  rule: "a rule",
  sql: "its SQL",
  operator: "its arguments",
  command: "its command",
  dbt: "dbt",
  run: "a run",
  capture: "capture",
};
const PARTS = new Intl.ListFormat("en-GB");

/** A file with no `message` is one that Airflow cannot import. */
export function unreadNote(files) {
  const entry = ({ where, message }) =>
    el("li", {}, code(where), ": ", message ?? "Airflow has failed to parse it");
  const rest = files.slice(FILES_NAMED);
  return files.length > 0 && note(
    el("b", {}, `${plural(files.length, "DAG file")} cannot be read.`),
    " Tasks in such a file count as they were last known, and any others are missing from the figures.",
    el("ul", {}, files.slice(0, FILES_NAMED).map(entry)),
    rest.length > 0 &&
      el("details", {}, el("summary", {}, `${number(rest.length)} more`), el("ul", {}, rest.map(entry))),
  );
}

export function knownBy({ known_by: ways = [] }) {
  return ways.length > 0 && `Known by ${PARTS.format(ways.map((way) => KNOWN_BY[way] ?? way))}`;
}

/** One line for each kind of gap, which opens to its messages and fixes. A real task can have dozens. */
export function gapsOf({ gaps = [] }) {
  return [...Map.groupBy(gaps, (gap) => gap.code)].map(([name, own]) => {
    const distinct = (key) => [...new Set(own.flatMap((gap) => gap[key]))];
    return el(
      "details",
      { class: "gap" },
      el("summary", { class: "muted" }, code(name), ` hides ${PARTS.format(distinct("hides"))}`),
      distinct("message").map((message) => el("div", {}, sentence(message))),
      distinct("fix").map((fix) => muted(sentence(fix))),
    );
  });
}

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
  const { dag, owner, operator } = address().params;
  const share = shareOf(first.counts);
  const columns = {
    Status: (row) => badge(row.status),
    Task: nameOf,
    Owners: (row) => ownerLinks(row.owners, "coverage"),
    Lineage: (row) => [
      link(row.operator ?? NO_OPERATOR, "coverage", { operator: row.operator ?? NO_OPERATOR }, {
        class: "quiet",
      }),
      muted(knownBy(row)),
    ],
    "Why, and gaps": (row) => [whyOf(row), row.status !== "exempt" && gapsOf(row)],
    "Next step": (row) => row.next_step && sentence(row.next_step),
  };
  const show = (page) => (page.total ? table("tasks", columns, page.rows) : emptyState("No task matches"));
  const title = share.counted ? `${percent(share)} covered: ${shareText(share)}` : "Tasks";
  return {
    tiles: tileGroup(title, COVERAGE.map((status) => tileLink("status", status, first.counts[status] ?? 0))),
    list: card(
      "Tasks",
      chips({ dag: `DAG: ${dag}`, owner: `Owner: ${owner}`, operator: `Operator: ${operator}` }),
      paged("tasks", first, fetchPage, show),
    ),
  };
}
