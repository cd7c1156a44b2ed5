// Starts the page in Airflow.

import { link } from "./lib/address.js";
import { button, el } from "./lib/dom.js";
import { copyButton } from "./lib/parts.js";
import { sharedLink } from "./lib/requests.js";
import { runPage } from "./lib/shell.js";
import { catalogTab } from "./views/catalog.js";
import { checksTab } from "./views/checks.js";
import { coverageTab } from "./views/coverage.js";
import { assetView, exploreTab } from "./views/explore.js";
import { findingsTab } from "./views/findings.js";
import { impactTab } from "./views/impact_tab.js";
import { loadsTab } from "./views/loads.js";
import { dagView, overviewTab } from "./views/overview.js";
import { rejectionsTab } from "./views/rejections.js";
import { resultView } from "./views/result.js";

// A view with a `label` is a tab. Any other is shown `under` one.
/** @type {Map<string, { label?: string, under?: string, show: Function }>} */
const VIEWS = new Map(Object.entries({
  overview: { label: "Overview", show: overviewTab },
  explore: { label: "Explore", show: exploreTab },
  coverage: { label: "Coverage", show: coverageTab },
  findings: { label: "Findings", show: findingsTab },
  checks: { label: "Pre-flight", show: checksTab },
  loads: { label: "Loads", show: loadsTab },
  catalog: { label: "Catalog", show: catalogTab },
  rejected: { label: "Rejected events", show: rejectionsTab },
  dag: { under: "explore", show: dagView },
  asset: { under: "explore", show: assetView },
  impact: { under: "explore", show: impactTab },
  result: { under: "checks", show: resultView },
}));

const tabs = [...VIEWS].filter(([, { label }]) => label).map(([name, { label }]) => link(label, name));
let opened = 0;

function content(name, params) {
  const view = VIEWS.get(name);
  const mine = ++opened;
  function setTab(current) {
    if (mine === opened) {
      for (const tab of tabs) {
        tab.ariaCurrent = tab.hash === `#${current}` ? "page" : null;
      }
    }
  }
  setTab(view?.under ?? name);
  if (!view) throw new Error("There is no view at this address. Choose a tab above.");
  return view.show(params, setTab);
}

const refresh = runPage({
  first: "overview",
  beside: el("nav", { class: "tabs", "aria-label": "Sections" }, tabs),
  tools: [button("Refresh", () => refresh()), copyButton("Copy link", sharedLink)],
  content,
});
addEventListener("storage", (event) => event.key === "timezone" && refresh());
