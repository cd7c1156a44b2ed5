// Light or dark: as Airflow is around the page, else as the system is until the user chooses.

import { host } from "./airflow.js";
import { button } from "./dom.js";

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
}

export function themeControl() {
  const outer = host?.document.documentElement;
  if (outer) {
    const follow = () => setTheme(outer.classList.contains("dark"));
    new MutationObserver(follow).observe(outer, { attributeFilter: ["class"] });
    follow();
    return null;
  }
  const toggle = button("Dark theme", () => choose(toggle.ariaPressed !== "true"), { class: "theme" });
  const system = matchMedia("(prefers-color-scheme: dark)");
  function choose(dark) {
    setTheme(dark);
    toggle.ariaPressed = String(dark);
  }
  system.addEventListener("change", () => choose(system.matches));
  choose(system.matches);
  return toggle;
}
