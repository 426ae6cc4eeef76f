// The memory map: messages down, model calls across, coloured by where each message was.

import { Axis, Surface } from "./canvas.js";
import { interactive } from "./chart.js";
import { h, onChange } from "./dom.js";
import { entriesOf, finder } from "./follow.js";
import { whole } from "./format.js";
import { PLACES, SPEAKERS } from "./labels.js";
import { drawMap } from "./map-drawing.js";
import { gist, placeTag, turnBadges } from "./widgets.js";

const WIDEST_COLUMN = 160;
const TALLEST_ROW = 40;

export function memoryMap(app) {
  const view = { x: new Axis(WIDEST_COLUMN), y: new Axis(TALLEST_ROW), rows: [], rowOf: new Map() };
  const { x, y } = view;
  const surface = new Surface(() => drawMap(surface, app, view));
  const rowOfStep = () =>
    Math.max(
      0,
      view.rows.findLastIndex((entry) => entry.born <= app.state.step),
    );

  function describe(left, top) {
    const { model } = app;
    const [step, entry] = [model.steps[x.indexAt(left)], view.rows[y.indexAt(top)]];
    if (!entry) return null;
    const place = step && model.placeAt(entry, step.index);
    const when = step && (step.call ? `at call ${whole(step.call.index + 1)}` : `at turn ${whole(step.turn)}`);
    return [
      h(".block-head", h("strong", `${SPEAKERS[entry.kind]}, turn ${whole(entry.turn)}`)),
      h("p", { dir: "auto" }, gist(entry, 200)),
      step &&
        h(
          ".block-head",
          place ? placeTag(place) : "Not yet said",
          h("span.detail", when),
          turnBadges(model, step.turn),
        ),
    ];
  }

  function pick(left, top) {
    // A mark is larger than its cell on a long conversation, and is what the click was aimed at.
    const mark = view.marks.findLast((point) => Math.hypot(point.x - left, point.y - top) < 9);
    if (mark) return app.goTo(mark.step);
    const entry = view.rows[y.indexAt(top)];
    app.goTo(x.indexAt(left) ?? app.state.step, { followed: entry && entry !== app.state.followed ? entry : null });
  }

  const chart = interactive(surface, [x, y], {
    label: "Memory map: where each message was at each model call. The search box and the Replay view give it as text.",
    describe,
    pick,
    focus: () => [app.state.step, app.state.followed ? view.rowOf.get(entriesOf(app.state.followed)[0]) : rowOfStep()],
  });
  const legend = h(
    ".legend",
    Object.keys(PLACES).map((place) => placeTag(place)),
  );
  const element = h(".chart.panel", h(".toolbar", legend, finder(app), chart.controls), chart.element);

  const index = onChange((model, followed) => {
    const cited = new Set(model.recalls.flatMap(({ turn }) => model.evidenceOf(turn)).map(({ entry }) => entry));
    const messages = new Set(model.messages.filter((entry) => entry.kind !== "notice" || entry === followed));
    view.rows = model.entries.filter((entry) => messages.has(entry) || cited.has(entry.index));
    view.rowOf = new Map(view.rows.map((entry, row) => [entry.index, row]));
    legend.lastChild.hidden = !model.steps.some((step) => step.blind);
  });
  const revealStep = onChange((step) => {
    x.reveal(step);
    y.reveal(rowOfStep());
  });
  const revealFollowed = onChange((followed) => followed && y.reveal(view.rowOf.get(entriesOf(followed)[0])));

  function update() {
    index(app.model, app.state.followed);
    revealStep(app.state.step);
    revealFollowed(app.state.followed);
    surface.draw();
  }
  return { element, update };
}
