// Builds elements. Every string becomes a text node, and the page's policy forbids any other way in.

// These would hide or reorder the text around them.
const INVISIBLE = /(?![\t\n\r])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;
const LONG_WORD = /\S{16}/;
const LONG_PART = /\S{22}/;

export function visible(text) {
  return String(text).replace(INVISIBLE, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** A long name may wrap after a dot or a slash, and a long part of it after an underscore. */
function wrappable(text) {
  if (text.length > 2000 || !LONG_WORD.test(text)) return [text];
  return text
    .split(/(?<=[./:,=]|\w\()(?=[^\s./:])/)
    .flatMap((part) => (LONG_PART.test(part) ? part.split(/(?<=_)/) : part))
    .flatMap((part, i) => (i ? [document.createElement("wbr"), part] : part));
}

/** Replaces an element's children. Lists are flattened, and what is false, null or empty is passed over. */
export function fill(element, ...children) {
  const wraps = element instanceof HTMLElement && !element.matches("option, pre, time");
  const text = (child) => (wraps ? wrappable(visible(child)) : visible(child));
  const present = children.flat(Infinity).filter((child) => child || child === 0);
  element.replaceChildren(...present.flatMap((child) => (child instanceof Node ? child : text(child))));
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function el(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(label, click, attributes = {}) {
  return el("button", { type: "button", click, ...attributes }, label);
}

export function muted(...children) {
  return el("div", { class: "muted" }, children);
}

export function code(...children) {
  return el("code", {}, children);
}

/** Whether the browser would follow this click in place, and not in a new tab or window. */
export function isPlainClick(event) {
  return event.button === 0 && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey);
}
