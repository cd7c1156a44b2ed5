// Writes numbers, times and messages for people.

import { timeZone } from "./airflow.js";
import { code, el } from "./dom.js";

export function number(value) {
  return value.toLocaleString("en");
}

export function plural(value, noun, nouns = `${noun}s`) {
  return `${number(value)} ${value === 1 ? noun : nouns}`;
}

export function sum(values) {
  return values.reduce((total, value) => total + (value ?? 0), 0);
}

/** One of the provider's messages, which are written for a terminal. */
export function sentence(text) {
  const parts = text.replace(/^[a-z]+(?= )/, (word) => word[0].toUpperCase() + word.slice(1));
  return parts.split(/`(airflow-lineage[^`]*|[a-z_]+)`/).map((each, i) => (i % 2 ? code(each) : each));
}

export function timeText(iso) {
  return new Date(iso).toLocaleString(undefined, {
    year: "numeric",
    month: "short",
    day: "numeric",
    hour: "2-digit",
    minute: "2-digit",
    hourCycle: "h23",
    timeZone: timeZone(),
    timeZoneName: "short",
  });
}

export function time(iso) {
  return el("time", { datetime: iso, title: iso }, timeText(iso));
}

export function taskName({ dag, task }) {
  return `${dag} › ${task}`;
}
