// The agent's memory at one call: what is in the prompt, tier by tier, and what has left it.

import { diffText } from "./diff.js";
import { h, paged } from "./dom.js";
import { percent, plural, tokens, whole } from "./format.js";
import { PLACES, SPEAKERS, VERDICTS } from "./labels.js";
import { promptPanel } from "./prompt.js";
import { empty, gist, longText, note, placeTag, swatch } from "./widgets.js";

export function tiersPanel(app) {
  const { model, step } = app;
  const call = step.context;
  if (!call && step.call.prompt.length) {
    const why = `No call has carried the agent's memory here. This is the ${step.call.purpose} call's own prompt.`;
    return [note("info", why), promptPanel(app, step.call)];
  }
  if (!call) return empty("The agent's prompt at this point was not recorded, so its memory is unknown.");
  const prompt = model.prompt(call);
  const inPrompt = new Set(prompt);
  const isNew = (entry) => entry.born >= call.step;
  const held = model.messages.filter((entry) => inPrompt.has(entry));
  const gone = model.messages.filter((entry) => !inPrompt.has(entry) && !isNew(entry));
  const size = (...parts) => `${tokens(parts.reduce((total, part) => total + call.parts[part], 0))} tokens`;
  const summaries = prompt.filter((entry) => entry.kind === "summary");
  const blocks = model.cores[call.core] ?? [];
  const saved = model.events.filter(
    (event) =>
      event.type === "Write" && event.store !== "core" && event.text && !event.error && event.call <= call.index,
  );
  const notes = [
    call !== step.call &&
      note("info", `A ${step.call.purpose} call has a prompt of its own. This is the agent's memory.`),
    call.gap && note("unknown", call.gap.remedy),
  ];
  const tiers = h(
    ".tiers",
    tier(
      "core",
      blocks.length ? size("core") : "none",
      blocks.map((block) => coreBlock(model, call, block)),
    ),
    tier(
      "summary",
      summaries.length ? size("summary") : "none",
      summaries.map((entry) => longText(entry.text, { limit: 400 })),
    ),
    tier(
      "window",
      `${plural(held.length, "message")} · ${size("window", "tool_results")}`,
      messageList(app, held, "window"),
    ),
    h(".boundary", step.blind ? "Not in the recorded prompt" : "The model cannot see below this line"),
    tier(
      "archive",
      gone.length || saved.length
        ? [plural(gone.length, "message"), saved.length > 0 && ` · ${whole(saved.length)} saved`]
        : "empty",
      [
        ...messageList(app, gone.reverse(), "archive"),
        saved.length > 0 && paged(saved.reverse(), savedRow, { first: 10 }),
      ].filter(Boolean),
    ),
  );
  return [notes, tiers];
}

function tier(name, size, content) {
  const heading = h("h3", swatch(name), PLACES[name], h("span.size", size));
  return h(
    `section.tier.${name}`,
    { "aria-label": PLACES[name] },
    heading,
    content.length > 0 && h(".tier-body", content),
  );
}

function coreBlock(model, call, { name, text, limit }) {
  const before = call.previous && (model.cores[call.previous.core]?.find((block) => block.name === name)?.text ?? "");
  const changed = before !== undefined && before !== text;
  const fullness = limit && h("span.lane", h("span", { style: { width: percent(Math.min(1, text.length / limit)) } }));
  return h(
    ".block",
    h(
      ".block-head",
      h("code", name),
      changed && h("span.badge.plain", "changed"),
      h("span.size", limit ? `${whole(text.length)} / ${whole(limit)}` : plural(text.length, "character")),
      fullness || null,
    ),
    changed ? diffText(before, text) : text ? longText(text, { limit: 240 }) : empty("Empty."),
  );
}

/** The newest messages, with the evidence for this turn's question among them however old it is. */
function messageList(app, entries, place) {
  if (!entries.length) return [];
  const { model, step } = app;
  const evidence = new Set(model.evidenceOf(step.turn).map(({ entry }) => model.entries[entry]));
  const status = VERDICTS[model.recallsOf(step.turn)[0]?.verdict]?.status ?? "warning";
  const render = (entry) => {
    const now = model.placeAt(entry, step.index);
    const elsewhere = now && ![place, "window", "unknown"].includes(now);
    const follow = () => app.set({ view: "map", followed: entry });
    return h(
      `button.line${evidence.has(entry) ? `.evidence.${status}` : ""}`,
      { onclick: follow, title: "Follow this message on the memory map" },
      h("span.rank", String(entry.turn)),
      h("span.speaker", SPEAKERS[entry.kind]),
      h("span.gist", { dir: "auto" }, gist(entry, evidence.has(entry) ? 200 : 100)),
      elsewhere && placeTag(now),
      evidence.has(entry) && h("strong", "Evidence"),
    );
  };
  const fromEnd = place === "window";
  const near = new Set(fromEnd ? entries.slice(-8) : []);
  const pinned = new Set(entries.filter((entry) => evidence.has(entry) && !near.has(entry)));
  const rest = entries.filter((entry) => !pinned.has(entry));
  return [...[...pinned].slice(0, 10).map(render), paged(rest, render, { first: fromEnd ? 20 : 12, fromEnd })];
}

function savedRow({ turn, text }) {
  return h(".line", h("span.rank", String(turn)), h("span.speaker", "Saved"), longText(text, { limit: 120 }));
}
