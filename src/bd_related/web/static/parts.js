// The pieces that every view shows a ticket with.
import { h } from "./dom.js";

export const words = (name) => name.replaceAll("_", " ");
export const ticketHref = (id) => `#/ticket/${encodeURIComponent(id)}`;
export const day = (time) => time && h("time", { datetime: time, title: time }, time.slice(0, 10));
const idLink = (id) => h("a", { class: "id", href: ticketHref(id) }, id);
export const epicHeading = (epic) => h("h2", {}, epic ? [h("a", { href: ticketHref(epic.id) }, epic.title), " ", idLink(epic.id)] : "Outside any epic");
export const count = (number, noun, plural = `${noun}s`) => `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

export function state(ticket) {
  const who = ticket.assignee && ticket.status !== "closed" ? ` · ${ticket.assignee}` : "";
  const name = ticket.status === "recorded" ? ticket.type : words(ticket.status);
  return h("span", { class: "state", "data-status": ticket.status }, name + who);
}

/** Spans count code points, as Python does. */
function marked(text, spans = []) {
  const points = Array.from(text);
  const plain = (from, to) =>
    points.slice(from, to).join("").replace(/\x1b\[[0-9;?]*[A-Za-z]/g, "").replace(/^#{1,6} |\*\*|^```\w*$/gm, "").replace(/\n\s*\n/g, "\n");
  let done = 0;
  const parts = spans.map(([start, end]) => [plain(done, start), h("mark", {}, plain(start, (done = end)))]);
  return [parts, plain(done)];
}

export const titleLink = (ticket) =>
  h("a", { class: "title", href: ticketHref(ticket.id), "data-item": true }, marked(ticket.title || ticket.id, ticket.title_highlights));

export function quote(excerpt, date = excerpt?.date) {
  if (!excerpt || excerpt.field === "title") return null;
  const text = [excerpt.more_before && "… ", marked(excerpt.text, excerpt.highlights), excerpt.more_after && " …"];
  return h("figure", { class: "quote" }, h("blockquote", {}, text), h("figcaption", {}, day(date), h("span", {}, words(excerpt.field), excerpt.commit && ` ${excerpt.commit}`)));
}

export const meta = (ticket, ...more) =>
  h(
    "div",
    { class: "meta" },
    h("span", { class: "id" }, ticket.file ?? ticket.id),
    state(ticket),
    ticket.confidence === "weak" && h("span", { class: "tag" }, "weak match"),
    ticket.superseded_by && h("span", { class: "tag warn" }, "superseded by ", idLink(ticket.superseded_by)),
    more,
  );

/** The decision comes first: it is what the reader is looking for. */
export function result(ticket, ...more) {
  const why = ticket.why?.filter((reason) => !/^(superseded by|duplicate of|covered by) /.test(reason)).join(" · ");
  const classes = ["card", "result", ticket.confidence, ticket.superseded_by && "superseded"].filter(Boolean).join(" ");
  return h("li", { class: classes }, ticket.quotes.map((excerpt) => quote(excerpt, ticket.decided_at)), titleLink(ticket), meta(ticket, why && h("span", { class: "why" }, why)), more);
}

export const choices = (label, options, current, choose) =>
  h(
    "div",
    { class: "choices", role: "group", "aria-label": label },
    options.map(([value, text]) => {
      const onclick = (event) => {
        for (const button of event.target.parentNode.children) button.setAttribute("aria-pressed", button === event.target);
        choose(value);
      };
      return h("button", { type: "button", "aria-pressed": String(value === current), onclick }, text);
    }),
  );
