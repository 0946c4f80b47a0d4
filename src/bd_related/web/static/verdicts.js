// Pinning, retracting and muting with one key, and the list of what stands.
import { h } from "./dom.js";
import { attempt, say } from "./messages.js";
import { notice, titleLink, verdictNote } from "./parts.js";
import { api, known, post } from "./service.js";
import { readOnlyNote, steer } from "./steer.js";

async function give(verdict, id, undo) {
  if (!known.mayWrite) return say(`${readOnlyNote()} Or run: bd-related ${verdict} ${/^[\w.-]+$/.test(id) ? id : "ID"}${undo ? " --undo" : ""}`);
  const done = await attempt(post("page/verdict", { verdict, id, undo }));
  if (done) say(done.message, { offer: !undo && ["Take it back", () => give(verdict, id, true)] });
  await known.refresh();
}

/** On the focused card, or else on the ticket that the page is about. The same key takes it back. */
export function toggle(verdict) {
  const card = document.activeElement.closest("main li[data-id]") ?? document.querySelector(".ticket > header");
  if (!card) return say("Move to a ticket first, with j or k.");
  const undo = card.dataset.verdict === verdict;
  return verdict === "retract" && !undo ? steer(card.dataset.id, verdict) : give(verdict, card.dataset.id, undo);
}

export function verdictsView() {
  function row({ verdict, document, overruled }) {
    const scope = [...verdict.when.map((words) => `when “${words}”`), ...verdict.paths, verdict.statement && `only “${verdict.statement}”`];
    const tags = [...scope, overruled && "no effect, since a person has said otherwise", !document && "not found"].filter(Boolean);
    const undo = !overruled && h("button", { type: "button", onclick: () => give(verdict.verdict, verdict.id, true) }, "Undo");
    const title = document && document.type !== "commit" ? titleLink(document) : h("span", { class: "title", tabindex: -1, "data-item": true }, document?.title ?? verdict.id);
    const actions = h("div", { class: "actions" }, h("div", { class: "risks" }, h("span", { class: "id" }, verdict.id.slice(0, 60)), tags.map((tag) => h("span", { class: "tag" }, tag))), undo);
    return h("li", { class: "card result", "data-key": `${verdict.id} ${verdict.at}`, "data-id": verdict.id, "data-verdict": verdict.verdict }, title, verdictNote(verdict), actions);
  }
  const how = () => ["On any ticket, ", h("kbd", {}, "p"), " pins it, ", h("kbd", {}, "x"), " retracts it and ", h("kbd", {}, "m"), " mutes it. The same key takes that back."];
  const body = ({ verdicts }) => (verdicts.length ? [h("p", { class: "summary" }, how()), h("ol", { class: "list" }, verdicts.map(row))] : notice("No verdicts yet", how()));
  return { title: "Verdicts", width: "narrow", load: () => api("page/verdicts"), head: () => h("div", { class: "head" }, h("h1", {}, "Verdicts")), body };
}
