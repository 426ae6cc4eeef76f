// The words for places, verdicts and parts. Each key is also a CSS class and, for the charts, a colour.

export const PLACES = {
  window: "Window",
  core: "Core memory",
  summary: "Summary",
  recalled: "Recalled",
  archive: "Archive",
  unknown: "Not recorded",
};

/** A verdict's place, as a colour and the words that follow "it was". */
export const FACT_PLACES = {
  window: ["window", "in the window"],
  core: ["core", "in core memory"],
  summary: ["summary", "in the summary"],
  injected: ["recalled", "injected"],
  recalled: ["recalled", "recalled"],
  archive: ["archive", "outside the prompt"],
  earlier_conversation: ["archive", "in an earlier conversation"],
  unrecorded: ["unknown", "never recorded"],
};

/** A status, a short label and a title. A verdict that is a finding takes the finding's title. */
export const VERDICTS = {
  in_view: { status: "ok", label: "In view", title: "The fact was in the prompt" },
  recalled: { status: "ok", label: "Recalled", title: "A search brought the fact back" },
  cannot_judge: { status: "unknown", label: "Cannot judge", title: "This turn cannot be judged" },
  unasked_search: { status: "error", label: "Never searched" },
  search_miss: { status: "error", label: "Search missed" },
  ignored_evidence: { status: "error", label: "Evidence ignored" },
  stale_fact: { status: "error", label: "Stale fact" },
};

export const PARTS = {
  instructions: "Instructions",
  tools: "Tool schemas",
  core: "Core memory",
  summary: "Summary",
  window: "Window",
  tool_results: "Tool results",
  unrecorded: "Not recorded",
};

export const SPEAKERS = {
  instructions: "Instructions",
  summary: "Summary",
  injected: "Injected",
  person: "User",
  reply: "Agent",
  tool_call: "Tool call",
  tool_result: "Result",
  notice: "Notice",
};
