// One row of the chat for each kind of event in tracing/events.py.

import { diffText } from "./diff.js";
import { disclosure, h, paged } from "./dom.js";
import { known, oneLine, percent, plural, significant, whole } from "./format.js";
import { icon } from "./icons.js";
import { empty, gist, longText, note } from "./widgets.js";

const STORES = { archive: "the archive", recall: "past messages", core: "core memory", unknown: "memory" };
const LIBRARY_VERBS = {
  lookup: "Looked for a",
  reuse: "Reused a",
  generate: "Wrote a",
  check: "Checked a",
  store: "Stored a",
  discard: "Discarded a",
};

/** A row of the chat's timeline. `tone` is a colour's name. */
export function row(tone, iconName, ...content) {
  return h(`.row.event.${tone}`, h(".glyph", icon(iconName)), h(".content", content));
}

const headline = (title, ...details) => h(".headline", h("strong", title), details);
const detail = (text) => text && h("span.detail", { dir: "auto" }, oneLine(text, 200));
const failure = (error) => error && note("error", longText(error));

function turnRange(entries) {
  const turns = entries.map((entry) => entry.turn);
  const [first, last] = [Math.min, Math.max].map((pick) => turns.reduce((a, b) => pick(a, b), turns[0]));
  if (!last) return "from before turn 1";
  if (!first) return `up to turn ${last}`;
  return first === last ? `from turn ${first}` : `from turns ${first}–${last}`;
}

function hitRow(hit, rank, turn, model) {
  const marks = model.evidenceOf(turn).map(({ excerpt }) => excerpt);
  const foreign = hit.user && model.user && hit.user !== model.user;
  return h(
    ".hit",
    h("span.rank", String(rank + 1)),
    h("div", longText(hit.text, { limit: 200, marks }), foreign && note("error", `Belongs to ${hit.user}`)),
    known(hit.score) && h("span.score", { title: "Score" }, significant(hit.score)),
  );
}

function searchResults({ hits, error, turn }, model) {
  if (error) return failure(error);
  if (!hits) return empty("The results were not recorded.");
  if (!hits.length) return empty("No results.");
  return paged(hits.entries(), ([rank, hit]) => hitRow(hit, rank, turn, model), { first: 3 });
}

const ROWS = {
  PageOut({ entries }, model) {
    const gone = entries.map((index) => model.entries[index]);
    const summary = headline(`Paged out ${plural(gone.length, "message")}`, detail(turnRange(gone)));
    return row(
      "archive",
      "pageOut",
      disclosure(summary, () => paged(gone, (entry) => h("p", { dir: "auto" }, gist(entry)))),
    );
  },

  Search(event, model) {
    const query = known(event.query) ? longText(event.query, { limit: 200 }) : empty("The query was not recorded.");
    const card = h(".search", h(".query", query), searchResults(event, model));
    return row("recalled", "search", headline(`Searched ${STORES[event.store]}`, detail(event.tool)), card);
  },

  Write({ store, tool, text, error }) {
    const title = `${error ? "Failed to save" : "Saved"} to ${STORES[store]}`;
    const saved = text && longText(text, { limit: 200 });
    const tone = error ? "warning" : store === "core" ? "core" : "accent";
    return row(tone, "save", headline(title, detail(tool)), saved, failure(error));
  },

  CoreEdit({ block, before, after }) {
    return row("core", "edit", headline("Core memory changed", detail(block)), h(".card", diffText(before, after, 60)));
  },

  Summary({ entry, replaced, error }, model) {
    if (!known(entry)) return row("summary", "summary", headline("The summary failed"), failure(error));
    const title = headline("New summary", detail(`in place of ${plural(replaced.length, "message")}`));
    return row("summary", "summary", title, h(".card", longText(model.entries[entry].text, { limit: 240 })));
  },

  Heartbeat(event, model) {
    const chain = model.eventsOf(event.turn).filter(({ type }) => type === "Heartbeat");
    const title = chain.length > 1 ? `Heartbeat ${chain.indexOf(event) + 1} of ${chain.length}` : "Heartbeat";
    return row("heartbeat", "heartbeat", headline(title, detail(event.reason)));
  },

  Pressure({ tokens, budget }) {
    const fullness = tokens && budget && `${whole(tokens)} of ${whole(budget)} tokens, ${percent(tokens / budget)}`;
    return row("warning", "pressure", headline("Memory pressure warning", detail(fullness || null)));
  },

  Trigger({ kind }) {
    return row("accent", "trigger", headline("Started by an event", detail(kind.replaceAll("_", " "))));
  },

  LibraryStep(step) {
    const outcome = known(step.passed) && (step.passed ? ": passed" : ": failed");
    const found = step.names.join(", ") || (step.action === "lookup" && "nothing fits");
    const labelled = (label, text) =>
      text && h("p", { dir: "auto" }, h("span.faint", `${label}: `), oneLine(text, 300));
    return row(
      step.passed === false ? "warning" : "accent",
      "library",
      headline(`${LIBRARY_VERBS[step.action]} ${step.library}${outcome || ""}`, detail(found)),
      labelled("Task", step.action === "lookup" && step.task),
      labelled("Description", step.description),
      labelled("Reason", step.reason),
      labelled(step.library === "skill" ? "Tests expect" : "Expected answer", step.expected.join(", ")),
      labelled("Changed tools", step.changed_tools.join(", ")),
      labelled("Saved", known(step.calls_saved) && plural(step.calls_saved, "model call")),
      step.body &&
        disclosure(step.library === "skill" ? "Source" : "Steps", () => h(".card.code", longText(step.body, { limit: 4000 }))),
    );
  },
};

export const eventRow = (event, model) => ROWS[event.type](event, model);
