// Where a graph gets its drawings. A source has `draw(centre, column)` and `neighbours(id, side, offset)`.
// With no centre, `draw` gives the overview.

import { pageOf } from "../lib/table.js";

/** For a view that carries all its drawings. */
export function carried(view) {
  const { nodes, drawings, drawn_in: drawnIn, edges } = view;
  return {
    /** @returns {any} */
    draw(centre, _column) {
      const isKnown = Object.hasOwn(drawnIn, centre);
      const isWhole = Object.keys(drawings[0].places).length === Object.keys(nodes).length;
      const caption = isWhole ? "" : "A part of the graph. Choose a name in a list to see its lineage.";
      return { nodes, drawing: drawings[isKnown ? drawnIn[centre] : 0], centre: isKnown && centre, caption };
    },
    /** @returns {any} */
    neighbours(id, side, offset) {
      const [near, far] = side === "upstream" ? [1, 0] : [0, 1];
      const own = edges.filter((edge) => edge[near] === id);
      return pageOf(own.map((edge) => ({ ...nodes[edge[far]], id: edge[far], edge: edge[2] })), offset, 20);
    },
  };
}
