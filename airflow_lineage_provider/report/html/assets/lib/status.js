// Every status has a word and an icon as well as a colour.

import { el, svg } from "./dom.js";

const ICONS = {
  check: "M4.5 8.3l2.4 2.4 4.6-5",
  cross: "M5.2 5.2l5.6 5.6M10.8 5.2l-5.6 5.6",
  alert: "M8 4.3v4.4M8 11.6v.1",
  query: "M6 6.2a2 2 0 1 1 3 1.7c-.7.4-1 .7-1 1.3M8 11.8v.1",
  minus: "M4.8 8h6.4",
  slash: "M5.2 10.8l5.6-5.6",
  plus: "M4.8 8h6.4M8 4.8v6.4",
  tilde: "M4.3 8.9c1.2-2.8 2.6-2 3.7-.9s2.5 1.9 3.7-.9",
  play: "M6.3 5.2l4.4 2.8-4.4 2.8z",
  clock: "M8 4.5V8l2.4 1.6",
  rows: "M5 5.3h6M5 8h6M5 10.7h6",
};

export const STATUSES = {
  linked: { label: "Linked", tone: "good", icon: "check" },
  unlinked: { label: "Not linked", tone: "bad", icon: "cross" },
  ambiguous: { label: "Ambiguous", tone: "warn", icon: "query" },
  out_of_scope: { label: "Out of scope", tone: "plain", icon: "slash" },
  error: { label: "Error", tone: "bad", icon: "cross" },
  warning: { label: "Warning", tone: "warn", icon: "alert" },
  valid: { label: "Valid", tone: "good", icon: "check" },
  dataset: { label: "Dataset", tone: "plain", icon: "rows" },
  unwritten: { label: "Breaking", tone: "bad", icon: "alert" },

  process: { label: "Job", tone: "job", icon: "play" },
  success: { label: "Last run succeeded", tone: "good", icon: "play" },
  failed: { label: "Last run failed", tone: "bad", icon: "cross" },
  running: { label: "Running", tone: "job", icon: "clock" },
  upstream_failed: { label: "Upstream failed", tone: "warn", icon: "alert" },
  waiting: { label: "Waiting to run", tone: "job", icon: "clock" },
  skipped: { label: "Last run skipped", tone: "plain", icon: "slash" },

  added: { label: "Added", tone: "good", icon: "plus" },
  changed: { label: "Changed", tone: "warn", icon: "tilde" },
  deprecated: { label: "Removed", tone: "bad", icon: "minus" },

  broken: { label: "Broken", tone: "bad", icon: "cross" },
  missing: { label: "Missing", tone: "warn", icon: "minus" },
  unverified: { label: "Unverified", tone: "info", icon: "query" },
  exempt: { label: "Exempt", tone: "plain", icon: "slash" },
};

export const ORIGINS = {
  task: "Task",
  event: "Ingested job",
  view: "View",
  dbt: "dbt",
  loader: "Loaded",
  receiver: "Received",
};

/** A key of STATUSES. With no catalog to link to, a dataset has only its findings. */
export function statusOf(node) {
  if (node.kind === "process") {
    // Airflow has many states for a task that is queued, cleared, deferred or due for another try.
    const state = node.change ?? node.last_run?.state ?? "process";
    return state in STATUSES ? state : "waiting";
  }
  if (node.change === "deprecated") return node.change;
  if (!node.findings) return node.is_broken ? "unwritten" : "dataset";
  const verdict = node.link?.status;
  if (node.severity === "error" && verdict !== "unlinked" && verdict !== "ambiguous") return "error";
  return verdict ?? node.severity ?? "valid";
}

/** What a load does to a dataset, unless its status says so already. */
export function changeOf(node) {
  return node.change !== statusOf(node) && node.change;
}

export function icon(status, place = {}) {
  const box = { class: "icon", viewBox: "0 0 16 16", width: 16, height: 16, "aria-hidden": "true" };
  const shape = svg("path", { d: ICONS[STATUSES[status].icon] });
  return svg("svg", { ...box, ...place }, svg("circle", { cx: 8, cy: 8, r: 8 }), shape);
}

export function badge(status, label = STATUSES[status].label) {
  return el("span", { class: `badge ${STATUSES[status].tone}` }, icon(status), el("span", {}, label));
}
