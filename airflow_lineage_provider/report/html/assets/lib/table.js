// Tables, a page at a time. Each keeps its page in the address, under its own name.

import { address, remember } from "./address.js";
import { button, el, fill } from "./dom.js";
import { region } from "./parts.js";
import { number } from "./text.js";

/** `columns` maps each heading to a function from a row to the content of its cell. */
export function table(name, columns, rows) {
  const headings = Object.keys(columns).map((heading) => el("th", { scope: "col" }, heading));
  const body = rows.map((row) => el("tr", {}, Object.values(columns).map((cell) => el("td", {}, cell(row)))));
  const grid = el("table", { class: name }, el("thead", {}, el("tr", {}, headings)), el("tbody", {}, body));
  return el("div", { class: "scroll" }, grid);
}

export function offsetOf(name) {
  return Math.max(Number.parseInt(address().params[name]) || 0, 0);
}

export function pageOf(rows, offset, size) {
  return { rows: rows.slice(offset, offset + size), offset, size, total: rows.length };
}

/** Stays in place while its rows are replaced, so that the keyboard's focus does too. */
function pager(name, go) {
  const range = el("span", { "aria-live": "polite" });
  const targets = new Map();
  const buttons = ["Previous", "Next"].map((label) =>
    button(label, () => targets.get(label) !== null && go(targets.get(label)))
  );
  const element = el("nav", { class: "pager", "aria-label": `Pages of ${name}` }, range, buttons);

  function show({ offset, size, total }) {
    const last = Math.max(Math.ceil(total / size) - 1, 0) * size;
    targets.set("Previous", offset > 0 ? Math.min(Math.max(offset - size, 0), last) : null);
    targets.set("Next", offset + size < total ? offset + size : null);
    for (const each of buttons) each.ariaDisabled = String(targets.get(each.textContent) === null);
    const shown = offset < total ? `${number(offset + 1)}–${number(Math.min(offset + size, total))}` : "None";
    fill(range, `${shown} of ${number(total)}`);
    element.hidden = total <= size && !offset;
  }
  return { element, show };
}

/** Shows `first`, and gets any other page from `fetchPage(offset)`. A page has `offset`, `size` and `total`. */
export function paged(name, first, fetchPage, show) {
  const holder = region();
  const pages = pager(name, (offset) =>
    holder.load(async (isLatest) => {
      const page = await fetchPage(offset);
      if (!isLatest() || !holder.element.isConnected) return null;
      remember({ [name]: offset || null });
      return turn(page);
    }));
  function turn(page) {
    pages.show(page);
    return show(page);
  }
  return [fill(holder.element, turn(first)), pages.element];
}

/** A table of rows that are all at hand. */
export function pagedTable(name, columns, rows, size = 10) {
  const page = (offset) => pageOf(rows, offset, size);
  return paged(name, page(offsetOf(name)), page, (each) => table(name, columns, each.rows));
}
