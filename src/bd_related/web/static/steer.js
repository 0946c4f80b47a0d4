// Changing a ticket. The dialog stands outside the view, so no refresh touches what is being typed.
import { h } from "./dom.js";
import { choices, count, words } from "./parts.js";
import { api, known, post } from "./service.js";

const dialog = document.getElementById("steer");
const STATUSES = ["open", "in_progress", "blocked", "deferred"];
const BY_LINKS = "A ticket is under Blocked as long as another one blocks it, which `bd dep` changes. To hold it back, set its status.";
const drafts = new Map(); // by ticket and action; a draft lasts until it is saved

dialog.addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && dialog.querySelector("form")?.requestSubmit());

export const canSteer = (ticket) => !ticket.archived && ticket.status !== "recorded";
export const actionsOf = (ticket) => [["comment", "Comment"], ["edit", "Edit"], ticket.status === "closed" ? ["reopen", "Reopen"] : ["close", "Close"], ["delete", "Delete"]];
export const readOnlyNote = () => (known.writes ? "To change things from here, open the link that bd-related serve printed." : "To change things from here, start bd-related serve with --write.");
export const steerButton = (ticket) =>
  canSteer(ticket) && h("button", { type: "button", class: "steer quiet", title: "Change", "aria-label": `Change ${ticket.id}`, onclick: () => steer(ticket.id, "comment") }, "⋯");

/** A card was dropped on another column; Blocked has no `status`. What needs words or a second thought opens the dialog. */
export async function moveTo(ticket, status) {
  if (status === "closed") return steer(ticket.id, "close");
  if (ticket.status === "closed") return steer(ticket.id, "reopen");
  if (!status || ticket.status === status) return steer(ticket.id, "edit", {}, BY_LINKS);
  const change = { id: ticket.id, action: "edit", fields: { status }, was: { status: ticket.status } };
  if (status === "open" && ticket.status === "in_progress" && ticket.assignee) {
    change.fields.assignee = ""; // or no other agent could claim it
    change.was.assignee = ticket.assignee;
  }
  const failure = known.mayWrite ? await post("page/change", change).then(() => null, (error) => error) : {};
  return failure ? steer(ticket.id, "edit", change.fields, failure.message) : known.refresh();
}

export async function steer(id, action, preset = {}, message = "") {
  const detail = await api(`page/ticket/${encodeURIComponent(id)}`, { fresh: true }).catch((error) => ({ error }));
  show(detail, action, preset, message);
}

function show(detail, action, preset = {}, message = "") {
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  if (detail.error) dialog.replaceChildren(h("p", { class: "failure", role: "alert" }, detail.error.message), cancel);
  else dialog.replaceChildren(...panel(detail, action, preset, message, cancel));
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("input, textarea")?.focus();
}

