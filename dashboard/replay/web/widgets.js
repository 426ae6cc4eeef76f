// Small pieces that several panels share.

import { fill, h } from "./dom.js";
import { oneLine, parseJson, whole } from "./format.js";
import { icon } from "./icons.js";
import { PLACES, VERDICTS } from "./labels.js";

/** A status is `error`, `warning`, `ok` or `unknown`, and has an icon of that name. */
export const badge = (status, label) => h(`span.badge.${status}`, icon(status), h("span", label));
export const swatch = (name) => h(`span.swatch.${name}`);
export const placeTag = (place, label = PLACES[place]) => h(`span.place.${place}`, swatch(place), label);
export const note = (status, ...content) => h(`.note.${status}`, icon(status), h("span", content));
export const empty = (text) => h("p.empty", text);
export const figure = (label, value, title) => h(".figure", { title }, h("dt", label), h("dd", value));

export function iconButton(name, label, onclick) {
  return h("button.square", { title: label, "aria-label": label, onclick }, icon(name));
}

export function copyButton(name, label, getText) {
  const button = iconButton(name, label, async () => {
    await navigator.clipboard.writeText(getText());
    fill(button, icon("check"));
    setTimeout(() => fill(button, icon(name)), 1200);
  });
  // Browsers offer the clipboard only to secure origins.
  return navigator.clipboard ? button : null;
}

/** A turn's findings, or else its verdict. */
export function turnBadges(model, turn) {
  const findings = model.findingsOf(turn).map((finding) => {
    const label = VERDICTS[finding.kind]?.label ?? finding.title;
    return finding.mark === "dismissed" ? h("span.badge.dismissed", label) : badge(finding.severity, label);
  });
  const verdicts = model.recallsOf(turn).map((recall) => VERDICTS[recall.verdict]);
  return [...findings, ...verdicts.filter(({ title }) => title).map(({ status, label }) => badge(status, label))];
}

function highlighted(text, marks) {
  const mark = marks.find((part) => part && text.includes(part));
  if (!mark) return text;
  const start = text.indexOf(mark);
  const others = marks.filter((part) => part !== mark);
  return [
    highlighted(text.slice(0, start), others),
    h("mark", mark),
    highlighted(text.slice(start + mark.length), others),
  ];
}

/** Users' text, with its end held back when it is long, and each of `marks` highlighted. */
export function longText(text, { limit = 600, marks = [] } = {}) {
  const element = h(".text", { dir: "auto" });
  const marked = (shown) => highlighted(shown, marks.toSorted((a, b) => b.length - a.length).slice(0, 20));
  const lines = text
    .slice(0, limit)
    .split("\n")
    .slice(0, Math.ceil(limit / 50));
  const opening = lines.join("\n");
  if (text.length - opening.length < 40) return fill(element, marked(text));
  const showAll = () => fill(element, marked(text)).classList.add("whole");
  const rest = h("button.link", { onclick: showAll }, `Show all ${whole(text.length)} characters`);
  return fill(element, marked(opening), "… ", rest);
}

/** A tool call as it would read in code, or with its arguments as they came when they are not a JSON object. */
export function signature({ name, arguments: text }) {
  const values = parseJson(text);
  if (values?.constructor !== Object) return `${name}(${text})`;
  return `${name}(${Object.entries(values)
    .map(([key, value]) => `${key}: ${JSON.stringify(value)}`)
    .join(", ")})`;
}

export const gist = (entry, length) => oneLine(entry.text || entry.tool_calls.map(signature).join(" "), length);
