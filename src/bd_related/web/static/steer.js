// Changing a ticket. The dialog stands outside the view, so no refresh touches what is being typed.
import { h } from "./dom.js";
import { choices, words } from "./parts.js";
import { api, known, post } from "./service.js";

const dialog = document.getElementById("steer");
const STATUSES = ["open", "in_progress", "blocked", "deferred"];
const drafts = new Map(); // by ticket and action; a draft lasts until it is saved

export const canSteer = (ticket) => !ticket.archived && ticket.status !== "recorded";
export const actionsOf = (ticket) => [["comment", "Comment"], ["edit", "Edit"], ticket.status === "closed" ? ["reopen", "Reopen"] : ["close", "Close"], ["delete", "Delete"]];
export const readOnlyNote = () => (known.writes ? "To change things from here, open the link that bd-related serve printed." : "To change things from here, start bd-related serve with --write.");
export const steerButton = (ticket) =>
  canSteer(ticket) && h("button", { type: "button", class: "steer quiet", title: "Change", "aria-label": `Change ${ticket.id}`, onclick: () => steer(ticket.id, "comment") }, "⋯");

/** A card was dropped on a column. Only what needs words, or has failed, opens the dialog. */
export async function moveTo(ticket, status) {
  if (!ticket || ticket.status === status) return;
  if (status === "closed") return steer(ticket.id, "close");
  const reopens = ticket.status === "closed" && status === "open";
  const change = { id: ticket.id, action: reopens ? "reopen" : "edit", fields: reopens ? {} : { status }, was: { status: ticket.status } };
  const failure = known.mayWrite ? await post("page/change", change).then(() => null, (error) => error) : {};
  return failure ? steer(ticket.id, change.action, change.fields, failure.message) : known.refresh();
}

export async function steer(id, action, preset = {}, message = "") {
  const detail = await api(`page/ticket/${encodeURIComponent(id)}`).catch((error) => ({ error }));
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  if (detail.error) dialog.replaceChildren(h("p", { class: "failure", role: "alert" }, detail.error.message), cancel);
  else dialog.replaceChildren(...panel(detail, action, preset, message, cancel));
  if (!dialog.open) dialog.showModal();
  dialog.querySelector("input, textarea")?.focus();
}

function panel({ ticket, editable }, action, preset, message, cancel) {
  const key = `${ticket.id} ${action}`;
  // Only what the person has changed is kept, each field with the value that it had when they began.
  const draft = drafts.get(key) ?? drafts.set(key, { id: ticket.id, action, text: "", fields: {}, was: {} }).get(key);
  const setField = (name, value) => {
    draft.was[name] ??= editable[name];
    draft.fields[name] = value;
    if (value === draft.was[name]) for (const part of [draft.fields, draft.was]) delete part[name];
  };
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
    if (!known.mayWrite) return getSelection().selectAllChildren(command), navigator.clipboard?.writeText(command.textContent).catch(() => {});
    submit.disabled = true;
    const error = await post("page/change", draft).then(() => null, (fault) => fault);
    submit.disabled = false;
    if (!error) return drafts.delete(key), dialog.close(), known.refresh();
    const theirs = Object.entries(error.now ?? {}).map(([name, value]) => [h("p", {}, `The ${name} is now:`), h("pre", {}, value)]);
    failure.replaceChildren(h("p", {}, error.message), ...theirs.flat());
    if (error.now) Object.assign(draft.was, error.now), (submit.textContent = "Overwrite with mine");
  }

  const form = h("form", { oninput, onsubmit }, inputs(action, draft, { ...editable, ...draft.fields }), failure, !known.mayWrite && [command, h("p", { class: "none" }, readOnlyNote())], h("div", { class: "actions" }, cancel, submit));
  return [h("h2", {}, h("span", { class: "id" }, ticket.id), " ", ticket.title), choices("Action", actionsOf(ticket), action, (next) => steer(ticket.id, next)), form];
}

function inputs(action, draft, values) {
  const labelled = (text, input) => h("label", {}, text, input);
  const area = (name, value, rows, required) => Object.assign(h("textarea", { name, rows, required }), { value });
  const menu = (name, options, show) => h("select", { name }, [...new Set([...options, values[name]])].map((value) => h("option", { value, selected: value === values[name] }, show(value))));
  if (action === "delete") return h("p", {}, "Delete this ticket? That cannot be undone, and it will not be archived.");
  if (action !== "edit") {
    const text = { comment: "Comment", close: "Reason: what was decided, and what stays open", reopen: "Reason (optional)" }[action];
    return labelled(text, area("text", draft.text, 5, action !== "reopen"));
  }
  const menus = [labelled("Priority", menu("priority", ["0", "1", "2", "3", "4"], (value) => value && `P${value}`)), labelled("Status", menu("status", STATUSES, words))];
  return [labelled("Title", h("input", { name: "title", value: values.title, required: true })), labelled("Description", area("description", values.description, 10, false)), h("div", { class: "pair" }, menus)];
}

/** For a POSIX shell. */
function commandFor({ id, action, text, fields }) {
  const quoted = (word) => (/^[\w=./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);
  const options = { comment: ["comments", "add"], edit: ["update", ...Object.entries(fields).map(([name, value]) => `--${name}=${value}`)], delete: ["delete", "--force"] };
  const start = options[action] ?? [action, ...(text ? [`--reason=${text}`] : [])];
  return ["bd", ...start, "--", id, ...(action === "comment" ? [text] : [])].map(quoted).join(" ");
}
