// The middle panel: the agent's memory at this call, or the call's prompt, changes or spans.

import { fill, h, onChange, tabs } from "./dom.js";
import { changesPanel, promptPanel } from "./prompt.js";
import { spansPanel } from "./spans.js";
import { tiersPanel } from "./tiers.js";
import { empty } from "./widgets.js";

const PANELS = {
  memory: ["Memory", tiersPanel],
  prompt: ["Prompt", promptPanel],
  changes: ["Changes", changesPanel],
  spans: ["Spans", spansPanel],
};

export function inspector(app) {
  const choices = Object.entries(PANELS).map(([name, [label]]) => [name, label]);
  const choice = tabs("This call", choices, (tab) => app.set({ tab }));
  const content = h(".inspected", { role: "tabpanel", tabindex: "0" });
  const render = onChange((tab) => {
    const [label, panel] = PANELS[tab];
    const { call } = app.step;
    choice.select(tab);
    fill(
      content,
      call ? panel(app, call) : empty("No model call was recorded for this turn, so its prompt is unknown."),
    );
    Object.assign(content, { ariaLabel: label, scrollTop: 0 });
  });
  function update() {
    const { model, state, step } = app;
    render(state.tab, step.call?.key, JSON.stringify([model.recallsOf(step.turn), step.call?.output, step.call?.gap]));
  }
  return { element: h(".inspector.panel", choice.element, content), update };
}
