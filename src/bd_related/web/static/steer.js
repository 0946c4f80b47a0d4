// The dialog that changes a ticket. It stands outside the view, so no refresh touches what is being typed.
import { h, patch } from "./dom.js";
import { allDrafts, draftFor, dropDraft, keepDraft } from "./drafts.js";
import { commandFor, inputsFor, requestFor, VERBS } from "./forms.js";
import { attempt, say } from "./messages.js";
import { choices, words } from "./parts.js";
import { api, known, post } from "./service.js";

const [dialog, unsaved] = ["steer", "unsaved"].map((id) => document.getElementById(id));
const NAMES = { comment: "Comment", edit: "Edit", close: "Close", reopen: "Reopen", block: "Blockers", create: "File a ticket", pin: "Pin", retract: "Retract", delete: "Delete" };
const DONE = { comment: "Commented on", edit: "Saved", close: "Closed", reopen: "Reopened", block: "Added a blocker to", unblock: "Removed a blocker from", create: "Filed", delete: "Deleted" };
const NO_TICKET = { ticket: { id: "", title: "A new ticket" }, editable: {}, links: [] };

export const isInTracker = (ticket) => !ticket.archived && ticket.status !== "recorded";
export const readOnlyNote = () => (known.writes ? "To change things from here, open the link that bd-related serve printed." : "To change things from here, start bd-related serve with --write.");
export const steerButton = (ticket) => h("button", { type: "button", class: "steer quiet", title: "Change", "aria-label": `Change ${ticket.id}`, onclick: () => steer(ticket.id) }, "⋯");
export const fileButton = () => h("button", { type: "button", class: "file", onclick: () => steer("", "create") }, "New ticket");

export function actionsOf(ticket) {
  const own = isInTracker(ticket) ? ["comment", "edit", ticket.status === "closed" ? "reopen" : "close", "block", "create", "pin", "retract", "delete"] : ["pin", "retract"];
  return (ticket.id ? own : ["create"]).map((action) => [action, NAMES[action]]);
}

/** `fields` are what a fresh form starts with, and `message` stands in it. */
export async function steer(id, action, { fields = {}, message = "" } = {}) {
  const detail = id ? await attempt(api(`page/ticket/${encodeURIComponent(id)}`, { fresh: true })) : NO_TICKET;
  const draft = draftFor(id, action); // whose ticket may be gone
  if (detail || draft) show(detail ?? { ...NO_TICKET, ticket: { id, title: "" } }, action, fields, message);
}

export function startSteering() {
  dialog.addEventListener("close", () => (sessionStorage.removeItem("dialog"), showUnsaved()));
  dialog.addEventListener("keydown", (event) => {
    const isSend = event.key === "Enter" && (event.ctrlKey || event.metaKey);
    const confirms = isSend || (event.key === "Enter" && !event.target.matches("textarea")) || (event.key === " " && event.target.matches("button"));
    if (event.repeat && confirms) event.preventDefault(); // a held key must not answer a warning
    else if (isSend) event.preventDefault(), dialog.querySelector("form").requestSubmit();
  });
  addEventListener("drafts", showUnsaved);
  showUnsaved();
  const open = JSON.parse(sessionStorage.getItem("dialog"));
  if (open) steer(open.id, open.action);
}

function showUnsaved() {
  const row = ({ id, action }) => h("p", { class: "message", "data-key": `${action} ${id}` }, h("span", {}, `Not yet sent: ${NAMES[action]}${id && ` on ${id}`}.`), h("button", { type: "button", onclick: () => steer(id, action) }, "Show"));
  patch(unsaved, h("div", {}, dialog.open ? [] : allDrafts().map(row)));
}

function show(detail, wanted, fields = {}, message = "") {
  const { id, title } = detail.ticket;
  const drafted = allDrafts().filter((draft) => draft.id === id).map((draft) => [draft.action, NAMES[draft.action]]);
  const actions = [...new Map([...actionsOf(detail.ticket), ...drafted])];
  const action = actions.some(([name]) => name === wanted) ? wanted : actions[0][0];
  const tabs = choices("Action", actions, action, (next) => show(detail, next));
  for (const [name] of drafted) tabs.querySelector(`[name="Action ${name}"]`).classList.add("drafted");
  dialog.replaceChildren(h("h2", {}, h("span", { class: "id" }, id), " ", title), actions.length > 1 ? tabs : "", form(detail, action, fields, message));
  sessionStorage.setItem("dialog", JSON.stringify({ id, action }));
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("input, textarea")?.focus();
  showUnsaved();
}

