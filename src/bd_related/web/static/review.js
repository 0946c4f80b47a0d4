import { h } from "./dom.js";
import { press } from "./keys.js";
import { attempt, say } from "./messages.js";
import { choices, count, dateInput, endOf, more, notice, otherSide, result } from "./parts.js";
import { currentEntry } from "./place.js";
import { api, known, post } from "./service.js";
import { fileButton, isInTracker, readOnlyNote, steer, steerButton } from "./steer.js";
import { linked } from "./text.js";

const STEP = 20;
const PERIODS = [["", "Any time"], ["7d", "7 days"], ["30d", "30 days"]];

export function reviewView({ values, set, draw }) {
  // What was marked here stays in its place, also after Back or a reload, so that it can be undone.
  const store = `${currentEntry()} marks`;
  const marked = new Map(JSON.parse(sessionStorage.getItem(store)));
  const keep = () => sessionStorage.setItem(store, JSON.stringify([...marked]));
  const period = () => ({ since: values.since ?? "", before: endOf(values.until) });
  const choose = (changes) => (marked.clear(), keep(), set({ ...changes, n: "" }));
  let listed = [];

  async function load() {
    const found = await api("page/review", { n: Number(values.n) || STEP, seen: values.seen, ...period() });
    const entries = found.entries.filter((entry) => entry.risks.length || values.routine || values.seen || !(found.risky || [...marked.values()].some(({ entry }) => entry.risks.length)));
    for (const entry of entries) if (entry.fingerprint !== marked.get(entry.id)?.entry.fingerprint) marked.delete(entry.id);
    for (const { entry, place } of [...marked.values()].sort((a, b) => a.place - b.place)) if (!entries.some(({ id }) => id === entry.id)) entries.splice(place, 0, entry);
    return { ...found, entries: (listed = entries) };
  }

  const isSeen = (entry) => marked.has(entry.id) !== Boolean(values.seen);

  async function toggle(entry) {
    if (!(await attempt(post("page/mark", { id: entry.id, seen: !isSeen(entry), fingerprint: entry.fingerprint })))) return;
    if (!marked.delete(entry.id)) marked.set(entry.id, { entry, place: listed.findIndex(({ id }) => id === entry.id) });
    keep();
    draw();
    await known.refresh();
  }

  async function markMany(routine) {
    const done = await attempt(post("page/mark-many", { routine, ...period() }));
    const undo = () => attempt(post("page/mark", { ids: done.ids, seen: false })).then(known.refresh);
    if (done) say(`Marked ${count(done.ids.length, "entry", "entries")} as seen.`, { offer: done.ids.length > 0 && ["Take that back", undo] });
    await known.refresh();
  }

  function markAndGoOn() {
    const card = document.activeElement.closest("li[data-key]");
    press(".mark");
    card?.nextElementSibling?.querySelector("[data-item]").focus();
  }

  function undoLast() {
    const last = [...marked.values()].at(-1)?.entry;
    if (!last) return;
    document.querySelector(`main li[data-key="${CSS.escape(last.id)}"] [data-item]`)?.focus();
    toggle(last);
  }

  function card(entry) {
    const risks = [...(entry.changed ? ["changed since it was seen"] : []), ...entry.risks].map((risk) => h("span", { class: "tag warn" }, linked(risk)));
    const button = known.mayWrite
      ? h("button", { type: "button", class: "mark", onclick: () => toggle(entry) }, isSeen(entry) ? "Undo" : "Mark as seen")
      : h("code", { class: "command" }, `bd-related review --${isSeen(entry) ? "undo" : "done"} ${/^[\w.-]+$/.test(entry.id) ? entry.id : "ID"}`);
    const fields = { description: `Left open in ${entry.id}: ${entry.open_point}` };
    const followUp = entry.open_point && isInTracker(entry) && h("button", { type: "button", onclick: () => steer(entry.id, "create", { fields }) }, "Follow up");
    const actions = h("div", { class: "actions" }, h("div", { class: "risks" }, isSeen(entry) ? h("span", { class: "tag" }, "seen") : risks), steerButton(entry), followUp, button);
    const item = result(entry, entry.reverses && otherSide("Earlier:", entry.reverses), actions);
    item.classList.toggle("seen", isSeen(entry));
    return item;
  }

  function rest({ entries, total, risky, seen }) {
    const [shown, routine] = [entries.filter((entry) => !marked.has(entry.id)).length, total - risky];
    const isFolded = !values.seen && !values.routine && entries.every((entry) => entry.risks.length);
    const left = (values.seen ? seen : isFolded ? risky : total) - shown;
    const all = (text, onlyRoutine) => known.mayWrite && h("button", { type: "button", onclick: () => markMany(onlyRoutine) }, text);
    const steps = [isFolded && h("button", { type: "button", onclick: () => set({ routine: "true" }) }, "List them"), all("Mark them all", true)];
    return [
      left > 0 && more(`Show more (${left})`, () => set({ n: shown + STEP })),
      !values.seen && routine > 0 && h("div", { class: "card actions fold" }, h("span", {}, `${count(routine, "entry is", "entries are")} routine.`), steps),
      !values.seen && values.until && total > 0 && h("div", { class: "actions fold" }, all(`Mark all ${total} up to ${values.until}`, false)),
    ];
  }

  function body(found) {
    const { entries, total, risky, seen } = found;
    const hidden = found.hidden > 0 && `The period hides ${count(found.hidden, "more that waits", "more that wait")}. `;
    if (!entries.length) return notice(values.seen ? "Nothing is marked as seen" : hidden ? "Nothing waits in this period" : "Nothing waits for review", hidden, "A decision comes back here when its text changes.");
    const how = known.mayWrite ? [h("kbd", {}, "s"), " marks the focused one as seen, and ", h("kbd", {}, "u"), " undoes the last mark."] : readOnlyNote();
    const counts = values.seen ? `${count(seen, "decision")} seen. ` : `${risky.toLocaleString("en")} of ${count(total, "unseen decision")} need a person. `;
    return [h("p", { class: "summary" }, counts, hidden, how), h("ol", { class: "list" }, entries.map(card)), rest(found)];
  }

  const head = () => [
    h("div", { class: "head" }, h("h1", {}, "Review"), choices("Which", [["", "Waiting"], ["true", "Seen"]], values.seen, (seen) => choose({ seen })), fileButton()),
    h("div", { class: "head" }, choices("Period", PERIODS, values.since, (since) => choose({ since })), dateInput("From", values.since, (since) => choose({ since })), dateInput("Up to", values.until, (until) => choose({ until }))),
  ];
  return { title: "Review", width: "narrow", load, head, body, keys: { s: markAndGoOn, u: undoLast } };
}
