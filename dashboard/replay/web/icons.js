// Line icons on a 16 by 16 grid. The charts draw the same paths.

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5a6.25 6.25 0 0 0 0-12.5";

export const ICONS = {
  error: `${RING}M5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4`,
  warning: "M8 2.2l6.3 11.3H1.7zM8 6.6v3M8 11.5v.1",
  ok: `${RING}M5.3 8.2l1.9 1.9l3.5-3.9`,
  unknown: `${RING}M6.2 6.4a1.8 1.8 0 1 1 2.7 1.6c-.6.3-.9.6-.9 1.2M8 11.3v.1`,
  info: `${RING}M8 7.5V11M8 5.1v.1`,
  cross: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  check: "M3.5 8.5l3 3l6-7",
  query: "M5.5 5.8a2.5 2.5 0 1 1 3.8 2.2C8.5 8.5 8 8.9 8 9.8M8 12.4v.1",
  person: "M8 2.5a2.75 2.75 0 1 0 0 5.5a2.75 2.75 0 0 0 0-5.5M2.8 13.8a5.3 4 0 0 1 10.4 0",
  agent: "M8 1.8l1.6 4.6L14.2 8L9.6 9.6L8 14.2L6.4 9.6L1.8 8l4.6-1.6z",
  tool: "M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5",
  result: "M3.5 3v4.5a2 2 0 0 0 2 2H13M10 6.5l3 3l-3 3",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9a4.5 4.5 0 0 0 0-9M10.4 10.4L14 14",
  pageOut: "M8 2v7.5M5 6.8l3 3l3-3M2.5 10.5v3h11v-3",
  save: "M4 2.2h8v11.6l-4-2.9l-4 2.9z",
  edit: "M2.5 13.5l.7-3.1l7.7-7.7l2.4 2.4l-7.7 7.7zM9.3 4.3l2.4 2.4",
  summary: "M2.5 4h11M2.5 8h8M2.5 12h5",
  heartbeat: "M1.5 8.5h3l1.7-5l3.3 9l1.7-4h3.3",
  pressure: "M3.2 13a6.2 6.2 0 1 1 9.6 0M8 9.2l2.8-3.2",
  trigger: "M9 1.8L3.5 9H8l-1 5.2L12.5 7H8z",
  library: "M3 2.5v11M6.5 2.5v11M9.7 3.2l3.3 10",
  chat: "M2.2 3h11.6v8H7.5L4.5 13.6V11H2.2z",
  map: "M2 3.5h6M5 8h6M8 12.5h6",
  bars: "M3.5 13.5v-4M8 13.5v-11M12.5 13.5v-7",
  first: "M11.5 3.5L7 8l4.5 4.5M4 3.5v9",
  previous: "M10 3.5L5.5 8l4.5 4.5",
  next: "M6 3.5L10.5 8L6 12.5",
  last: "M4.5 3.5L9 8l-4.5 4.5M12 3.5v9",
  play: "M5 3l8 5l-8 5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  arrow: "M3 8h10M9.5 4.5L13 8l-3.5 3.5",
  link: "M6.8 9.2l2.4-2.4M7 4.6l1.2-1.2a3.1 3.1 0 0 1 4.4 4.4L11.4 9M9 11.4l-1.2 1.2a3.1 3.1 0 0 1-4.4-4.4L4.6 7",
  copy: "M5.5 5.5h8v8h-8zM10.5 2.5h-8v8",
  plus: "M8 3.5v9M3.5 8h9",
  minus: "M3.5 8h9",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("aria-hidden", "true");
  svg.classList.add("icon");
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}