/** A draft holds only what the person has changed, and in `was` the ticket as they saw it when they began. */
function form(detail, action, fields, message) {
  const { ticket, editable } = detail;
  const [kept, base] = [draftFor(ticket.id, action), action === "edit" ? editable : {}];
  const start = action === "create" && ticket.type === "epic" ? { parent: ticket.id } : {};
  const draft = kept ?? { id: ticket.id, action, text: "", fields: { ...start, ...fields }, was: { ...editable, close_reason: action === "edit" ? "" : editable.close_reason } };
  let confirmed = {}; // what a warning has shown. It is not kept, so that the warning comes again after Cancel

  const discard = h("button", { type: "button", onclick: () => (dropDraft(draft), show(detail, action)) }, "Discard");
  const restored = kept && h("p", { class: "restored" }, "What you typed before is still here. ", discard);
  const failure = h("div", { class: "failure", role: "alert" }, message);
  const command = h("code", { class: "command" }, commandFor(draft));
  const submit = h("button", { class: action === "delete" ? "danger" : "primary" }, known.mayWrite ? VERBS[action] : "Copy the command");

  function oninput({ target: { name, value } }) {
    if (name === "text") draft.text = value;
    else {
      if (!(name in draft.fields) && name in base) draft.was[name] = base[name];
      draft.fields[name] = value;
      if (value === (name in base ? draft.was[name] : "")) delete draft.fields[name];
    }
    keepDraft(draft);
    command.textContent = commandFor(draft);
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (submit.disabled) return;
    if (!known.mayWrite) return getSelection().selectAllChildren(command), navigator.clipboard?.writeText(command.textContent).catch(() => {});
    submit.disabled = true;
    const sent = JSON.stringify(draftFor(ticket.id, action));
    const ownPage = document.querySelector(`.ticket > header[data-id="${CSS.escape(ticket.id)}"]`) && location.hash;
    const [done, error] = await post(...requestFor({ ...draft, ...confirmed })).then((found) => [found], (fault) => [null, fault]);
    submit.disabled = false;
    const isShown = dialog.open && dialog.contains(element);
    if (done && JSON.stringify(draftFor(ticket.id, action)) === sent) dropDraft(draft);
    if (done) return finish(action, done, isShown, action === "delete" && ownPage === location.hash);
    if (!isShown) return say(`${NAMES[action]} on ${ticket.id || "a new ticket"} failed: ${error.message}`, { failed: true });
    const theirs = Object.entries(error.now ?? {}).map(([name, value]) => [h("p", {}, `The ${words(name)} is now:`), h("pre", {}, value || "(none)")]);
    failure.replaceChildren(h("p", {}, error.message), ...theirs.flat());
    if (error.now) confirmed = { ...confirmed, was: { ...draft.was, ...confirmed.was, ...error.now } };
    else if (action === "close" && error.message.includes("--force")) confirmed = { ...confirmed, force: true };
    else return;
    submit.textContent = action === "edit" ? "Overwrite with mine" : `${VERBS[action]} anyway`;
  }

  async function unblock(other) {
    if (!known.mayWrite) return (command.textContent = commandFor({ ...draft, text: other }).replace("dep add", "dep remove"));
    await post("page/change", { id: ticket.id, action: "unblock", text: other }).then((done) => finish("unblock", done, true), (error) => (failure.textContent = error.message));
  }

  const buttons = h("div", { class: "actions" }, h("button", { type: "button", onclick: () => dialog.close() }, "Cancel"), submit);
  const element = h("form", { oninput, onsubmit }, restored, inputsFor(draft, { ...base, ...draft.fields }, detail, unblock), failure, !known.mayWrite && [command, h("p", { class: "none" }, readOnlyNote())], buttons);
  return element;
}

/** A deleted ticket's own page has nothing left to show. */
async function finish(action, done, isShown, isPageGone = false) {
  if (isShown) dialog.close();
  if (action !== "delete") known.ids.add(done.ids[0]);
  say(done.message || `${DONE[action]} ${done.ids[0]}.`);
  if (isPageGone) return location.replace("#/board");
  await known.refresh();
}
