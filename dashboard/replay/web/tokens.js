// Prompt tokens for each call, stacked by part, with the limits, the page-outs, the cached share and the cost.

import { Axis, Surface, drawTurnAxis, roundStep } from "./canvas.js";
import { interactive } from "./chart.js";
import { fill, h, onChange } from "./dom.js";
import { compact, money, percent, plural, sum, tokens, whole } from "./format.js";
import { costTotal, inputTotal } from "./header.js";
import { icon } from "./icons.js";
import { PARTS } from "./labels.js";
import { partsTable } from "./sidebar.js";
import { figure, placeTag } from "./widgets.js";

const [LEFT, RIGHT, TOP, BOTTOM] = [60, 20, 44, 30];
const WIDEST_BAR = 72;
const STRIP_HEIGHT = 80;
// A limit further above the bars than this would flatten them, so it is named instead of drawn.
const FURTHEST_LIMIT = 2.5;

export function tokenChart(app) {
  const x = new Axis(WIDEST_BAR);
  const surface = new Surface(() => drawChart(surface, app, x));
  const callAt = (left) => {
    const step = x.indexAt(left);
    return barsOf(app.model, x).find((bar) => bar.start <= step && step < bar.stop)?.call;
  };
  const chart = interactive(surface, [x], {
    label: "Prompt tokens for each model call, stacked by part. The side panel gives the current call's as a table.",
    describe: (left) => callAt(left) && describeCall(app.model, callAt(left)),
    pick: (left) => callAt(left) && app.goTo(callAt(left).step, { view: "replay", tab: "prompt" }),
    focus: () => [app.state.step],
  });
  const [totals, legend] = [h("dl.figures.tiles"), h(".legend")];
  const element = h(".chart.panel", totals, h(".toolbar", legend, chart.controls), chart.element);

  const summarise = onChange((model) => {
    const { calls } = model;
    fill(totals, totalTiles(calls));
    fill(
      legend,
      Object.keys(PARTS).map((part) => calls.some((call) => call.parts[part]) && placeTag(part, PARTS[part])),
      calls.some((call) => call.usage.cache_read) && placeTag("cached", "Cached"),
      calls.some((call) => call.tokens && !call.reported) && placeTag("estimated", "Estimated"),
      calls.some((call) => call.purpose !== "agent") && placeTag("aside", "Summary or helper call"),
      model.events.some(({ type }) => type === "PageOut") && h("span.place", icon("pageOut"), "Page-out"),
    );
  });
  const reveal = onChange((step) => x.reveal(step));

  function update() {
    summarise(app.model);
    reveal(app.state.step);
    surface.draw();
  }
  return { element, update };
}

const largest = (calls) => calls.reduce((most, call) => (call.tokens > (most?.tokens ?? 0) ? call : most), undefined);

function pagedOutBefore(model, call) {
  return sum(model.eventsBefore(call.index).map((event) => (event.type === "PageOut" ? event.entries.length : null)));
}

function totalTiles(calls) {
  const counted = calls.filter(({ usage }) => usage.cache_read !== undefined && usage.input);
  const cached = counted.length
    ? sum(counted.map(({ usage }) => usage.cache_read)) / sum(counted.map(({ usage }) => usage.input))
    : null;
  const peak = largest(calls);
  return [
    figure("Prompt tokens", inputTotal(calls)),
    figure("Output tokens", whole(sum(calls.map((call) => call.usage.output)))),
    figure("Largest prompt", tokens(peak?.tokens, peak?.reported)),
    figure("Cached share", percent(cached), "Of the calls whose provider reported cached tokens"),
    figure("Cost", costTotal(calls), "Of the calls whose model has a known price"),
  ];
}

function describeCall(model, call) {
  const gone = pagedOutBefore(model, call);
  const notes = [
    call.usage.cache_read > 0 && `${whole(call.usage.cache_read)} cached`,
    call.cost !== null && money(call.cost),
    gone && `after ${plural(gone, "message")} paged out`,
  ];
  const about = `Turn ${whole(call.turn)}${call.purpose === "agent" ? "" : `, a ${call.purpose} call`}`;
  return [
    h(".block-head", h("strong", `Call ${whole(call.index + 1)}`), h("span.detail", about)),
    partsTable(call),
    h("p.faint", notes.filter(Boolean).join(" · ")),
  ];
}

/** `[tokens, label, colour]`, lowest first. */
function limitsOf({ window, events }, call) {
  const budget = window?.unit === "tokens" ? window.size : events.find((event) => event.budget)?.budget;
  const limits = [
    [window?.warn_tokens, "Pressure warning", "warning"],
    [budget, "Budget", "error"],
    [call.context_limit !== budget && call.context_limit, "Context limit", "error"],
  ];
  return limits.filter(([size]) => size);
}

