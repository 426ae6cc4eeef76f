const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const SIGNIFICANT = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const CENTS = new Intl.NumberFormat("en", { minimumFractionDigits: 2, maximumFractionDigits: 2 });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const UNKNOWN = "–";
export const known = (value) => value !== undefined && value !== null;

export const whole = (value) => (known(value) ? WHOLE.format(value) : UNKNOWN);
export const compact = (value) => COMPACT.format(value);
export const significant = (value) => SIGNIFICANT.format(value);
export const percent = (share) => (known(share) ? `${Math.round(share * 100)}%` : UNKNOWN);
export const plural = (count, one, many = `${one}s`) => `${whole(count)} ${count === 1 ? one : many}`;
export const moment = (ns) => MOMENT.format(ns / 1e6);

/** Our tokenizer's counts carry a tilde; the provider's do not. */
export const tokens = (count, reported) => (known(count) && !reported ? "~" : "") + whole(count);

export function money(dollars) {
  if (!known(dollars)) return UNKNOWN;
  const amount = Math.abs(dollars);
  return `${dollars < 0 ? "−" : ""}$${(amount >= 1 ? CENTS : SIGNIFICANT).format(amount)}`;
}

export function duration(ns) {
  return ns >= 1e9 ? `${SIGNIFICANT.format(ns / 1e9)} s` : `${SIGNIFICANT.format(Math.round(ns / 1e4) / 100)} ms`;
}

export function oneLine(text, length = 160) {
  const line = text
    .slice(0, length * 4)
    .replace(/\s+/g, " ")
    .trim();
  return line.length > length ? `${line.slice(0, length)}…` : line;
}

/** Null when no value is known, so that an unknown total never reads as zero. */
export function sum(values) {
  const present = values.filter(known);
  return present.length ? present.reduce((total, value) => total + value) : null;
}

export function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
