import { h } from "./dom.js";
import { press } from "./keys.js";
import { choices, count, more, notice, result } from "./parts.js";
import { api, known, post } from "./service.js";
import { readOnlyNote, steerButton } from "./steer.js";
import { linked } from "./text.js";

const STEP = 20;
const PERIODS = [["", "Any time"], ["7d", "7 days"], ["30d", "30 days"]];

export function reviewView({ values, set, draw }) {
  const seen = new Map(); // what was marked here stays in its place, so that it can be undone
  let [listed, failure] = [[], ""];

  async function load() {
    const found = await api("page/review", { n: Number(values.n) || STEP, since: values.since });
    const entries = [...found.entries];
    for (const entry of entries) if (entry.fingerprint !== seen.get(entry.id)?.fingerprint) seen.delete(entry.id);
    listed.forEach((entry, place) => seen.has(entry.id) && !entries.some(({ id }) => id === entry.id) && entries.splice(place, 0, entry));
    return { ...found, entries: (listed = entries) };
  }

  async function mark(entry, isSeen) {
    failure = await post("page/mark", { id: entry.id, seen: isSeen, fingerprint: entry.fingerprint }).then(() => "", (error) => error.message);
    if (!failure) isSeen ? seen.set(entry.id, entry) : seen.delete(entry.id);
    draw();
    await known.refresh();
  }

  function markAndGoOn() {
    const card = document.activeElement.closest("li[data-key]");
    press(".mark");
    card?.nextElementSibling?.querySelector("[data-item]").focus();
  }

  function undoLast() {
    const last = [...seen.values()].at(-1);
    if (!last) return;
    [...document.querySelectorAll("main li[data-key]")].find((item) => item.dataset.key === last.id)?.querySelector("[data-item]").focus();
    mark(last, false);
  }

  function card(entry) {
    const isSeen = seen.has(entry.id);
    const risks = [...(entry.changed ? ["changed since it was seen"] : []), ...entry.risks].map((risk) => h("span", { class: "tag warn" }, linked(risk)));
    const button = known.mayWrite
      ? h("button", { type: "button", class: "mark", onclick: () => mark(entry, !isSeen) }, isSeen ? "Undo" : "Mark as seen")
      : h("code", { class: "command" }, `bd-related review --done ${/^[\w.-]+$/.test(entry.id) ? entry.id : "ID"}`);
    const item = result(entry, h("div", { class: "actions" }, h("div", { class: "risks" }, isSeen ? h("span", { class: "tag" }, "seen") : risks), steerButton(entry), button));
    item.classList.toggle("seen", isSeen);
    return item;
  }

  function body({ entries, total, risky }) {
    if (!entries.length) return notice("Nothing waits for review", "A decision comes back here when its text changes.");
    const how = known.mayWrite ? [h("kbd", {}, "s"), " marks the focused one as seen, and ", h("kbd", {}, "u"), " undoes the last mark."] : readOnlyNote();
    const waiting = entries.filter((entry) => !seen.has(entry.id)).length;
    return [
      h("p", { class: "summary" }, `${count(total, "decision")} not yet seen, ${risky.toLocaleString("en")} with a risk; the riskiest first. `, how),
      failure && h("p", { class: "failure", role: "alert" }, failure),
      h("ol", { class: "list" }, entries.map(card)),
      waiting < total && more(`Show more (${total - waiting})`, () => set({ n: waiting + STEP })),
    ];
  }

  const head = () => h("div", { class: "head" }, h("h1", {}, "Review"), choices("Period", PERIODS, values.since, (since) => (seen.clear(), set({ since, n: "" }))));
  const keys = { s: markAndGoOn, u: undoLast };
  return { title: "Review", width: "narrow", load, head, body, keys };
}
