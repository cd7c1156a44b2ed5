// Every view has an address, `#view?name=value`. In Airflow's frame it is kept in the outer window's URL,
// so that Reload, Back, Forward and the address bar all work as they do on any page.

import { host } from "./airflow.js";
import { el, isPlainClick } from "./dom.js";

const outer = host ?? globalThis;
let shown = "";
let render = () => {};

function spell(view, params) {
  const given = Object.entries(params).filter(([, value]) =>
    value != null && value !== "" && value !== false
  );
  return `#${view}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

function parse(hash) {
  const [, view, query] = /^#?([^?]*)\??(.*)/s.exec(hash);
  return { view, params: Object.fromEntries(new URLSearchParams(query)) };
}

/** @returns {{ view: string, params: any }} */
export function address() {
  return parse(shown);
}

export function addressText() {
  return shown.slice(1);
}

function write(hash, replace) {
  const method = replace || hash === shown ? "replaceState" : "pushState";
  shown = hash;
  // Airflow copies the frame's own URL to the outer window's, so the two must agree.
  if (host) history.replaceState(null, "", location.pathname + hash);
  outer.history[method](outer.history.state, "", outer.location.href.split(/[?#]/)[0] + hash);
}

/** Opens a view. The one that is open is read again. */
export function go(view, params = {}, replace = false) {
  write(spell(view, params), replace);
  render();
}

/** Notes in the address what a part of the view has already done. With `replace`, Back passes over it. */
export function remember(changes, replace = false) {
  const { view, params } = address();
  write(spell(view, { ...params, ...changes }), replace);
}

export function link(label, view, params = {}, attributes = {}) {
  function click(event) {
    if (!isPlainClick(event)) return;
    event.preventDefault();
    go(view, params);
  }
  return el("a", { href: spell(view, params), click, ...attributes }, label);
}

/** Calls `show` now and whenever the address leads elsewhere. `first` is the view of an empty address. */
export function start(show, first) {
  const query = new URLSearchParams(outer.location.search || location.search);
  const linked = query.has("view") ? `#${query.get("view")}` : query.has("dag") && `#result?${query}`;
  const tidy = (hash) => spell(parse(hash).view || first, parse(hash).params);
  const home = location.hash;
  function follow(hash) {
    if (tidy(hash) === shown) return;
    write(tidy(hash), true);
    show();
  }
  const watched = new AbortController();
  const followOuter = () =>
    (!host || host.location.pathname.includes("/plugin/")) && follow(outer.location.hash || home);
  render = show;
  follow(outer.location.hash || linked || home);
  outer.addEventListener("popstate", followOuter, { signal: watched.signal });
  if (!host) return;
  // Airflow changes the frame's URL when its tab goes to another DAG.
  addEventListener("hashchange", () => follow(location.hash));
  addEventListener("pagehide", (event) => event.persisted || watched.abort());
}
