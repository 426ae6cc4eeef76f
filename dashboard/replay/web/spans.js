// The trace that a call belongs to, as a tree with a waterfall, and the attributes of the chosen span.

import { disclosure, fill, h, paged } from "./dom.js";
import { duration, parseJson, plural } from "./format.js";
import { empty, longText, note } from "./widgets.js";

const ROWS_AROUND = 40;
const DEEPEST_INDENT = 12;
// Scrubbing passes over many calls, and only the one where it rests is worth a request.
const SETTLE_MS = 80;

let latest;

/** An imported log is one trace for all its calls, so the last one is kept until the conversation changes. */
async function traceOf({ host, model }, id) {
  if (latest?.id !== id || latest.model !== model) latest = { id, model, spans: await host.trace(id) };
  return latest.spans;
}

export function spansPanel(app, call) {
  const element = h(".spans", empty("Loading the trace…"));
  setTimeout(async () => {
    if (!element.isConnected) return;
    try {
      const spans = await traceOf(app, call.trace_id);
      fill(element, spans.length ? spanTree(spans, call) : empty("This call's spans are no longer available."));
      element.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
    } catch (error) {
      fill(element, note("error", `The trace could not be loaded: ${error.message}. Is the server still running?`));
    }
  }, SETTLE_MS);
  return element;
}

/** `[span, depth]` in tree order. A span whose parent is missing, or is its own descendant, counts as a root. */
function inTreeOrder(spans) {
  const byStart = spans.toSorted((a, b) => a.start_ns - b.start_ns);
  const children = new Map(spans.map((span) => [span.span_id, []]));
  for (const span of byStart) children.get(span.parent_id)?.push(span);
  const depths = new Map();
  for (const root of [...byStart.filter((span) => !children.has(span.parent_id)), ...byStart]) {
    for (const pending = [[root, 0]]; pending.length;) {
      const [span, depth] = pending.pop();
      if (depths.has(span)) continue;
      depths.set(span, depth);
      for (const child of children.get(span.span_id).toReversed()) pending.push([child, depth + 1]);
    }
  }
  return [...depths];
}

function spanTree(spans, call) {
  const rows = inTreeOrder(spans);
  const start = spans.reduce((least, span) => Math.min(least, span.start_ns), Infinity);
  const length = spans.reduce((most, span) => Math.max(most, span.end_ns - start), 1);
  const own = Math.max(
    0,
    rows.findIndex(([span]) => span.span_id === call.span_id),
  );
  const details = h(".span-details", spanDetails(rows[own][0]));

  function spanRow([span, depth]) {
    const share = (ns) => `${(100 * ns) / length}%`;
    const onclick = () => {
      tree.querySelector("[aria-current]").ariaCurrent = null;
      button.ariaCurrent = "true";
      fill(details, spanDetails(span));
    };
    const button = h(
      `button.span.${span.error ? "error" : "accent"}`,
      { onclick, "aria-current": span === rows[own][0] && "true" },
      h("span.gist", { style: { "--depth": Math.min(depth, DEEPEST_INDENT) } }, span.name, span.error && " (failed)"),
      h(
        "span.lane",
        h("span", { style: { left: share(span.start_ns - start), width: share(span.end_ns - span.start_ns) } }),
      ),
      h("span.size", duration(span.end_ns - span.start_ns)),
    );
    return button;
  }

  const page = { first: ROWS_AROUND };
  const tree = h(
    ".tree",
    paged(rows.slice(0, own), spanRow, { ...page, fromEnd: true }),
    paged(rows.slice(own), spanRow, page),
  );
  return [tree, details];
}

function attributeTable(attributes) {
  const shown = (value) => {
    const parsed = typeof value === "string" && /^[[{]/.test(value) ? (parseJson(value) ?? value) : value;
    return typeof parsed === "string" ? parsed : JSON.stringify(parsed, null, 2);
  };
  const pair = ([name, value]) => h(".attribute", h("code", name), longText(shown(value), { limit: 300 }));
  return paged(Object.entries(attributes), pair, { first: 100 });
}

function spanDetails(span) {
  const { origin } = span;
  const identity = { trace: span.trace_id, span: span.span_id, service: origin.service, scope: origin.scope };
  return [
    h("h3.caption", span.name),
    span.error && note("error", longText(span.error)),
    span.dropped_attributes > 0 && note("warning", `The SDK dropped ${plural(span.dropped_attributes, "attribute")}.`),
    attributeTable(span.attributes),
    span.left_out > 0 && empty(`${span.left_out} more are not in the report. The Prompt tab has the whole prompt.`),
    paged(span.events, (event) => disclosure(`Event: ${event.name}`, () => attributeTable(event.attributes))),
    disclosure("Ids and origin", () => attributeTable({ ...identity, ...origin.resource })),
  ];
}
