// Paints the memory map, back to front: the lives of the messages, the position, the questions, the labels.

import { drawTurnAxis } from "./canvas.js";
import { entriesOf } from "./follow.js";
import { oneLine, plural } from "./format.js";
import { VERDICTS } from "./labels.js";
import { gist } from "./widgets.js";

const TOP = 34;
const MARGIN = 16;
const LINE_HEIGHT = 14;
const DISTINCT_ROW = 3.5;
const CALLOUT_WIDTH = 210;
const FEW_QUESTIONS = 3;
const SPEAKER_ICONS = { person: "person", reply: "agent", tool_call: "tool" };

export function drawMap(surface, app, view) {
  const { model, state } = app;
  const { x, y, rows } = view;
  const gutter = Math.round(Math.min(340, surface.width * 0.3));
  x.layOut(model.steps.length, gutter, surface.width - gutter - MARGIN);
  y.layOut(rows.length, TOP, surface.height - TOP - MARGIN);
  view.marks = [];
  if (!rows.length) {
    const text = "The messages were not recorded, so there is nothing to map.";
    return surface.text(text, surface.width / 2, surface.height / 2, "muted", "center");
  }
  const followed = state.followed ? entriesOf(state.followed).map((entry) => view.rowOf.get(entry)) : [];
  const concernsFollowed = ({ row, evidence }) =>
    [row, ...evidence.map(({ entry }) => view.rowOf.get(entry))].some((each) => followed.includes(each));
  const questions = questionsOf(model, view, app.step.turn).filter(
    (each) => !followed.length || concernsFollowed(each),
  );

  surface.text("Turn", gutter - 10, TOP - 18, "muted", "right");
  drawTurnAxis(surface, model, x, TOP - 18, TOP - 8);
  surface.clipped(gutter, TOP, x.length, y.length, () => {
    drawLives(surface, model, view);
    if (state.followed) drawFollowed(surface, model, view, state.followed, followed[0]);
    drawPosition(surface, view, state.step);
  });
  drawRowLabels(surface, view, questions, followed);
  surface.clipped(gutter - 4, TOP - 9, surface.width, y.length + 18, () => {
    for (const question of questions) drawLoss(surface, model, view, question);
    for (const question of questions) drawQuestion(surface, view, question);
    const chosen = questions.at(-1);
    if (chosen?.current || chosen?.status === "error")
      drawCallout(surface, view, chosen, !followed.length && questions.length <= FEW_QUESTIONS);
  });
}

/** Recall questions, and other findings with evidence. The one that matters most is last, so it is painted on top. */
function questionsOf(model, { rowOf }, currentTurn) {
  const verdicts = model.recalls.map((recall) => {
    const shown = model.isDismissed(recall) ? { status: "unknown", label: "Dismissed" } : VERDICTS[recall.verdict];
    return { ...recall, ...shown, step: model.turn(recall.turn).step };
  });
  const others = model.openFindings
    .filter((finding) => !(finding.kind in VERDICTS) && finding.evidence.length)
    .map((finding) => ({ ...finding, status: finding.severity, label: finding.title }));
  const weight = ({ status, current }) => 4 * current + ["warning", "error"].indexOf(status);
  return [...verdicts, ...others]
    .map((question) => ({
      ...question,
      current: question.turn === currentTurn,
      row: rowOf.get(model.turn(question.turn)?.question),
      evidence: question.evidence.filter((cited) => !cited.conversation && rowOf.has(cited.entry)).slice(0, 3),
    }))
    .filter(({ row }) => row !== undefined)
    .sort((a, b) => weight(a) - weight(b));
}

/** A bar over some steps of one row. What is in the prompt stays visible however small the cells get. */
function drawStay(surface, { x, y }, row, [start, stop, place], thickness) {
  const least = place === "archive" || y.cell >= DISTINCT_ROW ? 0 : 2.5;
  const left = Math.max(x.at(start), x.start - 8);
  const width = Math.max(least, Math.min(x.at(stop), x.end + 8) - left - (x.cell > 8 ? 1 : 0));
  const height = Math.max(least, thickness);
  const top = y.middle(row) - height / 2;
  const colour = place === "archive" ? "archive-fill" : place;
  if (y.cell < DISTINCT_ROW && height < 5) surface.rect(left, top, width, height + 0.7, colour);
  else surface.box(left, Math.round(top), width, Math.round(height), Math.min(3, height / 3), colour);
  surface.texture(left, Math.round(top), width, Math.round(height), place);
}

/** Where there is room, the person's messages are thicker than the agent's, since most facts come from them. */
function thicknessOf({ y, rows }, row) {
  if (y.cell < DISTINCT_ROW) return y.cell;
  return rows[row].kind === "person" ? Math.min(y.cell * 0.85, 18) : Math.min(y.cell * 0.34, 9);
}