function panel(detail, action, preset, message, cancel) {
  const { ticket, editable, links } = detail;
  const key = `${ticket.id} ${action}`;
  // Only what the person has changed is kept, each field with the value that it had when they began.
  const draft = drafts.get(key) ?? drafts.set(key, { id: ticket.id, action, text: "", fields: {}, was: {} }).get(key);
  const setField = (name, value) => {
    draft.was[name] ??= editable[name];
    draft.fields[name] = value;
    if (value === draft.was[name]) for (const part of [draft.fields, draft.was]) delete part[name];
  };
  const discard = h("button", { type: "button", onclick: () => (drafts.delete(key), show(detail, action)) }, "Discard");
  const unsaved = Object.keys(draft.fields).join(" and the ");
  const restored = unsaved && h("p", { class: "restored" }, `Your unsaved change to the ${unsaved} is still here. `, discard);
  if (action !== "edit") Object.assign(draft, { was: action === "comment" ? {} : { status: editable.status }, force: false });
  for (const [name, value] of Object.entries(preset)) setField(name, value);
  const failure = h("div", { class: "failure", role: "alert" }, message);
  const command = h("code", { class: "command" }, commandFor(draft));
  const verb = { comment: "Add comment", edit: "Save", close: "Close ticket", reopen: "Reopen ticket", delete: "Delete for good" }[action];
  const submit = h("button", { class: action === "delete" ? "danger" : "primary" }, known.mayWrite ? verb : "Copy the command");

  function oninput({ target: { name, value } }) {
    if (name === "text") draft.text = value;
    else setField(name, value);
    command.textContent = commandFor(draft);
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (submit.disabled) return;
    if (!known.mayWrite) return getSelection().selectAllChildren(command), navigator.clipboard?.writeText(command.textContent).catch(() => {});
    submit.disabled = true;
    const error = await post("page/change", draft).then(() => null, (fault) => fault);
    submit.disabled = false;
    if (!error) return drafts.delete(key), finish(ticket.id, action);
    const theirs = Object.entries(error.now ?? {}).map(([name, value]) => [h("p", {}, `The ${name} is now:`), h("pre", {}, value)]);
    failure.replaceChildren(h("p", {}, error.message), ...theirs.flat());
    if (error.now) Object.assign(draft.was, error.now), (submit.textContent = action === "edit" ? "Overwrite with mine" : `${verb} anyway`);
    else if (action === "close" && error.message.includes("--force")) (draft.force = true), (submit.textContent = `${verb} anyway`);
  }

  const asked = action === "delete" ? deletion(ticket, links) : inputs(action, draft, { ...editable, ...draft.fields });
  const form = h("form", { oninput, onsubmit }, restored, asked, failure, !known.mayWrite && [command, h("p", { class: "none" }, readOnlyNote())], h("div", { class: "actions" }, cancel, submit));
  return [h("h2", {}, h("span", { class: "id" }, ticket.id), " ", ticket.title), choices("Action", actionsOf(ticket), action, (next) => show(detail, next)), form];
}

/** The focus follows the card, which may have moved. A deleted ticket's own page has nothing left to show. */
async function finish(id, action) {
  dialog.close();
  if (action === "delete" && document.querySelector(".ticket > header")) return location.replace("#/board");
  await known.refresh();
  const card = [...document.querySelectorAll("main li[data-key]")].find((item) => item.dataset.key === id);
  if (!document.activeElement.closest("main li, dialog")) card?.querySelector("[data-item]")?.focus({ preventScroll: true });
}

function deletion(ticket, links) {
  const having = (relation) => links.filter((link) => link.relation === relation).length;
  const effects = [
    ticket.status === "in_progress" && `${ticket.assignee || "Somebody"} is at work on it.`,
    having("child") > 0 && `${count(having("child"), "ticket")} below it will have no parent.`,
    having("needed by") > 0 && `${count(having("needed by"), "ticket")} will no longer wait for it.`,
  ];
  return h("p", {}, ["Delete this ticket? That cannot be undone, and it will not be archived.", ...effects].filter(Boolean).join(" "));
}

function inputs(action, draft, values) {
  const labelled = (text, input) => h("label", {}, text, input);
  const area = (name, value, rows, required) => Object.assign(h("textarea", { name, rows, required }), { value });
  const menu = (name, options, show) => h("select", { name }, [...new Set([...options, values[name]])].map((value) => h("option", { value, selected: value === values[name] }, show(value))));
  if (action !== "edit") {
    const text = { comment: "Comment", close: "Reason: what was decided, and what stays open", reopen: "Reason (optional); bd erases the close reason" }[action];
    return labelled(text, area("text", draft.text, 5, action !== "reopen"));
  }
  const menus = [labelled("Priority", menu("priority", ["0", "1", "2", "3", "4"], (value) => value && `P${value}`)), labelled("Status", menu("status", STATUSES, words)), labelled("Assignee", h("input", { name: "assignee", value: values.assignee }))];
  return [labelled("Title", h("input", { name: "title", value: values.title, required: true })), labelled("Description", area("description", values.description, 10, false)), h("div", { class: "pair" }, menus)];
}

/** For a POSIX shell. */
function commandFor({ id, action, text, fields }) {
  const quoted = (word) => (/^[\w=./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);
  const options = { comment: ["comments", "add"], edit: ["update", ...Object.entries(fields).map(([name, value]) => `--${name}=${value}`)], delete: ["delete", "--force"] };
  const start = options[action] ?? [action, ...(text ? [`--reason=${text}`] : [])];
  return ["bd", ...start, "--", id, ...(action === "comment" ? [text] : [])].map(quoted).join(" ");
}
