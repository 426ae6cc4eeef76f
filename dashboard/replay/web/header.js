// What this conversation is, its totals, and anything that limits how far the page can be trusted.

import { disclosure, fill, h, onChange, paged } from "./dom.js";
import { moment, money, plural, sum, tokens, whole } from "./format.js";
import { badge, copyButton, figure, note } from "./widgets.js";

export function header(app) {
  const element = h("header.header");
  const render = onChange(() => {
    const { model } = app;
    const address = () => {
      app.writeAddress();
      return location.href;
    };
    const title = h(
      ".title",
      h("h1", { dir: "auto", title: model.id }, model.id),
      app.host.link && copyButton("link", "Copy a link to this position", address),
      health(model),
      model.stand_in && h("span.badge.plain", "Offline stand-in, not a real model"),
    );
    fill(element, h(".heading", h(".identity", title, facts(model)), totals(model)), caveats(model));
  });
  return { element, update: () => render(app.revision) };
}

function facts(model) {
  const models = [...new Set(model.calls.map((call) => call.model).filter(Boolean))];
  const { window } = model;
  const size = window && `${whole(window.size)} ${window.unit}${window.stated ? "" : ", inferred"}`;
  const started = model.turns[0]?.start_ns;
  const pairs = [
    ["Service", model.service],
    ["User", model.user],
    ["Model", models.join(", ")],
    ["Window", size],
    ["Ranker", model.ranker],
    ["Started", started > 1e15 && moment(started)],
  ];
  return h(
    "dl.facts",
    pairs.map(([name, value]) => value && h("div", h("dt", name), h("dd", { title: value }, value))),
  );
}

function health(model) {
  if (!model.diagnosed) return badge("unknown", "Diagnosis pending");
  const count = (severity) => model.openFindings.filter((finding) => finding.severity === severity).length;
  const unjudged = model.recalls.filter((recall) => recall.verdict === "cannot_judge").length;
  const badges = [
    count("error") > 0 && badge("error", plural(count("error"), "error")),
    count("warning") > 0 && badge("warning", plural(count("warning"), "warning")),
    unjudged > 0 && badge("unknown", `${plural(unjudged, "turn")} not judged`),
    model.failures.length > 0 && badge("unknown", "Diagnosis incomplete"),
  ].filter(Boolean);
  return badges.length ? badges : badge("ok", model.findings.length ? "No open findings" : "No findings");
}

export function inputTotal(calls) {
  return tokens(
    sum(calls.map((call) => call.tokens)),
    calls.every((call) => call.reported),
  );
}

/** A total that leaves out unpriced calls is a lower bound, and says so. */
export function costTotal(calls) {
  const total = sum(calls.map((call) => call.cost));
  if (total === null) return "unknown";
  return (calls.some((call) => call.cost === null) ? "≥ " : "") + money(total);
}

function totals({ turns, calls }) {
  return h(
    "dl.figures",
    figure("Turns", whole(turns.length)),
    figure("Calls", whole(calls.length)),
    figure("Prompt tokens", inputTotal(calls)),
    calls.some((call) => call.cost !== null) && figure("Cost", costTotal(calls)),
  );
}

function caveats(model) {
  const listed = (sentences, summary) =>
    sentences.length > 0 &&
    note(
      "warning",
      disclosure(summary, () => paged(sentences, (text) => h("p", text))),
    );
  return [
    !model.diagnosed && note("unknown", model.diagnosis_problem ?? "This conversation has not been diagnosed yet."),
    listed(model.failures, `${plural(model.failures.length, "check")} failed, so findings may be missing`),
    listed(model.problems, `${plural(model.problems.length, "span")} could not be read`),
  ];
}
