// The chat. Only the turns near the reader are in the page; more are added as they scroll into reach.

import { fill, h, onChange } from "./dom.js";
import { turnSection } from "./turn.js";
import { placeTag } from "./widgets.js";

const REACH = 3;
const MOST_TURNS = 40;
const EDGE_PIXELS = 150;

export function chat(app) {
  const element = h(".chat.panel", { role: "region", "aria-label": "Chat", tabindex: "0", onscroll: extend });
  const sections = new Map();
  let [first, last] = [0, -1];

  const firstTurn = () => (app.model.stepsOf(0).length || app.model.messagesOf(0).length ? 0 : 1);

  /** Changes when the turn has to be drawn again, so that other turns keep what the reader opened in them. */
  function contentKey(number) {
    const { model } = app;
    const lists = [model.stepsOf, model.messagesOf, model.eventsOf].map((of) => of(number).length);
    return JSON.stringify([lists, model.turn(number), model.findingsOf(number), model.recallsOf(number)]);
  }

  /** Shows these turns, and keeps still whatever was on screen. */
  function show(from, to) {
    [first, last] = [Math.max(from, firstTurn()), Math.min(to, app.model.turns.length)];
    const stale = new Set();
    for (const [number, { section, key }] of sections) {
      if (number >= first && number <= last && key === contentKey(number)) continue;
      stale.add(section);
      sections.delete(number);
    }
    const anchor = [...element.children].find((section) => !stale.has(section));
    const anchorTop = anchor && anchor.offsetTop - element.scrollTop;
    stale.forEach((section) => section.remove());
    for (let number = last, below = null; number >= first; below = sections.get(number--).section) {
      if (sections.has(number)) continue;
      sections.set(number, { section: element.insertBefore(turnSection(app, number), below), key: contentKey(number) });
    }
    markPosition();
    if (anchor) element.scrollTop = anchor.offsetTop - anchorTop;
  }

  function extend() {
    const below = element.scrollHeight - element.scrollTop - element.clientHeight;
    if (element.scrollTop < EDGE_PIXELS && first > firstTurn()) {
      show(first - REACH, Math.min(last, first + MOST_TURNS));
    } else if (below < EDGE_PIXELS && last < app.model.turns.length) {
      show(Math.max(first, last - MOST_TURNS), last + REACH);
    } else return;
    // Short turns may not have filled the panel yet.
    if (element.clientHeight && last - first < MOST_TURNS) extend();
  }

  /** Dims what has not happened yet, and says of each message where it is now. */
  function markPosition() {
    const { model, step } = app;
    const evidence = new Set(model.evidenceOf(step.turn).map(({ entry }) => entry));
    for (const [number, { section }] of sections) {
      section.classList.toggle("current", number === step.turn);
      for (const row of section.querySelectorAll("[data-step]")) {
        row.classList.toggle("future", row.dataset.step > step.index);
        if (row.matches(".call")) row.ariaCurrent = Number(row.dataset.step) === step.index ? "step" : null;
        const entry = model.entries[row.dataset.entry];
        if (!entry) continue;
        const place = model.placeAt(entry, step.index) ?? "";
        row.classList.toggle("evidence", evidence.has(entry.index));
        if (row.dataset.place === place) continue;
        row.dataset.place = place;
        fill(row.querySelector(".where"), !["window", "unknown"].includes(place) && place && placeTag(place));
      }
    }
  }

  function showPosition() {
    const { turn } = app.step;
    const [from, to] = sections.has(turn) ? [first, last] : [turn, turn];
    const [before, after] = [turn - from, to - turn].map((held) => Math.min(Math.max(held, REACH), MOST_TURNS / 2));
    show(turn - before, turn + after);

    const { section } = sections.get(turn);
    const view = element.clientHeight;
    // A turn that fits is shown whole; in a longer one, the call is.
    const target = section.offsetHeight < view - 40 ? section : (section.querySelector("[aria-current]") ?? section);
    const top = target.offsetTop - element.scrollTop;
    if (top >= 0 && top + target.offsetHeight <= view) return;
    element.scrollTop =
      target.offsetTop - Math.max(0, (view - target.offsetHeight) * (target === section ? 0.75 : 0.5));
  }

  const refresh = onChange(() => sections.size && show(first, last));
  const move = onChange(showPosition);
  // A hidden panel forgets its scroll position, and a resized one may have lost sight of it.
  new ResizeObserver(() => element.clientHeight && showPosition()).observe(element);

  function update() {
    refresh(app.revision);
    move(app.step.call?.key ?? app.step.turn);
    extend();
  }
  return { element, update };
}
