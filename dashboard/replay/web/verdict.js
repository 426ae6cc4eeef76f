// The cards that say what the diagnosis made of a turn.

import { fill, h } from "./dom.js";
import { known, money, percent, plural, whole } from "./format.js";
import { icon } from "./icons.js";
import { FACT_PLACES, VERDICTS } from "./labels.js";
import { badge, longText, note, placeTag } from "./widgets.js";

/** Errors first, then warnings, then a verdict that is no finding. */
export function verdictCards(app, number) {
  const { model } = app;
  const [recall] = model.recallsOf(number);
  const findings = model.findingsOf(number).toSorted((a, b) => a.severity.localeCompare(b.severity));
  const cards = findings.map((finding) =>
    findingCard(app, finding, finding.kind === recall?.verdict ? recall : undefined),
  );
  if (recall && VERDICTS[recall.verdict].title) cards.push(recallCard(app, recall));
  return cards;
}

function card(status, label, { confidence }, title, content, actions) {
  const certainty =
    status !== "unknown" && h("span.detail", `${percent(confidence < 1 ? Math.min(confidence, 0.99) : 1)} confidence`);
  const head = h(".verdict-head", h(".block-head", badge(status, label), certainty, actions), h("h2", title));
  return h(`article.verdict.${status}`, { "aria-label": title }, head, content);
}

function findingCard(app, finding, recall) {
  const problem = h("div", { role: "alert" });
  const body = h(".verdict-body", longText(finding.message), exchange(app, finding, recall), path(app, finding.path));
  const content = [problem, body, fixes(app, finding, recall)];
  const label = finding.severity === "error" ? "Error" : "Warning";
  const element = card(finding.severity, label, finding, finding.title, content, marking(app, finding, problem));
  element.classList.toggle("dismissed", finding.mark === "dismissed");
  return element;
}

function recallCard(app, recall) {
  const { status, label, title } = VERDICTS[recall.verdict];
  const remedy = status === "unknown" && app.model.turn(recall.turn).gap?.remedy;
  const cure = remedy && !recall.reason.includes(remedy) && note("info", remedy);
  return card(
    status,
    label,
    recall,
    title,
    h(".verdict-body", longText(recall.reason), cure, exchange(app, recall, recall)),
  );
}

const quote = (label, text, marks) => h(".quote", h("h3", label), longText(text, { limit: 160, marks }));

/** The question and the answer, where there is a verdict on them, and the evidence. */
function exchange(app, { turn: number, evidence }, recall) {
  const { model } = app;
  const turn = model.turn(number);
  const question = recall && model.entries[turn.question]?.text;
  const place = FACT_PLACES[recall?.place];
  return [
    question && quote("Asked", question),
    recall && turn.answer && quote("Answered", turn.answer),
    evidence.slice(0, 3).map((cited, rank) => evidenceQuote(app, cited, rank === 0 && place && placeTag(...place))),
  ];
}

function evidenceQuote(app, { turn, entry, excerpt, conversation }, place) {
  const { model, host } = app;
  const numbers = model.numbers.filter(({ said }) => !conversation && said.includes(entry)).map(({ text }) => text);
  let source = h(
    "button.link",
    { onclick: () => app.goTo(model.entries[entry].born) },
    turn ? `turn ${turn}` : "history",
  );
  if (conversation) {
    const [service, id] = [conversation.service, conversation.id];
    source = h(
      host.link ? "a" : "span",
      { href: host.link?.("replay", { service, id, turn }), "data-nav": "" },
      `${id}, turn ${turn}`,
    );
  }
  const element = quote(["Evidence, ", source, place], excerpt, numbers);
  element.classList.add("evidence");
  return element;
}

function path(app, steps) {
  const stop = ({ turn, text }) =>
    h(
      "li",
      h("button.link", { onclick: () => app.goToTurn(turn) }, turn ? `Turn ${whole(turn)}` : "Earlier"),
      h("span", { dir: "auto" }, text),
    );
  return steps.length > 0 && h("ol.path", { "aria-label": "The fact's path" }, steps.map(stop));
}

function price({ extra_tokens: tokens, extra_cost: cost }) {
  const signed = (value, text) => h("span", value >= 0 ? `+${text}` : text);
  const figures = [
    known(tokens) && signed(tokens, plural(tokens, "token")),
    known(cost) && signed(cost, `${money(cost)} a conversation`),
  ];
  return figures.some(Boolean) && h(".price", figures);
}

function fixes({ host }, finding, recall) {
  const lab = (page, label, parameters) =>
    h("a", { href: host.link(page, parameters), "data-nav": "" }, label, icon("arrow"));
  const labs = recall &&
    host.link && [lab("window-lab", "Window lab"), lab("search-lab", "Search lab", { turn: finding.turn })];
  if (!finding.fixes.length && !labs) return null;
  const fix = (each) => h(".fix", longText(each.text), price(each));
  return h(".fixes", h("h3", "Fix", labs), finding.fixes.map(fix));
}

function marking(app, finding, problem) {
  if (!app.host.mark) return finding.mark && h(".marking", h("span.badge.plain", finding.mark));
  const button = (mark, verb, done, iconName) => {
    const pressed = finding.mark === mark;
    const onclick = () =>
      app
        .mark(finding, pressed ? null : mark)
        .catch((error) => fill(problem, note("error", `Not saved: ${error.message}.`)));
    return h(
      "button",
      { onclick, "aria-pressed": String(pressed), "data-focus": mark + finding.key },
      icon(iconName),
      pressed ? done : verb,
    );
  };
  const buttons = [
    button("confirmed", "Confirm", "Confirmed", "check"),
    button("dismissed", "Dismiss", "Dismissed", "cross"),
  ];
  return h(".marking", buttons);
}
