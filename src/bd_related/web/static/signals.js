// Each signal's share of a result's score, in words.
import { h, styled } from "./dom.js";
import { words } from "./parts.js";

const [NAMED_SHARE, LEAST_SHARE] = [0.08, 0.005];
const MEANINGS = {
  words: "shared words",
  bm25: "many of this ticket's words",
  title: "its title is spoken of here",
  rare_words: "shared rare names",
  same_template: "only the same template",
  meaning: "close in meaning",
  link: "linked to this ticket",
  builds_on: "this ticket points to it",
  sibling: "same parent",
  neighbours: "linked to similar tickets",
  much_cited: "often cited lately",
  fresh: "open, or closed lately",
  filed_together: "filed at the same time",
  just_worked_on: "just worked on",
  open_when_filed: "open when this was filed",
  stale: "its code is gone",
  replaces: "replaces a better match",
};

export function shares({ signals }) {
  const parts = Object.entries(signals).map(([name, share]) => ({ name, share, text: `${MEANINGS[name] ?? words(name)} ${Math.round(share * 100)}%` }));
  const bar = parts.filter((part) => part.share > 0).map(({ name, share, text }) => styled(h("span", { "data-signal": name, title: text }), "flex-grow", share * 100));
  const key = (part) => h("span", { class: "key", "data-signal": part.name }, part.text);
  const small = parts.filter((part) => Math.abs(part.share) < NAMED_SHARE && Math.abs(part.share) >= LEAST_SHARE);
  return h(
    "div",
    { class: "shares", title: "Why it ranks here: each reason's share of its score" },
    h("div", { class: "stack" }, bar),
    parts.filter((part) => Math.abs(part.share) >= NAMED_SHARE).map(key),
    small.length > 0 && h("details", {}, h("summary", {}, `${small.length} smaller`), small.map(key)),
  );
}
