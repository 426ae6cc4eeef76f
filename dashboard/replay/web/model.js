// Look-ups over the view model that view_model.py builds. Nothing here decides anything about the conversation.

const PRECEDENCE = ["window", "recalled", "core", "summary"];
const FRAME = ["instructions", "summary"];

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return (key) => groups.get(key) ?? [];
}

export class Model {
  constructor(data) {
    Object.assign(this, data);
    for (const items of [this.entries, this.calls]) items.forEach((item, index) => (item.index = index));
    this.steps = data.steps.map(([turn, call], index) => ({ index, turn, call: this.calls[call] }));
    this.#linkSteps();

    /** What was said and done, without the instructions and summaries that frame it. */
    this.messages = this.entries.filter((entry) => !entry.aside && !FRAME.includes(entry.kind));
    this.stepsOf = grouped(this.steps, (step) => step.turn);
    this.messagesOf = grouped(this.messages, (entry) => entry.turn);
    this.eventsOf = grouped(this.events, (event) => event.turn);
    this.eventsBefore = grouped(this.events, (event) => event.call);
    this.findingsOf = grouped(this.findings, (finding) => finding.turn);
    this.recallsOf = grouped(this.recalls, (recall) => recall.turn);
  }

  /** Gives each step the call whose prompt is the agent's memory at that time, and each call the one before it. */
  #linkSteps() {
    const latest = {};
    let context;
    for (const step of this.steps) {
      const { call } = step;
      if (call) {
        call.step = step.index;
        call.previous = latest[call.purpose];
        call.prompt = [].concat(
          ...call.prompt.map((run) => (run.repeat ? call.previous.prompt.slice(...run.repeat) : [run])),
        );
        if (call.prompt.length) latest[call.purpose] = call;
      }
      if (!call || call.purpose === "agent") context = call?.prompt.length ? call : undefined;
      step.context = context;
      // Where part of the prompt is missing from the trace, absence from it proves nothing.
      step.blind = !context || ["prompt_part", "provider_history"].includes(context.gap?.what);
    }
  }

  turn(number) {
    return this.turns[number - 1];
  }

  /** The step to show for a turn: that of its worst finding, or else of its answer. */
  stepOfTurn(number) {
    const findings = this.findingsOf(number);
    const finding = findings.find((found) => found.severity === "error") ?? findings[0];
    return finding?.step ?? this.turn(number)?.step ?? this.stepsOf(number)[0]?.index ?? 0;
  }

  stepOfEvent(event) {
    return this.calls[event.call]?.step ?? this.steps.length - 1;
  }

  get openFindings() {
    return this.findings.filter((finding) => finding.mark !== "dismissed");
  }

  isDismissed(recall) {
    return this.findingsOf(recall.turn).some((found) => found.kind === recall.verdict && found.mark === "dismissed");
  }

  prompt(call) {
    return call.prompt.flatMap(([start, stop]) => this.entries.slice(start, stop));
  }

  /** The messages of this conversation that a turn's verdict and findings rest on. */
  evidenceOf(turn) {
    const cited = [...this.recallsOf(turn), ...this.findingsOf(turn)].flatMap((judged) => judged.evidence);
    return cited.filter((evidence) => !evidence.conversation);
  }

  /** Where a message or a number was, as `[start, stop, place]` from its first step to the last. */
  life(item) {
    if (item.life) return item.life;
    const changes = item.stays.flatMap(([start, stop, tier]) => [
      [start, tier, 1],
      [stop, tier, -1],
    ]);
    changes.push([item.born], [this.steps.length]);
    changes.sort((a, b) => a[0] - b[0]);
    const holding = Object.fromEntries(PRECEDENCE.map((tier) => [tier, 0]));
    item.life = [];
    changes.forEach(([start, tier, change], index) => {
      if (tier) holding[tier] += change;
      const stop = changes[index + 1]?.[0];
      if (!(stop > start) || start < item.born) return;
      const place = PRECEDENCE.find((held) => holding[held]) ?? "archive";
      const last = item.life.at(-1);
      if (last?.[2] === place) last[1] = stop;
      else item.life.push([start, stop, place]);
    });
    return item.life;
  }

  /** Undefined before it was said. */
  placeAt(item, step) {
    const place = this.life(item).find(([start, stop]) => start <= step && step < stop)?.[2];
    const { context, blind } = this.steps[step];
    return place && (!context || (blind && place === "archive")) ? "unknown" : place;
  }
}
