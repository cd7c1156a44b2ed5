// The panel that describes one node.

const MOST_LISTED = 200;

function part(title, ...children) {
  const body = el("div", {}, children);
  return body.hasChildNodes() && [el("h4", {}, title), body];
}

function listed(items, show) {
  const rest = items.length - MOST_LISTED;
  const shown = items.slice(0, MOST_LISTED).map((item) => el("li", {}, show(item)));
  return (
    items.length > 0 &&
    el("ul", {}, shown, rest > 0 && el("li", { class: "muted" }, `and ${number(rest)} more`))
  );
}

function sqlBlock(sql) {
  return sql && el("pre", { tabindex: 0 }, sql);
}

function datasetParts(dataset) {
  const { link, repaired } = dataset;
  const advice = ({ fix }) => fix && muted("Fix: ", sentence(fix));
  return [
    part("Links to", link?.status === "linked" && el("code", {}, link.asset_uid)),
    part(
      "Why it does not link",
      link &&
        link.status !== "linked" && [
          linkFault(
            link,
            link.near_misses.map((miss) => muted(miss)),
            advice(link),
          ),
          listed(link.candidates, (uid) => el("code", {}, uid)),
        ],
    ),
    part(
      "Findings",
      dataset.findings.map((each) => finding(each, advice(each))),
    ),
    part("Fix", dataset.builder_call && snippet(dataset.builder_call)),
    part("After repair", repaired && [el("div", {}, repaired.name), muted(repaired.namespace)]),
    part("Event and catalog", comparisons(link)),
    part(
      "Used in",
      listed(placesOf(dataset), ({ name, source }) => [name, source && muted(source)]),
    ),
    part("Events", [...new Set(dataset.lines)].join(", ")),
    part(
      "Columns",
      listed(dataset.columns, ({ name, type }) => [
        el("code", {}, name),
        " ",
        type && el("span", { class: "muted" }, type),
      ]),
    ),
  ];
}

function processParts(process) {
  const { was = {}, input_sql: inputs = [], column_edges: columns = [] } = process;
  return [
    part("Description", process.description, was.description && el("del", {}, was.description)),
    part("Run by", [process.dag, process.task].filter(Boolean).join(" › ")),
    part("Team", process.team),
    part("Owners", process.owners?.join(", ")),
    part(
      "SQL",
      sqlBlock(process.sql),
      inputs.map(({ input, sql }) => [muted(input.name), sqlBlock(sql)]),
    ),
    part("SQL before", sqlBlock(was.expression)),
    part(
      "Columns",
      listed(columns, ([from, source, to, target]) => [
        el("code", {}, `${source} → ${target}`),
        muted(`${from} → ${to}`),
      ]),
    ),
  ];
}

function neighbourPart(id, side, nodes, drawing, go) {
  const node = nodes[id];
  const [near, far] = side === "upstream" ? [1, 0] : [0, 1];
  const edges = drawing.edges.filter((edge) => edge[near] === id);
  const rest = node.degree[side] - edges.length;
  const titles = node.kind === "process" ? ["Writes", "Reads"] : ["Read by", "Written by"];
  return part(
    titles[near],
    listed(edges, (edge) => [
      button(nodes[edge[far]].name, () => go(edge[far]), { class: "link" }),
      " ",
      edge[2] && badge(edge[2]),
    ]),
    rest > 0 && muted(`${number(rest)} ${edges.length ? "more, " : ""}not drawn`),
  );
}

/** `actions` has `focus(id, sides)`, `go(id)` and `close()`. */
function detailsOf(id, nodes, drawing, actions) {
  const node = nodes[id];
  const focuses = { Upstream: ["upstream"], Downstream: ["downstream"], Both: BOTH };
  return [
    el(
      "div",
      { class: "details-head" },
      badge(statusOf(node)),
      node.kind === "dataset" && node.change && badge(node.change),
      button("×", actions.close, { class: "close", "aria-label": "Close the details" }),
    ),
    el("h3", {}, node.name),
    muted(node.owner ?? node.namespace),
    el(
      "div",
      { class: "focus", role: "group", "aria-label": "Focus on" },
      Object.entries(focuses).map(([label, sides]) => button(label, () => actions.focus(id, sides))),
    ),
    node.kind === "dataset" ? datasetParts(node) : processParts(node),
    BOTH.map((side) => neighbourPart(id, side, nodes, drawing, actions.go)),
  ];
}
