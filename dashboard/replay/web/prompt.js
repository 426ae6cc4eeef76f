// A call's exact prompt, and how it differs from the one before.

import { diffText } from "./diff.js";
import { disclosure, h, paged } from "./dom.js";
import { known, plural, tokens, whole } from "./format.js";
import { copyButton, empty, longText, note } from "./widgets.js";

const TONES = { instructions: "instructions", summary: "summary", injected: "recalled", tool_result: "tool_results" };

function messageCard(entry, { change, body = longText(entry.text, { limit: 900 }) } = {}) {
  const kind = ["summary", "injected", "notice"].includes(entry.kind) && entry.kind;
  const about = [kind, entry.turn > 0 && `turn ${entry.turn}`, entry.tool_call_id].filter(Boolean).join(" · ");
  return h(
    `.sent.${TONES[entry.kind] ?? "window"}.${change?.toLowerCase() ?? ""}`,
    h(
      ".block-head",
      change && h("span.change", change),
      h("code", entry.role),
      h("span.detail", about),
      h("span.size", `${tokens(entry.tokens)} tokens`),
    ),
    body,
    entry.tool_calls.map((call) => h(".code", longText(`${call.name}(${call.arguments})`))),
  );
}

function asOpenAi({ role, text, tool_calls, tool_call_id }) {
  const calls = tool_calls.map(({ id, ...call }) => ({ id, type: "function", function: call }));
  return { role, content: text, tool_calls: calls.length ? calls : undefined, tool_call_id };
}

function toolList(tools) {
  const definition = (tool) => disclosure(h("code", tool.name), () => h(".code", longText(tool.schema)));
  return h(
    ".sent.tools",
    disclosure(plural(tools.length, "tool definition"), () => paged(tools, definition)),
  );
}

export function promptPanel({ model }, call) {
  const prompt = model.prompt(call);
  const tools = model.toolsets[call.tools] ?? [];
  const copy = copyButton("copy", "Copy the messages as JSON", () => JSON.stringify(prompt.map(asOpenAi), null, 2));
  return [
    call.gap && note("unknown", call.gap.remedy),
    prompt.length > 0 && h("h3.caption", `Sent: ${plural(prompt.length, "message")}`, copy),
    tools.length > 0 && toolList(tools),
    paged(prompt, messageCard),
    h("h3.caption", "Received"),
    call.error && note("error", longText(call.error)),
    call.output.length
      ? call.output.map((index) => messageCard(model.entries[index]))
      : empty("No output was recorded."),
  ];
}

export function changesPanel({ model }, call) {
  const { previous } = call;
  if (!call.prompt.length) return note("unknown", call.gap?.remedy ?? "This call's prompt was not recorded.");
  if (!previous) return empty(`This is the first recorded ${call.purpose} call, so its whole prompt is new.`);
  const [before, after] = [previous, call].map((each) => new Set(model.prompt(each)));
  const removed = [...before].filter((entry) => !after.has(entry));
  const added = [...after].filter((entry) => !before.has(entry));
  const kept = after.size - added.length;
  const edited = ["instructions", "summary"].flatMap((kind) => {
    const [old, now] = [removed, added].map((entries) => entries.findIndex((entry) => entry.kind === kind));
    if (old < 0 || now < 0) return [];
    const [[from], [to]] = [removed.splice(old, 1), added.splice(now, 1)];
    return messageCard(to, { change: "Edited", body: diffText(from.text, to.text) });
  });
  const growth = known(call.tokens) && known(previous.tokens) && call.tokens - previous.tokens;
  const size = growth !== false && `, ${growth < 0 ? "−" : "+"}${whole(Math.abs(growth))} tokens`;
  return [
    call.gap && note("unknown", call.gap.remedy),
    h("h3.caption", `Since call ${whole(previous.index + 1)}: ${plural(kept, "message")} unchanged${size || ""}`),
    call.tools !== previous.tools &&
      toolChanges(model.toolsets[previous.tools] ?? [], model.toolsets[call.tools] ?? []),
    edited,
    paged(removed, (entry) => messageCard(entry, { change: "Removed" })),
    paged(added, (entry) => messageCard(entry, { change: "Added" })),
  ];
}

function toolChanges(before, after) {
  const text = (tools) => tools.map((tool) => tool.schema).join("\n");
  const head = h(".block-head", h("span.change", "Edited"), h("code", "tool definitions"));
  return h(".sent.tools", head, h(".code", diffText(text(before), text(after))));
}
