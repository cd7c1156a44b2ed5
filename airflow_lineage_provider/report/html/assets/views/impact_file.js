// The file that `impact --html` writes.

import { graphCard } from "../graph/card.js";
import { carried } from "../graph/carried.js";
import { button, el } from "../lib/dom.js";
import { impactView } from "./impact.js";

export async function impactFile(impact) {
  const graph = await graphCard(carried(impact.graph));
  const href = URL.createObjectURL(new Blob([impact.csv], { type: "text/csv" }));
  const tools = el("a", { class: "button", href, download: "impact.csv" }, "Download CSV");
  const open = (
    { id, name },
  ) => (id in impact.graph.nodes ? button(name, () => graph.focus(id), { class: "link" }) : name);
  return [impactView(impact, { tools, open }), impact.jobs.length > 0 && graph.element];
}
