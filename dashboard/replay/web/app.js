// Holds the state, and lays out the page. Every part is `{ element, update }`, and redraws itself from `app`.

import { addressOf, readAddress } from "./address.js";
import { chat } from "./chat.js";
import { h } from "./dom.js";
import { header } from "./header.js";
import { inspector } from "./inspector.js";
import { memoryMap } from "./map.js";
import { Model } from "./model.js";
import { sidebar } from "./sidebar.js";
import { tokenChart } from "./tokens.js";
import { transport } from "./transport.js";

const PLAY_STEP_MS = 700;
const ADDRESS_DELAY_MS = 150;

/**
 * `host` is what differs between the dashboard and the report: `address()`, `setAddress(parameters)`, `trace(id)`,
 * and, where there is a server, `mark(key, mark)` and `link(page, parameters)`.
 */
export class App {
  /** Counts the changes to the model: new data, and marks. */
  revision = 0;
  #parts;
  #views;
  #timers = {};
  #stop = new AbortController();

  constructor(parent, data, host) {
    this.host = host;
    this.model = new Model(data);
    this.state = { ...readAddress(this.model, host.address()), tab: "memory", playing: false, followed: null };
    /** The steps from here on arrived while the page was open, and have not been looked at. */
    this.unseenFrom = this.model.steps.length;
    this.#parts = [header(this), transport(this), sidebar(this)];
    this.#views = { replay: [chat(this), inspector(this)], map: [memoryMap(this)], tokens: [tokenChart(this)] };
    const [top, controls, side] = this.#parts.map((part) => part.element);
    const panels = Object.values(this.#views).flatMap((parts) => parts.map((part) => part.element));
    this.element = h(".app", top, controls, h(".body", panels, side));
    parent.append(this.element);
    document.addEventListener("keydown", (event) => this.#onKey(event), { signal: this.#stop.signal });
    this.render();
  }

  get step() {
    return this.model.steps[this.state.step];
  }

  set(change) {
    Object.assign(this.state, change);
    if (this.state.step >= this.unseenFrom) this.unseenFrom = this.model.steps.length;
    this.#timers.frame ??= requestAnimationFrame(() => this.render());
    clearTimeout(this.#timers.address);
    this.#timers.address = setTimeout(() => this.writeAddress(), ADDRESS_DELAY_MS);
    clearTimeout(this.#timers.play);
    if (this.state.playing) this.#timers.play = setTimeout(() => this.#playOn(), PLAY_STEP_MS);
  }

  writeAddress() {
    this.host.setAddress(addressOf(this.model, this.state));
  }

  goTo(step, change = {}) {
    this.set({ step: Math.max(0, Math.min(step, this.model.steps.length - 1)), playing: false, ...change });
  }

  goToTurn(number) {
    this.goTo(this.model.stepOfTurn(number));
  }

  /** Wraps around, so that one key visits every finding. */
  goToFinding(direction) {
    const steps = this.model.openFindings.map((finding) => finding.step);
    if (direction < 0) steps.reverse();
    if (steps.length) this.goTo(steps.find((step) => (step - this.state.step) * direction > 0) ?? steps[0]);
  }

  togglePlay() {
    const atEnd = this.state.step === this.model.steps.length - 1;
    this.set({ playing: !this.state.playing, step: atEnd && !this.state.playing ? 0 : this.state.step });
  }

  #playOn() {
    const step = Math.min(this.state.step + 1, this.model.steps.length - 1);
    const atError = this.model.openFindings.some((finding) => finding.step === step && finding.severity === "error");
    this.set({ step, playing: !atError && step < this.model.steps.length - 1 });
  }

  async mark(finding, mark) {
    await this.host.mark(finding.key, mark);
    finding.mark = mark;
    this.revision++;
    this.render();
  }

  /** Takes a later state of the same conversation, and stays at the same call. */
  load(data) {
    const { call, turn } = this.step;
    const { followed } = this.state;
    const unseen = this.model.steps.length - this.unseenFrom;
    const grown = data.steps.length - this.model.steps.length;
    this.model = new Model(data);
    this.revision++;
    this.unseenFrom = this.model.steps.length - Math.max(0, unseen + grown);
    this.state.step = this.model.calls.find((same) => same.key === call?.key)?.step ?? this.model.stepOfTurn(turn);
    const candidates = followed?.said ? this.model.numbers : this.model.entries.slice(followed?.index);
    this.state.followed = followed && (candidates.find((same) => same.text === followed.text) ?? null);
    this.render();
  }

  render() {
    this.#timers.frame = undefined;
    for (const [view, parts] of Object.entries(this.#views)) {
      for (const part of parts) part.element.hidden = view !== this.state.view;
    }
    for (const part of [...this.#parts, ...this.#views[this.state.view]]) part.update();
  }

  #onKey(event) {
    const target = event.composedPath()[0];
    const ours = this.element.contains(target) || target.contains(this.element.getRootNode().host ?? this.element);
    const presses = event.key === " " && target.matches("button, summary, a");
    if (!ours || presses || event.ctrlKey || event.metaKey || event.altKey) return;
    const { step } = this.state;
    const move = (direction) => {
      const turn = this.step.turn + direction;
      if (!event.shiftKey) this.goTo(step + direction);
      else if (this.model.turn(turn)) this.goToTurn(turn);
    };
    const action = {
      ArrowLeft: () => move(-1),
      ArrowRight: () => move(1),
      Home: () => this.goTo(0),
      End: () => this.goTo(Infinity),
      " ": () => this.togglePlay(),
      n: () => this.goToFinding(1),
      p: () => this.goToFinding(-1),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  }

  destroy() {
    this.#stop.abort();
    clearTimeout(this.#timers.address);
    clearTimeout(this.#timers.play);
    this.element.remove();
  }
}
