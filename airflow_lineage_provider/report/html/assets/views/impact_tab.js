// The impact of a dataset of the catalog.

import { link } from "../lib/address.js";
import { outsideLink, taskLink } from "../lib/airflow.js";
import { el } from "../lib/dom.js";
import { apiUrl, ask } from "../lib/requests.js";
import { impactView } from "./impact.js";

export async function impactTab({ node = "d", column, direction = "downstream" }) {
  const path = `impact/${encodeURIComponent(node.slice(1) || "none")}`;
  const sides = Object.entries({ upstream: "Upstream", downstream: "Downstream" }).map(([side, label]) =>
    link(label, "impact", { node, column, direction: side }, {
      class: "button",
      "aria-current": side === direction && "true",
    })
  );
  const tools = [
    el("div", { class: "joined" }, sides),
    link("Graph", "explore", { node, at: node, column, side: direction }, { class: "button" }),
    outsideLink("Download CSV", apiUrl(`${path}/csv`, { column, direction }), {
      class: "button",
      download: "impact.csv",
    }),
  ];
  return impactView(await ask(path, { column, direction }), {
    tools,
    open: ({ id, name }) => link(name, "explore", { node: id, at: id }),
    about: (job) => job.task && [" · ", taskLink(job)],
  });
}
