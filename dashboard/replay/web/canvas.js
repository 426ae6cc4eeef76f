// What the charts share: a sharp canvas that takes its colours from the style sheet, and axes that zoom and pan.

import { h } from "./dom.js";
import { ICONS } from "./icons.js";

// Each texture is a path in an 8 by 8 tile, and matches the swatch of the same name in the style sheet.
const TEXTURES = {
  summary: "M-2 2l4-4M0 8l8-8M6 10l4-4",
  core: "M1.6 2h.8M5.6 6h.8",
  recalled: "M2 0v8M6 0v8",
  unknown: "M-2 6l4 4M0 0l8 8M6-2l4 4",
};
const GLYPHS = { error: "cross", ok: "check", unknown: "query" };

export class Surface {
  #paint;
  #styles = new Map();

  constructor(paint) {
    this.#paint = paint;
    this.element = h("canvas");
    this.context = this.element.getContext("2d");
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  draw() {
    const { element, context } = this;
    [this.width, this.height] = [element.clientWidth, element.clientHeight];
    if (!this.width || !this.height) return;
    const { colorScheme, fontFamily } = getComputedStyle(element);
    const scheme = colorScheme + matchMedia("(prefers-color-scheme: dark)").matches;
    if (scheme !== this.scheme) this.#styles.clear();
    Object.assign(this, { scheme, fontFamily });
    element.width = Math.round(this.width * devicePixelRatio);
    element.height = Math.round(this.height * devicePixelRatio);
    context.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(context, { textBaseline: "middle", lineCap: "round", lineJoin: "round" });
    this.#paint(this);
  }

  /** The custom property of that name. It is read through `color`, which resolves `light-dark()`. */
  colour(name) {
    if (!this.#styles.has(name)) {
      this.element.style.color = `var(--${name})`;
      this.#styles.set(name, getComputedStyle(this.element).color);
    }
    return this.#styles.get(name);
  }

  rect(x, y, width, height, colour, alpha = 1) {
    Object.assign(this.context, { fillStyle: this.colour(colour), globalAlpha: alpha });
    this.context.fillRect(x, y, width, height);
    this.context.globalAlpha = 1;
  }

  box(x, y, width, height, radius, colour) {
    this.context.fillStyle = this.colour(colour);
    this.context.beginPath();
    this.context.roundRect(x, y, width, height, radius);
    this.context.fill();
  }

  texture(x, y, width, height, name, colour = "texture") {
    if (!TEXTURES[name]) return;
    const key = `${name} in ${colour}`;
    if (!this.#styles.has(key)) {
      const tile = new OffscreenCanvas(8, 8).getContext("2d");
      Object.assign(tile, { strokeStyle: this.colour(colour), lineWidth: 1.5, lineCap: "round" });
      tile.stroke(new Path2D(TEXTURES[name]));
      this.#styles.set(key, this.context.createPattern(tile.canvas, "repeat"));
    }
    this.context.fillStyle = this.#styles.get(key);
    this.context.fillRect(x, y, width, height);
  }

  line(points, colour, width = 1, dash = []) {
    const { context } = this;
    Object.assign(context, { strokeStyle: this.colour(colour), lineWidth: width });
    context.setLineDash(dash);
    context.beginPath();
    for (const [x, y] of points) context.lineTo(x, y);
    context.stroke();
    context.setLineDash([]);
  }

  dot(x, y, radius, colour) {
    this.box(x - radius, y - radius, 2 * radius, 2 * radius, radius, colour);
  }

  icon(x, y, size, name, colour, weight = 1.5) {
    const { context } = this;
    context.save();
    context.transform(size / 16, 0, 0, size / 16, x - size / 2, y - size / 2);
    Object.assign(context, { strokeStyle: this.colour(colour), lineWidth: weight });
    context.stroke(new Path2D(ICONS[name]));
    context.restore();
  }

  /** A status as a shape as well as a colour. */
  status(x, y, radius, status) {
    this.dot(x, y, radius + 1, "background");
    if (status === "warning") return this.icon(x, y, radius * 2.3, "warning", "warning", 1.8);
    this.dot(x, y, radius, status);
    this.icon(x, y, radius * 1.6, GLYPHS[status], "background", 2.4);
  }

  measure(text, weight = 400) {
    this.context.font = `${weight} 11px ${this.fontFamily}`;
    return this.context.measureText(text).width;
  }

  /** The text, cut to fit the width. */
  fitted(text, width, weight) {
    const full = this.measure(text, weight);
    if (full <= width) return text;
    let length = Math.floor((text.length * width) / full);
    while (length > 0 && this.measure(`${text.slice(0, length)}…`, weight) > width) length--;
    return `${text.slice(0, length).trimEnd()}…`;
  }

  /** The text in at most `most` lines of that width. */
  wrapped(text, width, most) {
    const lines = [""];
    for (const word of text.split(" ")) {
      const longer = `${lines.at(-1)} ${word}`.trim();
      if (lines.at(-1) && lines.length < most && this.measure(longer) > width) lines.push(word);
      else lines[lines.length - 1] = longer;
    }
    return lines.map((line) => this.fitted(line, width));
  }

  text(text, x, y, colour = "muted", align = "left", weight = 400) {
    const font = `${weight} 11px ${this.fontFamily}`;
    Object.assign(this.context, { font, fillStyle: this.colour(colour), textAlign: align });
    this.context.fillText(text, x, y);
  }

  clipped(x, y, width, height, paint) {
    this.context.save();
    this.context.beginPath();
    this.context.rect(x, y, width, height);
    this.context.clip();
    paint();
    this.context.restore();
  }
}

/** Lays `count` cells along a stretch of pixels. At zoom 1 they all fit, and none is ever over `largest` pixels. */
export class Axis {
  zoom = 1;
  first = 0;

