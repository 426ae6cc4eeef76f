// The position as address parameters. Turns and calls count from 1, as they do on screen.

export const VIEWS = ["replay", "map", "tokens"];

export function readAddress(model, parameters) {
  const view = parameters.get("view");
  return { step: addressedStep(model, parameters), view: VIEWS.includes(view) ? view : "replay" };
}

function addressedStep(model, parameters) {
  const key = parameters.get("at");
  const turn = model.turns.find((found) => found.key === key) ?? model.turn(Number(parameters.get("turn")));
  if (turn) return model.stepOfTurn(turn.number);
  const call = model.calls.find((found) => found.key === key) ?? model.calls[Number(parameters.get("call")) - 1];
  if (call) return call.step;
  const findings = model.openFindings;
  return (findings.find((finding) => finding.severity === "error") ?? findings[0])?.step ?? 0;
}

export function addressOf(model, { step, view }) {
  const { turn, call } = model.steps[step];
  const position = call && !(turn && model.stepOfTurn(turn) === step) ? { call: call.index + 1 } : { turn };
  return view === "replay" ? position : { ...position, view };
}
