// The difference between two texts.

import { h } from "./dom.js";
import { longText } from "./widgets.js";

const LARGEST_TABLE = 1e6;
const MOST_WORD_PARTS = 10;

const words = (text) => text.match(/\s+|[\p{L}\p{N}]+|[^]/gu) ?? [];
const sentences = (text) => text.split(/(?<=[.!?] |\n)/);

/** `[tag, text]` pairs, where the tag is `same`, `del` or `ins`. */
function difference(before, after, split) {
  const [a, b] = [split(before), split(after)];
  const shortest = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shortest && a[head] === b[head]) head++;
  while (head + tail < shortest && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const middle = aligned(a.slice(head, a.length - tail), b.slice(head, b.length - tail));
  return joined([["same", a.slice(0, head).join("")], ...middle, ["same", a.slice(a.length - tail).join("")]]);
}

/** By longest common subsequence, unless that would stall the page. */
function aligned(a, b) {
  if (a.length * b.length > LARGEST_TABLE)
    return [
      ["del", a.join("")],
      ["ins", b.join("")],
    ];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  const equal = (i, j) => a[i] === b[j];
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = equal(i, j) ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const parts = [];
  for (let i = 0, j = 0; i < a.length || j < b.length;) {
    if (equal(i, j)) {
      parts.push(["same", a[i++]]);
      j++;
    } else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) parts.push(["del", a[i++]]);
    else parts.push(["ins", b[j++]]);
  }
  return parts;
}

/** Changes with only a space or comma between them read better as one. */
function joined(parts) {
  const result = [];
  let [del, ins] = ["", ""];
  parts.forEach(([tag, text], index) => {
    const changesAgain = parts.slice(index + 1, index + 3).some(([next]) => next !== "same");
    const bridges = /^[ ,]$/.test(text) && (del || ins) && changesAgain;
    if (tag !== "same" || bridges) {
      if (tag !== "ins") del += text;
      if (tag !== "del") ins += text;
    } else if (del || ins || !result.length) {
      result.push(["del", del], ["ins", ins], ["same", text]);
      del = ins = "";
    } else result.at(-1)[1] += text;
  });
  return result.filter(([, text]) => text);
}

/** Unchanged text is cut down to `context` characters beside each change. */
export function diffText(before, after, context = 120) {
  const byWord = difference(before, after, words);
  // A text that was rewritten shares only stray words with the old one, and is easier to read a sentence at a time.
  const parts = byWord.length > MOST_WORD_PARTS ? difference(before, after, sentences) : byWord;
  const shown = parts.map(([tag, text], index) => {
    if (tag !== "same") return h(tag, longText(text));
    if (text.length <= 2 * context) return text;
    return [
      index > 0 && text.slice(0, context),
      h("span.faint", " … "),
      index < parts.length - 1 && text.slice(-context),
    ];
  });
  return h(".text.diff", { dir: "auto" }, shown);
}