function drawLives(surface, model, view) {
  const { x, y, rows } = view;
  const stays = [];
  for (let row = y.visible[0]; row < y.visible[1]; row++) {
    for (const stay of model.life(rows[row])) {
      if (stay[1] > x.visible[0] && stay[0] < x.visible[1]) stays.push([row, stay]);
    }
  }
  const paint = (place) => {
    for (const [row, stay] of stays) if (stay[2] === place) drawStay(surface, view, row, stay, thicknessOf(view, row));
  };
  // Rows that share a pixel have much the same archive, which is most of the paint.
  const stride = Math.ceil(1 / y.cell);
  for (const [row, stay] of stays) {
    if (stay[2] === "archive" && row % stride === 0)
      drawStay(surface, view, row, stay, thicknessOf(view, row) * stride);
  }
  drawUnknown(surface, model, view, (step) => step.blind);
  ["summary", "core", "window", "recalled"].forEach(paint);
  drawUnknown(surface, model, view, (step) => !step.context);
}

/** Hatches the runs of steps that pass the test. */
function drawUnknown(surface, model, { x, y, rows }, test) {
  for (let start = x.visible[0], stop = start; start < x.visible[1]; start = ++stop) {
    while (stop < x.visible[1] && test(model.steps[stop])) stop++;
    if (stop === start) continue;
    const said = rows.findLastIndex((entry) => entry.born < stop) + 1;
    const area = [x.at(start), y.start, x.at(stop) - x.at(start), Math.max(0, y.at(said) - y.start)];
    surface.rect(...area, "background");
    surface.texture(...area, "unknown", "line");
  }
}

/** Fades the map, and draws the followed life at full strength. A number's life spans every text that carried it. */
function drawFollowed(surface, model, view, followed, row) {
  surface.rect(0, 0, surface.width, surface.height, "background", 0.7);
  const half = 10;
  for (const stay of model.life(followed)) drawStay(surface, view, row, stay, 2 * half - 4);
  const { x, y } = view;
  const [left, right, middle] = [x.at(followed.born), x.at(x.count), y.middle(row)];
  const corners = [
    [left, middle - half],
    [right - 1, middle - half],
    [right - 1, middle + half],
    [left, middle + half],
  ];
  surface.line([...corners, corners[0]], "accent", 1.5);
}

function drawPosition(surface, { x, y, rows }, step) {
  const width = Math.max(1, x.cell);
  const left = x.middle(step) - width / 2;
  const height = y.at(rows.findLastIndex((entry) => entry.born <= step) + 1) - y.start;
  surface.rect(left, y.start, width, Math.max(0, height), "accent", 0.09);
  for (const edge of [left - 1, left + width - 1])
    surface.rect(Math.round(edge), y.start, 1, Math.max(0, height), "accent", 0.45);
}

/** For an error, the stretch of time that the fact had been out of reach. */
function drawLoss(surface, model, { x, y, rowOf }, { status, step, evidence }) {
  for (const { entry } of status === "error" ? evidence : []) {
    const stay = model.life(model.entries[entry]).find(([start, stop]) => start <= step && step < stop);
    if (stay?.[2] !== "archive") continue;
    const [left, right, middle] = [x.at(stay[0]), x.middle(step), y.middle(rowOf.get(entry))];
    const height = Math.max(5, Math.min(y.cell - 1, 18));
    surface.rect(left, middle - height / 2, right - left, height, "error-fill");
    surface.line(
      [
        [left + 2, middle],
        [right, middle],
      ],
      "error",
      1.5,
      [4, 4],
    );
  }
}

/** A line from the question up to its evidence. */
function drawQuestion(surface, { x, y, rowOf, marks }, { status, step, row, evidence, current }) {
  const [across, asked] = [x.middle(step), y.middle(row)];
  const strong = status === "error" || current;
  const prominent = strong || y.cell >= DISTINCT_ROW;
  const radius = strong ? 8 : Math.max(4.5, Math.min(7, y.cell / 2));
  // From the top down, so that no line crosses the mark of nearer evidence.
  for (const stated of evidence.map(({ entry }) => y.middle(rowOf.get(entry))).sort((a, b) => a - b)) {
    const line = [
      [across, asked],
      [across, stated],
    ];
    if (prominent) surface.line(line, "background", strong ? 4.5 : 3.5);
    surface.line(line, status, strong ? 2 : prominent ? 1.25 : 0.5);
    surface.status(across, stated, radius, status);
    marks.push({ x: across, y: stated, step });
  }
  if (!evidence.length) surface.status(across, asked, radius, status);
  else if (prominent) {
    surface.dot(across, asked, radius / 2 + 1.5, "background");
    surface.dot(across, asked, radius / 2, status);
  }
  marks.push({ x: across, y: asked, step });
}

