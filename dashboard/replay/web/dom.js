// Builds elements. Strings only ever become text nodes, which is what keeps users' text from becoming markup.

const PAGE = 100;

/** `h("button.primary", { onclick }, "Save")`. The attributes may be left out; empty children are skipped. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined || value === null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    // Set one by one, because the report's policy forbids style attributes.
    else if (name === "style") Object.entries(value).forEach((pair) => element.style.setProperty(...pair));
    else element.setAttribute(name, value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  const present = (child) => child !== undefined && child !== null && child !== false && child !== "";
  element.replaceChildren(...children.flat(Infinity).filter(present));
  return element;
}

/** Wraps `render` so that it runs only when one of its arguments has changed. */
export function onChange(render) {
  let last = [];
  return (...keys) => {
    if (keys.every((key, index) => key === last[index])) return;
    last = keys;
    render(...keys);
  };
}

/** A `details` element whose body is built when it is first opened. */
export function disclosure(summary, buildBody, open = false) {
  const element = h("details", h("summary", summary));
  const build = () => element.childElementCount === 1 && element.append(h(".disclosed", buildBody()));
  element.addEventListener("toggle", build);
  if (open) {
    element.open = true;
    build();
  }
  return element;
}

/** Renders a long list a page at a time, from its start or from its end. */
export function paged(items, render, { first = 50, fromEnd = false } = {}) {
  const rest = [...items];
  const more = h("button.more", { onclick: () => showPage(PAGE) });
  const list = h(".list", more);
  function showPage(size) {
    const rows = (fromEnd ? rest.splice(-size) : rest.splice(0, size)).map((item) => render(item));
    more[fromEnd ? "after" : "before"](...rows);
    more.textContent = `${rest.length.toLocaleString("en")} ${fromEnd ? "earlier" : "more"}`;
    if (!rest.length) more.remove();
  }
  showPage(first);
  return list;
}

/** A row of tabs. `select` marks one of them as the current one. */
export function tabs(label, choices, onPick) {
  const buttons = choices.map(([name, ...content]) =>
    h("button", { role: "tab", "data-name": name, onclick: () => onPick(name) }, content),
  );
  return {
    element: h(".tabs", { role: "tablist", "aria-label": label }, buttons),
    select: (name) => buttons.forEach((button) => button.setAttribute("aria-selected", button.dataset.name === name)),
  };
}
