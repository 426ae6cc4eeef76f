// Following one message or one number through its life.

import { fill, h, paged } from "./dom.js";
import { oneLine, whole } from "./format.js";
import { SPEAKERS, VERDICTS } from "./labels.js";
import { badge, gist, iconButton, longText, placeTag } from "./widgets.js";

const MOST_MATCHES = 8;

/** The indices of the messages that a followed message or number stands for. */
export const entriesOf = (followed) => followed.said ?? [followed.index];

export function lifeCard(app, followed) {
  const { model } = app;
  const entries = entriesOf(followed);
  const origin = model.entries[entries[0]];
  const turnOf = (step) => whole(model.steps[step].turn);
  const stays = model.life(followed).map(([start, stop, place]) => {
    const [from, to] = [turnOf(start), turnOf(stop - 1)];
    const recorded = model.steps.slice(start, stop).some(({ index }) => model.placeAt(followed, index) === place);
    return [start, placeTag(recorded ? place : "unknown"), from === to ? `Turn ${from}` : `Turns ${from}–${to}`];
  });
  const questions = model.recalls
    .filter((recall) => model.evidenceOf(recall.turn).some(({ entry }) => entries.includes(entry)))
    .map(({ turn, verdict }) => [
      model.turn(turn).step,
      badge(VERDICTS[verdict].status, VERDICTS[verdict].label),
      `Asked at turn ${whole(turn)}`,
    ]);
  const line = ([step, what, when]) => h("button.line", { onclick: () => app.goTo(step) }, what, h("span.size", when));
  return h(
    "section.box.life",
    { "aria-label": "Followed" },
    h(
      "h2",
      followed.said ? `The life of “${followed.text}”` : "The life of this message",
      iconButton("cross", "Stop following", () => app.set({ followed: null })),
    ),
    h(
      ".quote",
      h("h3", `${SPEAKERS[origin.kind]}, turn ${whole(origin.turn)}`),
      longText(origin.text || gist(origin), { limit: 200, marks: followed.said && [followed.text] }),
    ),
    paged(
      [...stays, ...questions].sort((a, b) => a[0] - b[0]),
      line,
      { first: 12 },
    ),
  );
}

/** A box that finds a number or a message by its text, so that the map can be used without a pointer. */
export function finder(app) {
  const matches = h(".matches");
  const input = h("input", {
    type: "search",
    placeholder: "Follow a number or message",
    "aria-label": "Follow a number or message",
  });
  const element = h(".finder", input, matches);

  function list() {
    const { model } = app;
    const wanted = input.value.trim().toLowerCase();
    const having = (items) => items.filter(({ text }) => text && text.toLowerCase().includes(wanted));
    const asked = new Set(model.recalls.flatMap(({ turn }) => model.evidenceOf(turn)).map(({ entry }) => entry));
    const wasAsked = (item) => Number(entriesOf(item).some((entry) => asked.has(entry)));
    const numbers = having(model.numbers).sort((a, b) => wasAsked(b) - wasAsked(a));
    const found = [
      ...numbers.slice(0, MOST_MATCHES),
      ...having(model.messages.filter(({ kind }) => (wanted ? kind !== "notice" : kind === "person"))),
    ].slice(0, MOST_MATCHES + 4);
    fill(matches, found.length ? found.map(option) : h("p.empty", "No message holds that text."));
  }

  function option(item) {
    const origin = app.model.entries[entriesOf(item)[0]];
    const onclick = (event) => {
      app.set({ followed: item });
      event.currentTarget.blur();
      input.blur();
    };
    return h(
      "button.line",
      // Safari would otherwise move the focus away, and close the list, before the click lands.
      { onclick, onmousedown: (event) => event.preventDefault() },
      h("span.rank", String(origin.turn)),
      item.said && h("strong", oneLine(item.text, 24)),
      h("span.gist", { dir: "auto" }, gist(origin)),
    );
  }

  input.onfocus = input.oninput = list;
  input.onkeydown = (event) => {
    // Streamlit cannot see into the component, and would take letters typed here for its shortcuts.
    event.stopPropagation();
    if (event.key === "Enter") matches.querySelector("button")?.click();
  };
  return element;
}