function drawChart(surface, { model, state }, x) {
  x.layOut(model.steps.length, LEFT, surface.width - LEFT - RIGHT);
  const peak = largest(model.calls);
  if (!peak)
    return surface.text("No token counts were recorded.", surface.width / 2, surface.height / 2, "muted", "center");
  const priced = model.calls.some((call) => call.cost);
  const base = surface.height - BOTTOM - (priced ? STRIP_HEIGHT : 0);
  const limits = limitsOf(model, peak);
  const drawn = limits.filter(([size]) => size <= peak.tokens * FURTHEST_LIMIT);
  const ceiling = 1.1 * Math.max(peak.tokens, ...drawn.map(([size]) => size));
  const y = (count) => Math.round(base - (count / ceiling) * (base - TOP));
  const right = x.start + x.length;

  for (let count = 0, step = Math.max(1, roundStep(ceiling / 8)); count <= ceiling; count += step) {
    surface.rect(LEFT, y(count), x.length, 1, count ? "line" : "line-strong");
    surface.text(compact(count), LEFT - 10, y(count), "muted", "right");
  }
  surface.text("Tokens", LEFT - 10, 14, "muted", "right");
  const beyond = limits.filter((limit) => !drawn.includes(limit)).map(([size, label]) => `${label} ${whole(size)}`);
  if (beyond.length) surface.text(`Above the chart: ${beyond.join(" · ")}`, right, 14, "muted", "right");

  const bars = barsOf(model, x);
  surface.clipped(LEFT, 0, x.length, surface.height, () => {
    surface.rect(x.at(state.step), TOP - 18, x.cell, surface.height - BOTTOM - TOP + 18, "accent", 0.1);
    for (const bar of bars) drawBar(surface, bar, y);
    if (priced) drawCosts(surface, model, bars);
    if (x.cell <= 4) surface.rect(x.middle(state.step) - 1, TOP, 1.5, surface.height - BOTTOM - TOP, "text");
  });
  surface.clipped(LEFT - 8, 0, x.length + 16, base, () => drawMarks(surface, model, x, bars));
  for (const [size, label, colour] of drawn) {
    const text = `${label} ${whole(size)}`;
    surface.line(
      [
        [LEFT, y(size) + 0.5],
        [right, y(size) + 0.5],
      ],
      colour,
      1.25,
      [5, 4],
    );
    surface.box(LEFT + 4, y(size) - 9, surface.measure(text, 600) + 12, 18, 4, "background");
    surface.text(text, LEFT + 10, y(size) + 0.5, colour, "left", 600);
  }
  if (priced) drawCostAxis(surface, model, x);
  surface.text("Turn", LEFT - 10, surface.height - 14, "muted", "right");
  drawTurnAxis(surface, model, x, surface.height - 14, surface.height - BOTTOM + 4);
}

/** The bars on screen. Where several calls share one, it is the largest of them, so that no peak is averaged away. */
function barsOf(model, x) {
  const stride = Math.ceil(4 / x.cell);
  const bars = [];
  for (let step = x.visible[0] - (x.visible[0] % stride); step < x.visible[1]; step += stride) {
    const calls = model.steps.slice(step, step + stride).flatMap((each) => each.call ?? []);
    const gap = Math.max(1, x.cell * 0.34);
    const [left, right] = [x.at(step) + gap / 2, x.at(step + stride) - gap / 2].map(Math.round);
    if (largest(calls))
      bars.push({
        call: largest(calls),
        calls,
        start: step,
        stop: step + stride,
        left,
        width: right - left,
        labelled: x.cell >= 40,
      });
  }
  return bars;
}

function drawBar(surface, { call, left, width, labelled }, y) {
  const strength = call.purpose === "agent" ? 1 : 0.45;
  let below = 0;
  for (const part of Object.keys(PARTS).filter((name) => call.parts[name])) {
    const [bottom, top] = [y(below), y((below += call.parts[part]))];
    const area = [left, top, width, bottom - top];
    surface.rect(...area, part, strength);
    if (width >= 8 && below < call.tokens) surface.rect(left, top, width, 1, "background");
  }
  if (!call.reported) surface.texture(left, y(call.tokens), width, y(0) - y(call.tokens), "unknown");
  const cached = call.usage.cache_read;
  if (cached) {
    surface.rect(left, y(cached), width, y(0) - y(cached), "background", 0.45);
    surface.rect(left, y(cached) - 1, width, 2, "text");
  }
  if (labelled)
    surface.text(tokens(call.tokens, call.reported), left + width / 2, y(call.tokens) - 9, "muted", "center");
}

/** Page-outs and findings, in a row above the bars. */
function drawMarks(surface, model, x, bars) {
  let free = 0;
  for (const { calls, left, width } of bars) {
    const middle = left + width / 2;
    if (middle < free || !calls.some((call) => pagedOutBefore(model, call))) continue;
    surface.icon(middle, TOP - 9, 12, "pageOut", "muted");
    free = middle + 13;
  }
  for (const severity of ["warning", "error"]) {
    const findings = model.openFindings.filter((finding) => finding.severity === severity);
    for (const { step } of findings) surface.status(x.middle(step), TOP + 10, 7, severity);
  }
}

const COST_HEIGHT = STRIP_HEIGHT - 40;
const dearest = (calls) => calls.reduce((most, call) => Math.max(most, call.cost ?? 0), 0);

function drawCosts(surface, model, bars) {
  const scale = COST_HEIGHT / dearest(model.calls);
  for (const { calls, left, width } of bars) {
    const height = Math.round(dearest(calls) * scale);
    surface.rect(left, surface.height - BOTTOM - height, width, height, "accent", 0.7);
  }
}

function drawCostAxis(surface, model, x) {
  const base = surface.height - BOTTOM;
  surface.rect(LEFT, base, x.length, 1, "line-strong");
  surface.text("Cost", LEFT - 10, base - COST_HEIGHT / 2, "muted", "right");
  surface.text(
    `Up to ${money(dearest(model.calls))} a call`,
    LEFT + x.length,
    base - COST_HEIGHT - 10,
    "muted",
    "right",
  );
}