/** Names a verdict beside its evidence, in whichever nearby spot hides the fewest marks. */
function drawCallout(surface, { x, y, rowOf, marks }, { status, label, turn, step, row, evidence }, quoting) {
  const [best] = evidence;
  const [across, down] = [x.middle(step), y.middle(best ? rowOf.get(best.entry) : row)];
  if (x.indexAt(across) === undefined) return;
  const title =
    status !== "warning" && best?.turn < turn ? `${label} · said ${plural(turn - best.turn, "turn")} earlier` : label;
  const fact = quoting && best ? surface.wrapped(`“${oneLine(best.excerpt)}”`, CALLOUT_WIDTH, 3) : [];
  const width = 20 + Math.max(surface.measure(title, 600), ...fact.map((line) => surface.measure(line)));
  const height = 10 + LINE_HEIGHT * (1 + fact.length) + (fact.length ? 6 : 0);

  const [right, left] = [across + 16, across - 16 - width];
  const [level, above, below] = [down - height / 2, down - height - 13, down + 13];
  const spots = [
    [right, level],
    [right, above],
    [right, below],
    [left, above],
    [left, below],
  ]
    .filter(([edge]) => edge > x.start && edge + width < surface.width - 4)
    .map(([edge, top]) => [edge, Math.max(y.start - 6, Math.min(top, y.start + y.length - height))].map(Math.round))
    .map(([edge, top]) => ({ left: edge, top, right: edge + width, bottom: top + height }));
  const hidden = (spot) => marks.filter((mark) => covers(spot, mark)).length;
  const [spot] = spots.sort((a, b) => hidden(a) - hidden(b));
  if (!spot) return;
  surface.box(spot.left, spot.top, width, height, 7, status);
  surface.box(spot.left + 1, spot.top + 1, width - 2, height - 2, 6, "background");
  surface.text(title, spot.left + 10, spot.top + (fact.length ? 14 : 12.5), status, "left", 600);
  fact.forEach((line, index) => surface.text(line, spot.left + 10, spot.top + 16 + LINE_HEIGHT * (index + 1), "text"));
}

const covers = (box, { x, y }) => x > box.left - 6 && x < box.right + 6 && y > box.top - 6 && y < box.bottom + 6;

/** As many messages as have room: the followed one, evidence and questions first, then the person's, then the rest. */
function drawRowLabels(surface, { x, y, rows, rowOf }, questions, followed) {
  const wanted = followed.map((row) => [row, "accent"]);
  for (const { status, row, evidence, current } of questions.toReversed()) {
    if (status !== "error" && !current) continue;
    wanted.push(...evidence.map(({ entry, excerpt }) => [rowOf.get(entry), status, excerpt]));
    if (current || y.cell >= DISTINCT_ROW) wanted.push([row, "text"]);
  }
  const emphasised = wanted.length;
  if (y.cell >= DISTINCT_ROW)
    wanted.push(...questions.flatMap(({ evidence }) => evidence.map(({ entry }) => [rowOf.get(entry), "text"])));
  const visible = Array.from({ length: y.visible[1] - y.visible[0] }, (_, offset) => y.visible[0] + offset);
  wanted.push(
    ...visible
      .filter((row) => rows[row].kind === "person")
      .map((row) => [row, y.cell >= LINE_HEIGHT ? "text" : "faint"]),
  );
  if (y.cell >= LINE_HEIGHT) wanted.push(...visible.map((row) => [row, "faint"]));

  const taken = [];
  wanted.forEach(([row, colour, excerpt], rank) => {
    const middle = y.middle(row);
    const room = y.cell >= DISTINCT_ROW || rank < emphasised ? LINE_HEIGHT - 0.1 : 2 * LINE_HEIGHT;
    if (middle < y.start || middle > y.end || taken.some((other) => Math.abs(other - middle) < room)) return;
    taken.push(middle);
    const entry = rows[row];
    const weight = rank < emphasised ? 600 : 400;
    if (entry.kind === "person" || rank < emphasised) surface.text(String(entry.turn), 38, middle, "faint", "right");
    surface.icon(50, middle, 11, SPEAKER_ICONS[entry.kind] ?? "result", weight > 400 ? colour : "faint");
    // A row is empty until its message is said, so the label may run on into the map.
    const edgeOf = (each) => Math.max(x.start, Math.min(x.end, x.at(rows[Math.max(0, each)].born)));
    const width = Math.min(edgeOf(row - Math.floor(LINE_HEIGHT / 2 / y.cell)) - 72, x.start + 120);
    const text = surface.fitted(excerpt ? oneLine(excerpt, 100) : gist(entry, 100), width, weight);
    surface.text(text, 62, middle, colour, "left", weight);
    const leader = [
      [66 + surface.measure(text, weight), middle],
      [edgeOf(row) - 3, middle],
    ];
    if (leader[1][0] > leader[0][0]) surface.line(leader, weight > 400 ? colour : "line", 1, [1, 3]);
  });
}
