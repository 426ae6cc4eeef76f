// Paints the memory map, back to front: the lives of the messages, the position, the questions, the labels.

import { drawTurnAxis } from "./canvas.js";
import { entriesOf } from "./follow.js";
import { oneLine, plural } from "./format.js";
import { PLACES, VERDICTS } from "./labels.js";
import { gist } from "./widgets.js";

const TOP = 34;
const MARGIN = 16;
const LINE_HEIGHT = 15;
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
  const questions = questionsOf(model, view, app.step.turn);
  const followed = state.followed ? entriesOf(state.followed).map((entry) => view.rowOf.get(entry)) : [];

  surface.text("Turn", gutter - 10, TOP - 18, "muted", "right");
  drawTurnAxis(surface, model, x, TOP - 18, TOP - 8);
  surface.clipped(gutter, TOP, x.length, y.length, () => {
    drawLives(surface, model, view);
    if (state.followed) drawFollowed(surface, model, view, state.followed, followed[0]);
    drawPosition(surface, view, state.step);
  });
  surface.clipped(gutter - 4, TOP - 9, surface.width, y.length + 18, () => {
    for (const question of questions) drawQuestion(surface, model, view, question);
    const taken = [];
    for (const question of questions.toReversed()) drawCallout(surface, view, question, taken);
  });
  drawRowLabels(surface, view, questions, followed);
}

/** The recall questions, with the one that matters most last, so that it is painted on top. */
function questionsOf(model, { rowOf }, currentTurn) {
  const weight = ({ status, current }) => 2 * current + (status === "error");
  const questions = model.recalls.map((recall) => {
    const turn = model.turn(recall.turn);
    const { status, label } = VERDICTS[recall.verdict];
    return {
      status: model.isDismissed(recall) ? "unknown" : status,
      label: model.isDismissed(recall) ? "Dismissed" : label,
      turn: recall.turn,
      step: turn.step,
      current: recall.turn === currentTurn,
      row: rowOf.get(turn.question),
      evidence: recall.evidence.filter((cited) => !cited.conversation).slice(0, 3),
    };
  });
  return questions.filter(({ row }) => row !== undefined).sort((a, b) => weight(a) - weight(b));
}

/** A bar over some steps of one row. What is in the prompt stays visible however small the cells get. */
function drawStay(surface, { x, y }, row, [start, stop, place], thickness = 0) {
  const gap = y.cell >= 12 ? 3 : y.cell >= 5 ? 1 : 0;
  const least = place === "archive" ? 0 : 2.5;
  const left = Math.max(x.at(start), x.start - 8);
  const width = Math.max(least, Math.min(x.at(stop), x.end + 8) - left - Math.min(gap, 1));
  const height = Math.max(least, thickness, y.cell - gap);
  const top = y.middle(row) - height / 2;
  const colour = place === "archive" ? "archive-fill" : place;
  if (height < 5) return surface.rect(left, top, width, gap ? height : height + 0.7, colour);
  surface.box(left, Math.round(top), width, Math.round(height), height > 10 ? 3 : 1, colour);
  const label = PLACES[place];
  const room = height >= 14 && place !== "archive" && surface.measure(label, 600) + 12;
  const labelled = room && room < width && place !== "window";
  surface.texture(left + (labelled ? room : 0), Math.round(top), width - (labelled ? room : 0), Math.round(height), place);
  if (labelled) surface.text(label, Math.max(left, x.start) + 6, y.middle(row) + 0.5, "on-tier", "left", 600);
}

function drawLives(surface, model, view) {
  const { x, y, rows } = view;
  const stays = [];
  for (let row = y.visible[0]; row < y.visible[1]; row++) {
    for (const stay of model.life(rows[row])) {
      if (stay[1] > x.visible[0] && stay[0] < x.visible[1]) stays.push([row, stay]);
    }
  }
  const paint = (place) => stays.forEach(([row, stay]) => stay[2] === place && drawStay(surface, view, row, stay));
  paint("archive");
  drawUnknown(surface, model, view, (step) => step.blind);
  ["summary", "core", "window", "recalled"].forEach(paint);
  drawUnknown(surface, model, view, (step) => !step.context);
}

/** Hatches the runs of steps that pass the test. */
function drawUnknown(surface, model, { x, y }, test) {
  for (let start = x.visible[0], stop = start; start < x.visible[1]; start = ++stop) {
    while (stop < x.visible[1] && test(model.steps[stop])) stop++;
    if (stop === start) continue;
    const area = [x.at(start), y.start, x.at(stop) - x.at(start), y.end - y.start];
    surface.rect(...area, "background");
    surface.texture(...area, "unknown", "line");
  }
}

/** Fades the map, and draws the followed life at full strength. A number's life spans every text that carried it. */
function drawFollowed(surface, model, view, followed, row) {
  surface.rect(0, 0, surface.width, surface.height, "background", 0.7);
  for (const stay of model.life(followed)) drawStay(surface, view, row, stay, 14);
  const { x, y } = view;
  const half = Math.max(14, y.cell - 3) / 2 + 1;
  const [left, right, middle] = [x.at(followed.born), x.at(x.count), y.middle(row)];
  const corners = [[left, middle - half], [right - 1, middle - half], [right - 1, middle + half], [left, middle + half]];
  surface.line([...corners, corners[0]], "accent", 1.5);
}

