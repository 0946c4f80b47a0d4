// Ticket text on the page: highlights, links to the tickets that it names, and the passage that was quoted.
import { h } from "./dom.js";
import { known, queryString } from "./service.js";

const QUOTE_CHARS = 200;
const WORD = /[A-Za-z0-9_]+(?:[-.][A-Za-z0-9_]+)+/g;
const DECORATION = /\x1b\[[0-9;?]*[A-Za-z]|^#{1,6} |^```\w*$|\n\s*(?=\n)/gm;
const BOLD = /(?<![\w/*)])\*\*(?![\s/*])[^*\n]+(?<![\s/])\*\*(?![\w/*])/g;

/** `elsewhere` is the folder of the other tracker that has it. */
export function ticketHref(id, quote, elsewhere) {
  const passage = quote && quote.field !== "title" ? { field: quote.field, quote: Array.from(quote.text).slice(0, QUOTE_CHARS).join("") } : {};
  return `#/ticket/${encodeURIComponent(id)}${queryString({ ...passage, elsewhere })}`;
}

export function linked(text) {
  const parts = [];
  let done = 0;
  for (const { 0: word, index } of text.matchAll(WORD)) {
    if (!known.ids.has(word)) continue;
    parts.push(text.slice(done, index), h("a", { href: ticketHref(word) }, word));
    done = index + word.length;
  }
  return [...parts, text.slice(done)];
}

/** Without Markdown's decoration. Spans count code points, as Python does. */
export function marked(text, spans = [], show = (plain) => plain) {
  const units = text.split("");
  for (const { 0: found, index } of text.matchAll(DECORATION)) units.fill("", index, index + found.length);
  for (const { 0: found, index } of text.matchAll(BOLD)) units.fill("", index, index + 2).fill("", index + found.length - 2, index + found.length);
  const points = Array.from(text);
  const at = (point) => points.slice(0, point).join("").length;
  const plain = (from, to) => show(units.slice(at(from), at(to)).join(""));
  let done = 0;
  const parts = spans.map(([start, end]) => [plain(done, start), h("mark", {}, plain(start, (done = end)))]);
  return [parts, plain(done, points.length)];
}

function textNodes(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes;
}

export function linkIds(element) {
  for (const node of textNodes(element)) if (!node.parentElement.closest("a")) node.replaceWith(...linked(node.data));
}

/** By its letters alone, since rendering has taken the markup and the list numbers out. Says whether it was found. */
export function markQuote(element, quote) {
  const lettersOf = (text) => [...text.matchAll(/\p{L}/gu)];
  const letters = textNodes(element).flatMap((node) => lettersOf(node.data).flatMap(({ 0: letter, index }) => letter.split("").map((unit, n) => ({ node, unit, at: index + n }))));
  const wanted = lettersOf(quote.split(/\[masked\]|\]\(/)[0]).join("");
  const start = wanted ? letters.map(({ unit }) => unit).join("").indexOf(wanted) : -1;
  if (start < 0) return false;
  for (const [node, own] of Map.groupBy(letters.slice(start, start + wanted.length), (letter) => letter.node)) {
    const range = new Range();
    range.setStart(node, own[0].at);
    range.setEnd(node, own.at(-1).at + 1);
    range.surroundContents(h("mark", { class: "quoted" }));
  }
  return true;
}
