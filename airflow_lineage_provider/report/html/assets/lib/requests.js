// Asks the API server that sent the page.

import { addressText } from "./address.js";
import { outsideLink } from "./airflow.js";
import { el } from "./dom.js";
import { note } from "./parts.js";

/** A link to the view that is open, which works for anyone who may see it. */
export function sharedLink() {
  return new URL(`open?${new URLSearchParams({ view: addressText() })}`, location.href).href;
}

function apiUrl(path, query = {}) {
  return `api/${path}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value != null))}`;
}

const behind = note(
  el("b", {}, "These figures are out of date. "),
  "Tasks have left Airflow or come back, and the catalog is locked or read-only, so it has not followed. ",
  "Press Refresh to try again. The API server's log has the cause.",
);

/** A tab's first answer says whether the catalog has Airflow's tasks. Until it has, every view says so. */
export async function ask(path, query = {}) {
  const answer = await (await request(path, query)).json();
  if (answer.is_behind) document.getElementById("main").prepend(behind);
  if (answer.is_behind === false) behind.remove();
  return answer;
}

/** An error has the response's `status`, and may have a `remedy` to show beside its message. */
export async function request(path, query) {
  const response = await fetch(apiUrl(path, query)).catch(() => {
    throw new Error("Airflow does not answer. Check your connection, then press Refresh.");
  });
  if (response.ok) return response;
  const { status } = response;
  if (status === 401 || status === 403) {
    const login = `../api/v2/auth/login?${new URLSearchParams({ next: sharedLink() })}`;
    const remedy = outsideLink("Sign in", login, { class: "button primary" });
    throw Object.assign(new Error("You are not signed in to Airflow."), { status, remedy });
  }
  const { detail } = await response.json().catch(() => ({}));
  const otherwise = status === 422
    ? "This address is not complete."
    : `Airflow answered with status ${status}.`;
  throw Object.assign(new Error(typeof detail === "string" ? detail : otherwise), { status });
}

/** The part of a route that names a node, such as `d/123` for the ID `d123`. */
export function nodePath(id) {
  return `${encodeURIComponent(id[0])}/${encodeURIComponent(id.slice(1))}`;
}