function drawPosition(surface, { x, y }, step) {
  const width = Math.max(1, x.cell);
  const left = x.middle(step) - width / 2;
  surface.rect(left, y.start, width, y.end - y.start, "accent", 0.1);
  for (const edge of [left, left + width - 1]) surface.rect(Math.round(edge), y.start, 1, y.end - y.start, "accent", 0.55);
}

/** A line from the question up to its evidence, and, for an error, back along the time that the fact was out of reach. */
function drawQuestion(surface, model, { x, y, rowOf, marks }, { status, step, row, evidence, current }) {
  const [across, asked] = [x.middle(step), y.middle(row)];
  const strong = status === "error" || current;
  const radius = strong ? 8 : Math.max(4.5, Math.min(7, y.cell / 2));
  for (const { entry } of evidence.toReversed()) {
    const stated = y.middle(rowOf.get(entry));
    const lost = model.life(model.entries[entry]).find(([start, stop]) => start <= step && step < stop);
    if (status === "error" && lost?.[2] === "archive") {
      const height = Math.max(4, y.cell - 3);
      surface.rect(x.at(lost[0]), stated - height / 2, across - x.at(lost[0]), height, "error", 0.16);
      surface.line([[x.at(lost[0]) + 2, stated], [across, stated]], "error", 1.5, [4, 4]);
    }
    if (strong || y.cell > 4) surface.line([[across, asked], [across, stated]], "background", strong ? 4.5 : 3.5);
    surface.line([[across, asked], [across, stated]], status, strong ? 2 : 1.25);
    surface.status(across, stated, radius, status);
    marks.push({ x: across, y: stated, step });
  }
  if (!evidence.length) surface.status(across, asked, radius, status);
  else for (const [grow, colour] of [[1.5, "background"], [0, status]]) surface.dot(across, asked, radius / 2 + grow, colour);
  marks.push({ x: across, y: asked, step });
}

/** Names an error, or the current verdict, beside its line, unless a more important label is in the way. */
function drawCallout(surface, { x, y, rowOf }, { status, label, turn, step, row, evidence, current }, taken) {
  if ((status !== "error" && !current) || x.indexAt(x.middle(step)) === undefined) return;
  const [best] = evidence;
  const age = best && best.turn < turn && ` · said ${plural(turn - best.turn, "turn")} earlier`;
  const text = label + (age || "");
  const [width, height] = [surface.measure(text, 600) + 16, 20];
  const ends = [row, best ? rowOf.get(best.entry) : row].map((end) => Math.max(y.start, Math.min(y.middle(end), y.end)));
  const top = Math.max(y.start, (ends[0] + ends[1] - height) / 2);
  const fitsRight = x.middle(step) + 13 + width < surface.width - 4;
  const left = fitsRight ? x.middle(step) + 13 : x.middle(step) - 13 - width;
  if (taken.some((box) => Math.abs(box.top - top) < height + 2 && left < box.right && left + width > box.left)) return;
  taken.push({ top, left, right: left + width });
  surface.box(left, top, width, height, 10, status);
  surface.text(text, left + 8, top + 10.5, "background", "left", 600);
}

/** As many messages as have room: the followed one, evidence and questions first, then the person's, then the rest. */
function drawRowLabels(surface, { x, y, rows, rowOf }, questions, followed) {
  const wanted = followed.map((row) => [row, "accent"]);
  for (const { status, row, evidence, current } of questions.toReversed()) {
    const colour = status === "error" ? "error" : "text";
    wanted.push(...evidence.map(({ entry, excerpt }) => [rowOf.get(entry), colour, excerpt]));
    if (status === "error" || current) wanted.push([row, "text"]);
  }
  const emphasised = wanted.length;
  const visible = Array.from({ length: y.visible[1] - y.visible[0] }, (_, offset) => y.visible[0] + offset);
  wanted.push(...visible.filter((row) => rows[row].kind === "person").map((row) => [row, y.cell > 4 ? "text" : "faint"]));
  if (y.cell >= LINE_HEIGHT) wanted.push(...visible.map((row) => [row, "muted"]));

  const taken = [];
  wanted.forEach(([row, colour, excerpt], rank) => {
    const middle = y.middle(row);
    const room = y.cell > 4 || rank < emphasised ? LINE_HEIGHT - 0.1 : 2 * LINE_HEIGHT;
    if (middle < y.start || middle > y.end || taken.some((other) => Math.abs(other - middle) < room)) return;
    taken.push(middle);
    const entry = rows[row];
    const weight = rank < emphasised ? 600 : 400;
    if (entry.kind === "person" || rank < emphasised) surface.text(String(entry.turn), 38, middle, "faint", "right");
    surface.icon(50, middle, 11, SPEAKER_ICONS[entry.kind] ?? "result", weight > 400 ? colour : "faint");
    const text = surface.fitted(excerpt ? oneLine(excerpt, 90) : gist(entry, 90), x.start - 72, weight);
    surface.text(text, 62, middle, colour, "left", weight);
    const leader = [[66 + surface.measure(text, weight), middle], [Math.min(x.end, x.at(entry.born) - 3), middle]];
    if (leader[1][0] > leader[0][0]) surface.line(leader, weight > 400 ? colour : "line", 1, [1, 3]);
  });
}
