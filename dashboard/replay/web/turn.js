// One turn of the chat: its messages, model calls and events, in the order in which they happened.

import { disclosure, h } from "./dom.js";
import { eventRow, row } from "./events.js";
import { duration, money, tokens, whole } from "./format.js";
import { icon } from "./icons.js";
import { SPEAKERS } from "./labels.js";
import { gist, longText, note, signature, turnBadges } from "./widgets.js";

const ANNOUNCED_BY_NOTICE = ["Heartbeat", "Pressure", "Trigger"];

/** Text beside a tool call may be part of the answer, or a thought that the person never saw. */
const isSpoken = ({ kind, text }, turn) =>
  kind === "reply" || (kind === "tool_call" && text && turn?.answer?.includes(text));

export function turnSection(app, number) {
  const { model } = app;
  const turn = model.turn(number);
  const name = number ? `Turn ${whole(number)}` : "Before turn 1";
  const heading = h("h2", h("button.link", { onclick: () => app.goToTurn(number) }, name));
  const section = h("section.turn", h(".turn-head", heading, h(".rule"), turnBadges(model, number)));
  for (const element of rowsOf(app, number)) section.append(element);
  // An agent may answer through a tool such as `send_message`, which leaves no reply among the messages.
  const replied = model.messagesOf(number).some((entry) => isSpoken(entry, turn));
  if (turn?.answer && !replied) section.append(bubble("reply", turn.answer, turn.step));
  if (turn?.gap && turn.gap.remedy !== model.turn(number - 1)?.gap?.remedy)
    section.append(note("unknown", turn.gap.remedy));
  if (turn && !turn.closed && !turn.answer) section.append(note("info", "This turn is still under way."));
  return section;
}

function* rowsOf(app, number) {
  const { model } = app;
  const steps = model.stepsOf(number);
  const calls = steps.map((step) => step.call).filter(Boolean);
  // The diff of a core edit says all that the write behind it would.
  const edited = new Set(model.eventsOf(number).flatMap((event) => (event.type === "CoreEdit" ? event.call : [])));
  const isEdit = ({ type, store, error, call }) => type === "Write" && store === "core" && !error && edited.has(call);
  const events = model.eventsOf(number).filter((event) => !isEdit(event));
  const results = new Set(events.filter((event) => event.hits).map((event) => event.result));
  const announced = new Set(
    events.filter(({ type }) => ANNOUNCED_BY_NOTICE.includes(type)).map((event) => model.stepOfEvent(event)),
  );
  const lastStep = steps.at(-1)?.index ?? 0;
  events.sort((a, b) => a.call - b.call);

  function* eventsUpTo(call) {
    while (events[0]?.call <= call) {
      const event = events.shift();
      yield atStep(eventRow(event, model), Math.min(model.stepOfEvent(event), lastStep));
    }
  }

  function* callsUpTo(step) {
    while (calls[0]?.step <= step) {
      yield* eventsUpTo(calls[0].index);
      const call = calls.shift();
      yield callRow(app, call);
      // A helper's output is no part of the chat, but is all that says what the call was for.
      for (const entry of call.purpose === "helper" ? call.output.map((index) => model.entries[index]) : []) {
        if (entry.aside) yield folded("result", gist(entry), entry.text || gist(entry, 2000), call.step);
      }
    }
  }

  const outputs = new Set(calls.flatMap((call) => call.output));
  for (const entry of model.messagesOf(number)) {
    const written = outputs.has(entry.index);
    yield* callsUpTo(written || entry.kind === "reply" ? entry.born : entry.born - 1);
    if (entry.kind === "reply" && !written && !calls.length) yield* eventsUpTo(Infinity);
    // A search's row shows its results, and the row of a heartbeat or warning stands for its notice.
    if (results.has(entry.index) || (entry.kind === "notice" && announced.has(entry.born))) continue;
    yield* entryRows(entry, model.turn(number));
  }
  yield* callsUpTo(Infinity);
  yield* eventsUpTo(Infinity);
}

function atStep(element, step) {
  element.dataset.step = step;
  return element;
}

function bubble(kind, text, step, entry) {
  const speaker = h(
    ".glyph",
    { role: "img", "aria-label": SPEAKERS[kind] },
    icon(kind === "person" ? "person" : "agent"),
  );
  const body = h(".content", h(".bubble", longText(text)), h(".where"));
  return h(`.row.message.${kind}`, { "data-step": step, "data-entry": entry }, speaker, body);
}

/** A row of one line, which opens to the full text. */
function folded(iconName, line, full, step) {
  const body = () => h(".card.code", longText(full, { limit: 2000 }));
  return atStep(row("quiet", iconName, disclosure(h("code", { dir: "ltr" }, line), body)), step);
}

function* entryRows(entry, turn) {
  const { kind, text, born } = entry;
  if (kind === "person") yield bubble(kind, text, born, entry.index);
  else if (isSpoken(entry, turn)) yield bubble("reply", text, born, entry.index);
  else if (kind === "tool_result") yield folded("result", gist(entry), text, born);
  else if (kind !== "tool_call") yield folded("info", `${SPEAKERS[kind]}: ${gist(entry)}`, text, born);
  else if (text) yield atStep(row("quiet", "agent", h(".thought", longText(text, { limit: 200 }))), born);
  for (const call of entry.tool_calls) yield folded("tool", signature(call).slice(0, 200), signature(call), born);
}

function callRow(app, call) {
  const figures = [
    call.purpose !== "agent" && call.purpose,
    call.tokens > 0 && `${tokens(call.tokens, call.reported)} tokens`,
    call.end_ns - call.start_ns >= 1e6 && duration(call.end_ns - call.start_ns),
    call.cost !== null && money(call.cost),
  ];
  const label = [h("strong", `Call ${whole(call.index + 1)}`), figures.filter(Boolean).join(" · ")];
  const button = h("button", { onclick: () => app.goTo(call.step) }, label);
  const content = h(".content", button, call.error && note("error", longText(call.error)));
  return atStep(h(".row.call", h(".glyph"), content), call.step);
}
