// Starts a page that carries its view.

import { muted } from "./lib/dom.js";
import { runPage } from "./lib/shell.js";
import { badge } from "./lib/status.js";
import { time } from "./lib/text.js";
import { checkView } from "./views/check.js";
import { coverageFile } from "./views/coverage_file.js";
import { diffFile } from "./views/diff.js";
import { impactFile } from "./views/impact_file.js";
import { planView } from "./views/plan.js";

const VIEWS = {
  check: (view) => checkView(view),
  load: planView,
  coverage: coverageFile,
  impact: impactFile,
  diff: diffFile,
};

const { kind, at, view } = JSON.parse(document.getElementById("data").textContent);
const { verdict, source } = view;

runPage({
  first: kind,
  beside: [
    verdict && badge(!verdict.good ? "error" : verdict.is_partial ? "warning" : "valid", verdict.text),
    muted(source && [source, " · "], time(at)),
  ],
  tools: null,
  content: (_, params) => VIEWS[kind](view, params),
});
