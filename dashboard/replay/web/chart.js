// A chart's handling: hover for a tooltip, click to pick, drag to pan, wheel or buttons to zoom.

import { fill, h } from "./dom.js";
import { iconButton } from "./widgets.js";

const DRAG_PIXELS = 4;

/**
 * `axes` is `[x]` or `[x, y]`. `describe` and `pick` get a point; `focus` gives the cell, along each axis, that the
 * buttons zoom towards.
 */
export function interactive(surface, axes, { label, describe, pick, focus }) {
  const canvas = surface.element;
  const tooltip = h(".tooltip", { hidden: true });
  const pointOf = (event) => [event.offsetX, event.offsetY];
  let drag;

  function zoom(point, factor) {
    axes.forEach((axis, dimension) => axis.zoomAround(point[dimension], factor));
    tooltip.hidden = true;
    surface.draw();
  }

  function zoomToFocus(factor) {
    const within = (axis, index) => Math.max(axis.start, Math.min(axis.middle(index), axis.end));
    zoom(
      focus().map((index, dimension) => within(axes[dimension], index)),
      factor,
    );
  }

  function pan(point) {
    const moved = point.map((pixel, dimension) => pixel - drag.from[dimension]);
    drag.moved ||= Math.hypot(...moved) > DRAG_PIXELS;
    axes.forEach((axis, dimension) => (axis.first = drag.firsts[dimension] - moved[dimension] / axis.cell));
    surface.draw();
  }

  function hover([x, y]) {
    const content = !drag?.moved && describe(x, y);
    tooltip.hidden = !content;
    canvas.style.cursor = drag?.moved ? "grabbing" : content ? "pointer" : "";
    if (!content) return;
    fill(tooltip, content);
    const beside = (pixel, size, room) => Math.max(0, pixel + 14 + size > room ? pixel - 14 - size : pixel + 14);
    tooltip.style.left = `${beside(x, tooltip.offsetWidth, surface.width)}px`;
    tooltip.style.top = `${beside(y, tooltip.offsetHeight, surface.height)}px`;
  }

  canvas.onpointerdown = (event) => {
    if (event.button) return;
    drag = { from: pointOf(event), firsts: axes.map((axis) => axis.first) };
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (drag) pan(pointOf(event));
    hover(pointOf(event));
  };
  canvas.onpointerup = (event) => {
    if (drag && !drag.moved) pick(...pointOf(event));
    drag = undefined;
  };
  canvas.onpointerleave = () => (tooltip.hidden = true);
  canvas.onwheel = (event) => {
    event.preventDefault();
    zoom(pointOf(event), Math.exp(-event.deltaY / 300));
  };
  Object.assign(canvas, { role: "img", ariaLabel: label });

  return {
    element: h(".plot", canvas, tooltip),
    controls: h(
      ".steppers",
      iconButton("minus", "Zoom out", () => zoomToFocus(1 / 2)),
      iconButton("plus", "Zoom in", () => zoomToFocus(2)),
      h("button", { onclick: () => zoomToFocus(0) }, "Fit"),
    ),
  };
}
