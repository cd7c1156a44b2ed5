// The window on a canvas: how large the canvas is, and which part of it shows.

import { button, el, fill } from "../lib/dom.js";
import { panByDragging } from "./canvas.js";

// A drawing opens whole if that takes no less than `whole`. A wider one opens at `legible`, and scrolls.
const ZOOM = { least: 0.1, whole: 0.55, legible: 0.8, most: 2, step: 1.25 };

export function zoomable() {
  const element = el("div", { class: "viewport" });
  let canvas, centre, anchor, scale, isChosen;

  function fits() {
    return [(element.clientWidth - 2) / canvas.width, (element.clientHeight - 2) / canvas.height];
  }
  function opening() {
    const [across, down] = fits();
    return across < ZOOM.whole ? ZOOM.legible : Math.min(1, across, Math.max(down, ZOOM.legible));
  }
  function resize(wanted) {
    scale = Math.min(ZOOM.most, Math.max(ZOOM.least, wanted));
    canvas.element.setAttribute("width", canvas.width * scale);
    canvas.element.setAttribute("height", canvas.height * scale);
    const shape = canvas.shapeOf(anchor) ?? canvas.shapeOf(centre) ?? canvas.element.querySelector(".node");
    const [node, frame] = [shape, element].map((each) => each.getBoundingClientRect());
    element.scrollBy(
      node.x - frame.x + (node.width - frame.width) / 2,
      node.y - frame.y + (node.height - frame.height) / 2,
    );
  }
  function choose(wanted) {
    isChosen = true;
    resize(wanted);
  }
  function show(next, middle) {
    [canvas, centre, anchor, isChosen] = [next, middle, null, false];
    fill(element, canvas.element);
    resize(opening());
  }

  const controls = el(
    "div",
    { class: "joined", role: "group", "aria-label": "Zoom" },
    button("−", () => choose(scale / ZOOM.step), { "aria-label": "Zoom out" }),
    button("Fit", () => choose(Math.min(1, ...fits()))),
    button("+", () => choose(scale * ZOOM.step), { "aria-label": "Zoom in" }),
  );
  panByDragging(element);
  // Its size is known only once it is in the document, and it changes as the details open and close.
  new ResizeObserver(() => canvas && resize(isChosen ? scale : opening())).observe(element, {
    box: "border-box",
  });
  return { element, controls, show, keepInSight: (id) => (anchor = id ?? anchor) };
}
