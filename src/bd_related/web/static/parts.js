// The pieces that several views share.
import { h } from "./dom.js";
import { linked, marked, ticketHref } from "./text.js";

const VERDICTS = { pin: "pinned", retract: "retracted", mute: "muted" };
const UNITS = [["day", 86_400], ["hour", 3600], ["minute", 60]];

export const words = (name) => name.replaceAll("_", " ");
export const count = (number, noun, plural = `${noun}s`) => `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
export const notice = (title, ...details) => h("div", { class: "notice" }, h("h2", {}, title), h("p", {}, details));
const idLink = (id) => h("a", { class: "id", href: ticketHref(id) }, id);
export const epicHeading = (epic, ...more) => h("h2", {}, epic ? [h("a", { href: ticketHref(epic.id) }, epic.title), " ", idLink(epic.id)] : "Outside any epic", more);
export const progress = ({ closed, total }) => h("span", { class: "progress" }, h("progress", { value: closed, max: total || 1 }), `${closed} of ${total} closed`);

/** The reader's own date, as YYYY-MM-DD. */
export const localDay = (time) => new Date(time).toLocaleDateString("sv");
export const day = (time) => time && h("time", { datetime: time, title: new Date(time).toLocaleString() }, localDay(time));

export function age(time) {
  const seconds = Math.max((Date.now() - Date.parse(time)) / 1000, 0);
  const [unit, size] = UNITS.find(([, size]) => seconds >= 2 * size) ?? UNITS.at(-1);
  return count(Math.floor(seconds / size), unit);
}

export function state(ticket) {
  const who = ticket.assignee && ticket.status !== "closed" ? ` · ${ticket.assignee}` : "";
  const name = ticket.status === "recorded" ? ticket.type : words(ticket.status);
  return h("span", { class: "state", "data-status": ticket.status }, name + who);
}

export const titleLink = (ticket) =>
  h("a", { class: "title", href: ticketHref(ticket.id, ticket.excerpt, ticket.tracker), "data-item": true, draggable: "false" }, marked(ticket.title || ticket.id, ticket.title_highlights));

export const fieldName = ({ field, erased }) => words(field) + (!erased ? "" : field === "former_close_reason" ? ", since reopened" : ", before compaction");

export function quote(excerpt, date = excerpt?.date) {
  if (!excerpt || excerpt.field === "title") return null;
  const text = [excerpt.more_before && "… ", marked(excerpt.text, excerpt.highlights, linked), excerpt.more_after && " …"];
  return h("figure", { class: excerpt.commit ? "quote wrapped" : "quote" }, h("blockquote", {}, text), h("figcaption", {}, day(date), h("span", {}, fieldName(excerpt), excerpt.commit && ` ${excerpt.commit}`), excerpt.author && h("span", {}, excerpt.author)));
}

export const meta = (ticket, ...more) =>
  h(
    "div",
    { class: "meta" },
    h("span", { class: "id" }, ticket.file ?? ticket.id),
    state(ticket),
    ticket.tracker && h("span", { class: "tag", title: ticket.tracker }, `from ${ticket.tracker.split(/[\\/]/).at(-1)}`),
    ticket.archived && h("span", { class: "tag", title: "It has left the tracker; only the archive has it" }, "archived"),
    ticket.confidence === "weak" && h("span", { class: "tag" }, "weak match"),
    ticket.superseded_by && h("span", { class: "tag warn" }, "superseded by ", idLink(ticket.superseded_by)),
    ticket.stale && h("span", { class: "tag warn" }, `stale: its code was removed in ${ticket.stale.commit}`),
    more,
  );

export function verdictNote({ verdict, id, by, at, because, agent }) {
  const what = `${/^[0-9a-f]{40,}$/.test(id) ? `Commit ${id.slice(0, 7)} ` : ""}${VERDICTS[verdict]}`;
  return h("p", { class: `verdict ${verdict}` }, h("strong", {}, what), by && ` by ${by}`, agent && `${by ? "'s" : " by an"} agent (${agent})`, at && [", ", day(at)], because && [": ", linked(because)]);
}

export const otherSide = (relation, other) => h("div", { class: "other" }, h("p", {}, `${relation} `, idLink(other.id), ` ${other.title}`), quote(other.quote));

/** What has become of a document: its verdict, and the other side of each conflict. */
export const fate = ({ verdict, conflicts = [] }) => [verdict && verdictNote(verdict), conflicts.map((other) => otherSide(other.judged ? "Conflicts with" : "May conflict with", other))];

/** By these the keys know which document a card is. They do nothing to another tracker's. */
export const about = (ticket) => (ticket.tracker ? { "data-key": `${ticket.tracker} ${ticket.id}` } : { "data-key": ticket.id, "data-id": ticket.id, "data-verdict": ticket.verdict?.verdict });

export function result(ticket, ...more) {
  const why = ticket.why?.slice(ticket.superseded_by ? 1 : 0).join(" · "); // the first names its successor
  const shared = ticket.shared_with?.length > 0 && h("details", {}, h("summary", {}, `The same reason closed ${ticket.shared_with.length} more`), linked(ticket.shared_with.join(", ")));
  const classes = ["card", "result", ticket.confidence, (ticket.superseded_by || (ticket.verdict?.verdict === "retract" && !ticket.quotes.length)) && "superseded"].filter(Boolean).join(" ");
  const quotes = ticket.quotes.map((excerpt) => quote(excerpt, excerpt.field === "comment" ? excerpt.date : ticket.decided_at));
  return h("li", { class: classes, ...about(ticket) }, titleLink(ticket), quotes, fate(ticket), meta(ticket, why && h("span", { class: "why" }, linked(why)), shared), more);
}

/** With the archived results, and those of other trackers, in their places. */
export const ranked = ({ results, archived, elsewhere }) => [...archived, ...elsewhere].sort((a, b) => a.rank - b.rank).reduce((all, item) => all.toSpliced(item.rank - 1, 0, item), results);

export const choices = (label, options, current, choose) =>
  h(
    "div",
    { class: "choices", role: "group", "aria-label": label },
    options.map(([value, text]) => h("button", { type: "button", name: `${label} ${value}`, "aria-pressed": String(value === (current ?? "")), onclick: () => choose(value) }, text)),
  );

/** A filter on the parameter `name`. Options are values, or pairs of a value and its text. */
export function select({ values, set }, name, any, options = []) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const current = values[name] ?? "";
  const all = [["", any], ...pairs, ...(current && !pairs.some(([value]) => value === current) ? [[current, current]] : [])];
  const items = all.map(([value, text]) => h("option", { value, "data-key": value, selected: value === current }, text));
  return h("select", { name, "aria-label": `Filter by ${name}`, onchange: (event) => set({ [name]: event.target.value, n: "" }) }, items);
}

export const isDay = (text) => /^\d{4}-\d\d-\d\d$/.test(text);
/** The end of one of the reader's days, as a time; empty for none. */
export const endOf = (day) => (isDay(day) ? new Date(`${day}T23:59:59`).toISOString() : "");
export const dateInput = (label, value, choose, name = label) => h("label", { class: "date", "data-key": label }, label, h("input", { type: "date", "aria-label": name, value: isDay(value) ? value : "", onchange: (event) => choose(event.target.value) }));

/** The focus goes to the last item above it, so that the new ones come next even when the button has gone. */
export function more(text, onclick) {
  const fromLast = ({ target }) => [...target.parentElement.querySelectorAll("[data-item]")].at(-1)?.focus({ preventScroll: true });
  return h("button", { type: "button", class: "more", onclick: (event) => (fromLast(event), onclick()) }, text);
}

/** On a narrow screen, where what stood side by side is far apart. Each target is a text and a selector. */
export const jumps = (targets) => h("div", { class: "jumps" }, targets.map(([text, selector]) => h("a", { href: location.hash, onclick: (event) => (event.preventDefault(), document.querySelector(selector)?.scrollIntoView()) }, `↓ ${text}`)));
