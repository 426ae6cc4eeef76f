// The choice of view, and the controls that move through the conversation.

import { Surface } from "./canvas.js";
import { fill, h, onChange, tabs } from "./dom.js";
import { plural, whole } from "./format.js";
import { icon } from "./icons.js";
import { VERDICTS } from "./labels.js";
import { iconButton } from "./widgets.js";

export function transport(app) {
  const choices = [
    ["replay", icon("chat"), "Replay"],
    ["map", icon("map"), "Memory map"],
    ["tokens", icon("bars"), "Tokens"],
  ];
  const views = tabs("View", choices, (view) => app.set({ view }));
  const play = iconButton("play", "Play (space)", () => app.togglePlay());
  const buttons = h(
    ".steppers",
    iconButton("first", "First call (Home)", () => app.goTo(0)),
    iconButton("previous", "Previous call (←)", () => app.goTo(app.state.step - 1)),
    play,
    iconButton("next", "Next call (→)", () => app.goTo(app.state.step + 1)),
    iconButton("last", "Last call (End)", () => app.goTo(Infinity)),
  );
  const slider = h("input", { type: "range", "aria-label": "Position", oninput: () => app.goTo(slider.valueAsNumber) });
  const track = new Surface((surface) => drawTrack(surface, app));
  const position = h(".position", { role: "status" });
  const arrivals = h("button.primary", { onclick: () => goToArrivals(app) });
  const next = h(
    "button",
    { onclick: () => app.goToFinding(1) },
    "Next finding",
    h("kbd", { "aria-hidden": "true" }, "N"),
  );
  const element = h(
    ".transport",
    views.element,
    buttons,
    h(".scrubber", track.element, slider),
    position,
    arrivals,
    next,
  );

  const showPlaying = onChange((playing) => {
    fill(play, icon(playing ? "pause" : "play")).title = play.ariaLabel = `${playing ? "Pause" : "Play"} (space)`;
  });

  function update() {
    const { model, state, step } = app;
    views.select(state.view);
    showPlaying(state.playing);
    const turn = step.turn ? `Turn ${whole(step.turn)} of ${whole(model.turns.length)}` : "Before turn 1";
    const call = step.call ? `Call ${whole(step.call.index + 1)} of ${whole(model.calls.length)}` : "No call recorded";
    if (position.textContent !== turn + call) fill(position, h("strong", turn), h("span", call));
    Object.assign(slider, { max: model.steps.length - 1, value: state.step, ariaValueText: `${turn}, ${call}` });
    next.disabled = !model.openFindings.length;
    const unseen = model.steps.slice(app.unseenFrom);
    const turns = unseen.length && unseen.at(-1).turn - (model.steps[app.unseenFrom - 1]?.turn ?? 0);
    arrivals.hidden = !unseen.length;
    arrivals.textContent = turns ? plural(turns, "new turn") : plural(unseen.length, "new call");
    track.draw();
  }
  return { element, update };
}

function goToArrivals(app) {
  app.goTo(app.model.openFindings.find((finding) => finding.step >= app.unseenFrom)?.step ?? Infinity);
}

/** The scrubber's face: prompt size as a skyline, with a mark for every finding and verdict. */
function drawTrack(surface, { model, state }) {
  const { width, height } = surface;
  const inset = 7;
  const last = Math.max(1, model.steps.length - 1);
  const x = (step) => inset + (step / last) * (width - 2 * inset);
  const peak = model.calls.reduce((most, call) => Math.max(most, call.tokens ?? 0), 1);
  const stride = Math.ceil((4 * model.steps.length) / width);
  const barWidth = Math.max(2, Math.min(6, (width / model.steps.length) * 0.6));
  const base = height - 3;
  surface.rect(0, base, width, 1, "line-strong");
  for (let step = 0; step < model.steps.length; step += stride) {
    const size = Math.max(...model.steps.slice(step, step + stride).map(({ call }) => call?.tokens ?? 0));
    const tall = 2 + (size / peak) * 13;
    const colour = step <= state.step ? "accent" : "line-strong";
    surface.rect(
      Math.round(x(step) - barWidth / 2),
      base - tall,
      barWidth,
      tall,
      colour,
      step <= state.step ? 0.45 : 1,
    );
  }
  surface.rect(Math.round(x(state.step)) - 1, 14, 2, height - 14, "accent");
  surface.dot(x(state.step), base - 1, 4, "accent");
  const verdicts = model.recalls.map(({ turn, verdict }) => [model.turn(turn).step, VERDICTS[verdict].status]);
  const findings = model.openFindings.map((finding) => [finding.step, finding.severity]);
  const marks = [...verdicts.filter(([, status]) => status !== "error"), ...findings];
  const crowded = marks.length * 24 > width;
  for (const status of ["unknown", "ok", "warning", "error"]) {
    let free = 0;
    for (const [step] of marks.filter((mark) => mark[1] === status)) {
      if (x(step) < free) continue;
      const minor = crowded && (status === "ok" || status === "unknown");
      if (minor) surface.dot(x(step), 7, 1.5, status);
      else surface.status(x(step), 7, 6, status);
      free = x(step) + (minor ? 4 : 8);
    }
  }
}
