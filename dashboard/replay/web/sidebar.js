// The right-hand panel, the same in every view: the verdict on this turn, this call's figures, and all the findings.

import { fill, h, onChange, paged } from "./dom.js";
import { lifeCard } from "./follow.js";
import { duration, known, money, percent, tokens, whole } from "./format.js";
import { icon } from "./icons.js";
import { PARTS, VERDICTS } from "./labels.js";
import { verdictCards } from "./verdict.js";
import { empty, figure, gist, swatch } from "./widgets.js";

export function sidebar(app) {
  const [life, verdicts, call, index] = [h("div"), h("div"), h("div"), h("div")];
  const element = h("aside.sidebar", { "aria-label": "Diagnosis" }, life, verdicts, call, index);
  const showLife = onChange((followed) => {
    fill(life, followed && lifeCard(app, followed));
    element.scrollTop = 0;
  });
  const showVerdicts = onChange((turn) => {
    const focused = element.getRootNode().activeElement?.dataset.focus;
    fill(verdicts, verdictCards(app, turn));
    [...verdicts.querySelectorAll("[data-focus]")].find((button) => button.dataset.focus === focused)?.focus();
  });
  const showCall = onChange((shown) => fill(call, shown && callCard(shown)));
  const showIndex = onChange(() => fill(index, findingIndex(app)));
  const scrollBack = onChange(() => (element.scrollTop = 0));

  function update() {
    const { state, step } = app;
    showLife(state.view === "map" ? state.followed : null);
    showVerdicts(step.turn, app.revision);
    showCall(step.call ?? null);
    showIndex(app.revision);
    scrollBack(step.turn);
  }
  return { element, update };
}

export function partsTable(call) {
  const parts = Object.keys(PARTS).filter((part) => call.parts[part]);
  const line = (part) =>
    h(
      "tr",
      h("th", swatch(part), PARTS[part]),
      h("td", tokens(call.parts[part])),
      h("td.faint", percent(call.parts[part] / call.tokens)),
    );
  const total = h(
    "tr.total",
    h("th", call.reported ? "Prompt, as reported" : "Prompt, estimated"),
    h("td", tokens(call.tokens, call.reported)),
    h("td"),
  );
  const stack = h(
    ".stack",
    parts.map((part) => h(`span.${part}`, { style: { "flex-grow": call.parts[part] } })),
  );
  return [parts.length > 0 && stack, h("table.parts", parts.map(line), total)];
}

function callCard(call) {
  const { usage } = call;
  const elapsed = call.end_ns - call.start_ns;
  return h(
    "section.box",
    h("h2", `Call ${whole(call.index + 1)}`, h("span.size", call.model)),
    partsTable(call),
    h(
      "dl.figures",
      figure("Output", whole(usage.output)),
      figure("Cached", percent(known(usage.cache_read) && usage.input ? usage.cache_read / usage.input : null)),
      elapsed > 0 && figure("Time", duration(elapsed)),
      figure("Cost", money(call.cost)),
    ),
  );
}

function findingIndex(app) {
  const { model } = app;
  if (!model.diagnosed) return null;
  const findings = model.findings.map(({ turn, step, kind, title, severity, mark }) => {
    const status = mark === "dismissed" ? "dismissed" : severity;
    return { turn, step, status, label: VERDICTS[kind]?.label ?? title, asked: kind in VERDICTS };
  });
  const verdicts = model.recalls
    .map(({ turn, verdict }) => ({ ...VERDICTS[verdict], turn, step: model.turn(turn).step, asked: true }))
    .filter(({ status }) => status !== "error");
  const line = ({ turn, step, status, label, asked }) => {
    const question = asked && model.entries[model.turn(turn).question];
    return h(
      `button.line.${status}`,
      { onclick: () => app.goTo(step) },
      icon(status === "dismissed" ? "cross" : status),
      h("span.gist", label, question && h("bdi.faint", ` ${gist(question, 60)}`)),
      h("span.size", `Turn ${whole(turn)}`),
    );
  };
  const rank = ({ status }) => ["error", "warning", "ok", "unknown", "dismissed"].indexOf(status);
  const lines = [...findings, ...verdicts].sort((a, b) => rank(a) - rank(b));
  return h(
    "section.box",
    h("h2", "Findings and verdicts"),
    lines.length ? paged(lines, line, { first: 20 }) : empty("No recall question was found."),
  );
}
