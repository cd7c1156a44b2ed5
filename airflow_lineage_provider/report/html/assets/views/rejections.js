// The process events that the receiver refused.

import { el, muted } from "../lib/dom.js";
import { finding } from "../lib/faults.js";
import { card, emptyState } from "../lib/parts.js";
import { ask } from "../lib/requests.js";
import { offsetOf, paged, table } from "../lib/table.js";
import { time } from "../lib/text.js";

const COLUMNS = {
  Event: (row) => [row.position, row.dag_id && muted(row.dag_id)],
  Reason: (row) => [
    finding({ severity: "error", code: row.code, message: row.reason }),
    el(
      "details",
      {},
      el("summary", {}, row.cut ? "The start of the payload" : "Payload"),
      el("pre", { tabindex: 0 }, row.payload),
    ),
  ],
  When: (row) => time(row.at),
};

export async function rejectionsTab() {
  const fetchPage = (offset) => ask("rejections", { offset });
  const first = await fetchPage(offsetOf("rejections"));
  if (!first.total) {
    const advice = "A process event that LineageEventReceiverOperator refuses shows here, with the reason.";
    return emptyState("No event has been rejected", advice);
  }
  return card(
    "Rejected process events",
    null,
    paged("rejections", first, fetchPage, (page) => table("rejections", COLUMNS, page.rows)),
  );
}
