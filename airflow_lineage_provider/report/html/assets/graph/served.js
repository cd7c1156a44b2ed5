// The source of the catalog's graph, which Airflow draws on request. `carried.js` says what a source is.

import { ask, nodePath } from "../lib/requests.js";
import { number, plural } from "../lib/text.js";

/** `overview()` gives the drawing that has no centre. */
export function served(overview) {
  return {
    isServed: true,
    draw: (centre, column) => (centre ? ask(`graph/${nodePath(centre)}`, { column }) : overview()),
    neighbours: (id, side, offset) => ask(`neighbours/${nodePath(id)}`, { side, offset }),
  };
}

/** The jobs of one DAG, or of all. */
export async function wholeGraph(dag) {
  const found = await ask("graph", { dag });
  const { drawn, total } = found.jobs;
  const part = `${number(drawn)} of ${plural(total, "job")}. Search for any other.`;
  return { ...found, caption: drawn < total ? part : plural(total, "job") };
}
