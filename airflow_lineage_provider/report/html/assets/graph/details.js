// The panel that describes one node.

import { link } from "../lib/address.js";
import { taskLink } from "../lib/airflow.js";
import { button, code, el, fill, muted } from "../lib/dom.js";
import { comparisons, finding, fixToCopy, isExplained, linkFault, placesOf } from "../lib/faults.js";
import { announce } from "../lib/parts.js";
import { badge, changeOf, icon, ORIGINS, STATUSES, statusOf } from "../lib/status.js";
import { offsetOf, paged } from "../lib/table.js";
import { number, sentence, taskName, time } from "../lib/text.js";
import { gapsOf, knownBy } from "../views/tasks.js";

export const BOTH = ["upstream", "downstream"];
const MOST_LISTED = 1000;

function part(title, ...children) {
  const body = el("div", {}, children);
  return body.hasChildNodes() && [el("h4", {}, title), body];
}

function listed(items, show) {
  const rest = items.length - MOST_LISTED;
  const shown = items.slice(0, MOST_LISTED).map((item) => el("li", {}, show(item)));
  return items.length > 0 &&
    el("ul", {}, shown, rest > 0 && el("li", { class: "muted" }, `and ${number(rest)} more`));
}

function sqlBlock(sql) {
  return sql && el("pre", { tabindex: 0 }, sql);
}

function verdictParts(dataset) {
  const { link: verdict, repaired } = dataset;
  const advice = ({ fix }) => fix && muted("Fix: ", sentence(fix));
  const isFault = verdict && verdict.status !== "linked" && !isExplained(dataset);
  const hints = isFault && [verdict.near_misses.map((miss) => muted(sentence(miss))), advice(verdict)];
  return [
    part("Links to", verdict?.status === "linked" && code(verdict.asset_uid)),
    part("Why it does not link", isFault && [linkFault(verdict, hints), listed(verdict.candidates, code)]),
    part("Findings", dataset.findings.map((each) => finding(each, advice(each)))),
    part("Fix", dataset.fix && fixToCopy(dataset.fix)),
    part("After repair", repaired && [el("div", {}, repaired.name), muted(repaired.namespace)]),
    part("Event and catalog", isFault && comparisons(verdict)),
  ];
}

/** With `follow`, pressing a column shows its lineage, and pressing it again that of the dataset. */
function columnsPart(columns, followed, follow) {
  function entry({ name, type }) {
    const isFollowed = followed.some((each) => each.toLowerCase() === name.toLowerCase());
    const content = [code(name), type && el("span", { class: "muted" }, type)];
    if (!follow) return el("div", { class: "column" }, content);
    const attributes = {
      class: "column",
      "aria-pressed": String(isFollowed),
      title: "Follow this column",
    };
    return button(content, () => follow(isFollowed && followed.length === 1 ? null : name), attributes);
  }
  return part("Columns", listed(columns, entry));
}

function placeParts(dataset) {
  return [
    part("Used in", listed(placesOf(dataset), ({ name, source }) => [name, source && muted(source)])),
    part("Events", [...new Set(dataset.lines)].join(", ")),
  ];
}

function jobParts(job, isServed, neighbours) {
  const { was = {}, input_sql: inputs = [], column_edges: columns = [], last_run: run } = job;
  const runner = job.task ? taskName(job) : job.dag;
  const pair = (
    [from, source, to, target],
  ) => [code(`${source} → ${target || "(rows)"}`), muted(`${from} → ${to}`)];
  return [
    part("Description", job.description, was.description && el("del", {}, was.description)),
    part("Run by", job.dag && [el("div", {}, runner), isServed && taskLink(job)]),
    part("Last run", run ? time(run.at) : isServed && muted("None is recorded.")),
    part("Owners", job.owners?.join(", ")),
    part("Lineage", knownBy(job), gapsOf(job)),
    part("SQL", sqlBlock(job.sql), inputs.map(({ input, sql }) => [muted(input.name), sqlBlock(sql)])),
    part("SQL before", sqlBlock(was.expression)),
    // A model may have hundreds of column edges, which would bury its tables.
    neighbours,
    part("Columns", listed(columns, pair)),
  ];
}

/** All of a node's neighbours on one side, drawn or not, a page at a time. */
function neighboursPart(id, node, side, source, focus) {
  const total = node.degree[side];
  const titles = node.kind === "process" ? ["Reads", "Writes"] : ["Written by", "Read by"];
  const holder = el("div", { class: "neighbours" });
  const fetchPage = (offset) => source.neighbours(id, side, offset);
  function entry(other) {
    const { tone, label } = STATUSES[statusOf(other)];
    const name = button(other.name, () => focus(other.id), { class: "link" });
    const owners = other.owners?.length > 0 && el("span", { class: "muted" }, other.owners.join(", "));
    const mark = el("span", { class: tone, title: label }, icon(statusOf(other)));
    return [mark, name, other.edge ? badge(other.edge) : owners];
  }
  function show(page) {
    const rest = total - page.total;
    return [
      listed(page.rows, entry),
      !source.isServed && rest > 0 && muted(`${number(rest)} not in this page`),
    ];
  }
  if (!total) return null;
  Promise.resolve(fetchPage(offsetOf(side))).then(
    (first) => fill(holder, paged(side, first, fetchPage, show)),
    announce,
  );
  return [el("h4", {}, `${titles[BOTH.indexOf(side)]} ${number(total)}`), holder];
}

/** `columns` are those of this dataset that the followed column reaches. */
export function detailsOf(id, node, columns, source, { focus, close }) {
  const { isServed } = source;
  const isDataset = node.kind === "dataset";
  const sides = { Upstream: "upstream", Downstream: "downstream", Both: null };
  const narrowing = Object.entries(sides).map(([label, side]) =>
    button(label, () => focus(id, { side, column: columns.length === 1 ? columns[0] : null }))
  );
  const follow = isServed && ((name) => focus(id, { column: name }));
  const impactLink = (column) =>
    link(columns.length > 1 ? `Impact of ${column}` : "Impact", "impact", { node: id, column }, {
      class: "button",
    });
  const neighbours = BOTH.map((side) => neighboursPart(id, node, side, source, focus));
  const datasetParts = () => [
    verdictParts(node),
    part("Also named", listed(node.aliases ?? [], code)),
    part("Owners", listed(node.owners ?? [], code)),
    columnsPart(node.columns, columns, follow),
    !isServed && placeParts(node),
  ];
  return [
    el(
      "div",
      { class: "details-head" },
      badge(statusOf(node)),
      changeOf(node) && badge(node.change),
      button("×", close, { class: "close", "aria-label": "Close the details" }),
    ),
    el("h3", {}, node.name),
    muted([ORIGINS[node.origin], node.owner ?? node.namespace].filter(Boolean).join(" · ")),
    el(
      "div",
      { class: "actions" },
      el("div", { class: "joined", role: "group", "aria-label": "Focus on" }, narrowing),
      isServed && isDataset && (columns.length ? columns : [null]).map(impactLink),
    ),
    isDataset ? [node.findings && datasetParts(), neighbours] : jobParts(node, isServed, neighbours),
  ];
}
