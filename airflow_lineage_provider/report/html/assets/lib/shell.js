// The frame of the page: its header, and the place where the view of the address goes.

import { address, start } from "./address.js";
import { el, fill } from "./dom.js";
import { emptyState, region } from "./parts.js";
import { themeControl } from "./theme.js";

function failure(error) {
  const title = error.remedy ? "Sign in to see lineage" : "This cannot be shown";
  return el("div", { role: "alert" }, emptyState(title, error.message, error.remedy));
}

/** `content(view, params)` gives a view. Returns the function that shows the current one again. */
export function runPage({ first, beside, tools, content }) {
  const header = document.getElementById("top");
  const main = region();
  fill(header, header.firstElementChild, beside, el("div", { class: "tools" }, tools, themeControl()));
  fill(document.getElementById("main"), main.element);

  let last;
  function show() {
    const { view, params } = address();
    return main.load(async () => {
      try {
        const found = await content(view, params);
        if (view !== last) scrollTo(0, 0);
        last = view;
        return found;
      } catch (error) {
        scrollTo(0, 0);
        return failure(error);
      }
    });
  }
  start(show, first);
  return show;
}
