// What the dialog asks for each action, what it sends, and the command that does the same.
import { h } from "./dom.js";
import { count, words } from "./parts.js";

const STATUSES = ["open", "in_progress", "blocked", "deferred"];
export const VERBS = { comment: "Add comment", edit: "Save", close: "Close ticket", reopen: "Reopen ticket", block: "Add blocker", create: "File ticket", pin: "Pin it", retract: "Retract it", delete: "Delete for good" };

const labelled = (text, input) => h("label", {}, text, input);
const line = (name, value = "", more = {}) => h("input", { name, value, ...more });
const area = (name, value = "", rows = 5, required = false) => Object.assign(h("textarea", { name, rows, required }), { value });
const menu = (name, value, options, show) => h("select", { name }, [...new Set([...options, value])].map((option) => h("option", { value: option, selected: option === value }, show(option))));
const priority = (value) => labelled("Priority", menu("priority", value, ["0", "1", "2", "3", "4"], (option) => option && `P${option}`));
const parts = (text = "") => text.split(",").map((part) => part.trim()).filter(Boolean);

/** `values` are the ticket's, under those of the draft. `unblock` removes one blocker. */
export function inputsFor({ action, text }, values, detail, unblock) {
  const { ticket, links, editable } = detail;
  const task = () => [labelled("Title", line("title", values.title, { required: true })), labelled("Description", area("description", values.description, action === "edit" ? 10 : 6))];
  const forms = {
    comment: () => labelled("Comment", area("text", text, 5, true)),
    close: () => labelled("Reason: what was decided, and what stays open", area("text", text, 5, true)),
    reopen: () => [editable.close_reason && h("div", { class: "failure" }, h("p", {}, "Reopening erases the close reason:"), h("pre", {}, editable.close_reason)), labelled("Why (optional). Any agent can then claim it", area("text", text))],
    edit: () => [task(), h("div", { class: "pair" }, priority(values.priority), labelled("Status", menu("status", values.status, STATUSES, words)), labelled("Assignee", line("assignee", values.assignee)), labelled("Under", line("parent", values.parent, { placeholder: "An epic's ID" })))],
    create: () => [ticket.id && h("p", { class: "none" }, values.parent ? "The new ticket goes under this one." : "The new ticket follows this one up."), task(), h("div", { class: "pair" }, priority(values.priority ?? "2"), labelled("Under", line("parent", values.parent, { placeholder: "An epic's ID" })))],
    block: () => [blockers(links, unblock), labelled("The ID of a ticket that has to be done first", line("text", text, { required: true }))],
    pin: () => [h("p", { class: "none" }, "With neither words nor paths, agents are told it at any claim."), labelled("At a claim with these words; commas between alternatives", line("when", values.when)), labelled("At an edit of these paths, such as src/billing/**", line("paths", values.paths)), labelled("Only the statement with this text", line("statement", values.statement))],
    retract: () => labelled("Why it no longer holds. Agents are told this in its place", area("text", text, 4, true)),
    delete: () => deletion(ticket, links),
  };
  return forms[action]();
}

/** The route and the body. */
export function requestFor(draft) {
  const { id, action, text, fields } = draft;
  if (action === "pin") return ["page/verdict", { verdict: action, id, when: parts(fields.when), paths: parts(fields.paths), statement: fields.statement ?? "" }];
  if (action === "retract") return ["page/verdict", { verdict: action, id, because: text }];
  return ["page/change", action === "create" && fields.parent === id ? { ...draft, id: "" } : draft];
}

/** For a POSIX shell. */
export function commandFor(draft) {
  const quoted = (word) => (/^[\w=./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);
  const [{ action, text, fields }, { id, when = [], paths = [], statement }] = [draft, requestFor(draft)[1]];
  const options = Object.entries(fields).map(([name, value]) => `--${name}=${value}`);
  const commands = {
    comment: ["bd", "comments", "add", "--", id, text],
    edit: ["bd", "update", ...options, "--", id],
    create: ["bd", "create", ...options, ...(id ? [`--deps=discovered-from:${id}`] : [])],
    block: ["bd", "dep", "add", "--", id, text],
    delete: ["bd", "delete", "--force", "--", id],
    pin: ["bd-related", "pin", ...when.map((each) => `--when=${each}`), ...paths.map((each) => `--path=${each}`), ...(statement ? [`--statement=${statement}`] : []), "--", id],
    retract: ["bd-related", "retract", `--because=${text}`, "--", id],
  };
  return (commands[action] ?? ["bd", action, ...(text ? [`--reason=${text}`] : []), "--", id]).map(quoted).join(" ");
}

function blockers(links, unblock) {
  const row = (link) => h("li", {}, h("span", {}, h("span", { class: "id" }, link.id), ` ${link.title} · ${words(link.status)}`), h("button", { type: "button", "aria-label": `Remove ${link.id}`, onclick: () => unblock(link.id) }, "Remove"));
  const own = links.filter((link) => link.relation === "depends on");
  return own.length ? h("ul", { class: "list waits" }, own.map(row)) : h("p", { class: "none" }, "Nothing blocks it directly.");
}

function deletion(ticket, links) {
  const having = (relation) => links.filter((link) => link.relation === relation).length;
  const effects = [
    ticket.status === "in_progress" && `${ticket.assignee || "Somebody"} is at work on it.`,
    ticket.status === "closed" && "Its close reason goes with it.",
    having("child") > 0 && `${count(having("child"), "ticket")} below it will have no parent.`,
    having("needed by") > 0 && `${count(having("needed by"), "ticket")} will no longer wait for it.`,
  ];
  return h("p", {}, ["Delete this ticket? That cannot be undone, and it will not be archived.", ...effects].filter(Boolean).join(" "));
}