  constructor(largest) {
    this.largest = largest;
  }

  layOut(count, start, length) {
    const fitting = Math.min(this.largest, length / Math.max(1, count));
    this.zoom = Math.max(1, Math.min(this.zoom, this.largest / fitting));
    Object.assign(this, { count, start, length, cell: fitting * this.zoom });
    this.first = Math.max(0, Math.min(this.first, count - length / this.cell));
    this.end = Math.min(start + length, this.at(count));
    this.visible = [Math.floor(this.first), Math.min(count, Math.ceil(this.first + length / this.cell))];
  }

  at(index) {
    return this.start + (index - this.first) * this.cell;
  }

  middle(index) {
    return this.at(index + 0.5);
  }

  /** Undefined outside the cells. */
  indexAt(pixel) {
    if (pixel >= this.start && pixel < this.end) return Math.floor(this.first + (pixel - this.start) / this.cell);
  }

  zoomAround(pixel, factor) {
    const anchor = this.first + (pixel - this.start) / this.cell;
    this.zoom *= factor;
    this.layOut(this.count, this.start, this.length);
    this.first = anchor - (pixel - this.start) / this.cell;
    this.layOut(this.count, this.start, this.length);
  }

  reveal(index) {
    const shown = this.length / this.cell;
    if (index < this.first || index + 1 > this.first + shown) this.first = index - shown / 2;
  }
}

/** The smallest of 1, 2, 5, 10, 20, 50 and so on that is at least `least`. */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].find((factor) => factor * power >= least) * power;
}

/** Numbers the turns along an axis whose cells are steps. */
export function drawTurnAxis(surface, model, axis, y, tickY) {
  const every = Math.max(1, roundStep((38 * model.turns.length) / (axis.cell * axis.count) || 1));
  let free = axis.start - 20;
  for (let turn = every; turn <= model.turns.length; turn += every) {
    const steps = model.stepsOf(turn);
    const left = Math.max(axis.start, axis.at(steps[0].index));
    const right = Math.min(axis.end, axis.at(steps.at(-1).index + 1));
    const [label, x] = [turn.toLocaleString("en"), (left + right) / 2];
    if (left >= right || x - surface.measure(label) / 2 < free) continue;
    surface.text(label, x, y, "muted", "center");
    surface.rect(right - left > 8 ? left + 2 : x, tickY, right - left > 8 ? right - left - 4 : 1, 2, "line-strong");
    free = x + surface.measure(label) / 2 + 6;
  }
}
