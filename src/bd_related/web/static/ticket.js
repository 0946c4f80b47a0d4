import { api, h, region } from "./dom.js";
import { neighbourhood } from "./neighbourhood.js";
import { day, meta, quote, result, ticketHref, titleLink, words } from "./parts.js";

const NAMED_SHARE = 0.04;
const SHORT_TEXT = 900;

export function ticketView(id) {
  const page = region(async () => {
    const path = encodeURIComponent(id);
    const [detail, answer] = await Promise.all([api(`page/ticket/${path}`), api(`related/${path}`, { explain: true })]);
    document.title = `${detail.ticket.id} · ${detail.ticket.title}`;
    const [aside, article] = [side(answer), text(detail)];
    // The picture goes into the shorter column.
    (article.textContent.length < SHORT_TEXT ? article : aside).append(around(detail, answer.results));
    return h("div", { class: "ticket" }, header(detail), aside, article);
  });
  return { element: h("div", { class: "medium" }, page.element), refresh: page.refresh, title: id };
}

function header({ ticket, priority, labels, superseded_by }) {
  const tags = [ticket.status !== "recorded" && ticket.type, priority != null && `P${priority}`, ...labels].filter(Boolean);
  const dates = [["created", ticket.created_at], ["closed", ticket.closed_at]].map(([name, time]) => time && h("span", {}, `${name} `, day(time)));
  return h("header", {}, h("h1", {}, ticket.title || ticket.id), meta({ ...ticket, superseded_by }, tags.map((tag) => h("span", { class: "tag" }, tag)), dates));
}

function text({ sections }) {
  const blocks = sections.map(({ field, html, author, date }) => {
    const body = h("div", { class: "markdown" });
    body.innerHTML = html; // the server escapes all HTML in ticket text, and the page's policy forbids inline script
    const name = h("h2", {}, words(field), author && h("span", {}, author), day(date));
    return h("section", { class: "card field", "data-field": field }, name, body);
  });
  return h("article", {}, blocks.length ? blocks : h("p", { class: "none" }, "This ticket has only a title."));
}

function side({ results, also, numbers }) {
  const items = results.map((item) => result(item, shares(item)));
  const list = items.length ? h("ol", { class: "list" }, items) : h("p", { class: "none" }, "Nothing related was found.");
  const holders = new Set(numbers?.holders.map((holder) => holder.ticket?.id));
  const extra = [numbers && series(numbers), ...also.filter((item) => !holders.has(item.id)).map(bearing)].filter(Boolean);
  const parts = [[h("h2", {}, "Related"), list], extra.length > 0 && [h("h2", {}, "Also"), h("ol", { class: "list also" }, extra)]];
  const strong = (item) => item.confidence === "strong";
  const alsoLeads = !results.some(strong) && (numbers || also.some(strong));
  return h("aside", {}, alsoLeads ? parts.reverse() : parts);
}

const clause = (text) => h("p", { class: "clause" }, "This ticket says ", h("q", {}, text));

function bearing(item) {
  const card = result({ ...item, why: item.why.slice(0, -1) });
  card.prepend(clause(item.clause));
  return card;
}

function series({ clause: text, planned, planned_is_taken, next, holders }) {
  const rows = holders.map(({ number, state, ticket, quote: excerpt, file }) =>
    h("div", { class: "holder" }, h("p", {}, h("strong", {}, number), ` is ${state} `, ticket ? ["by ", titleLink(ticket)] : `by ${file}`), quote(excerpt)),
  );
  const verdict = h("p", {}, planned_is_taken && h("strong", {}, `${planned} is already taken. `), `The next free number seems to be ${next}.`);
  return h("li", { class: "card series" }, clause(text), verdict, rows);
}

function around(detail, results) {
  const links = detail.links.map((link) =>
    h("li", {}, h("span", { class: "relation" }, link.relation), h("a", { href: ticketHref(link.id) }, h("span", { class: "id" }, link.id), " ", link.title)),
  );
  return h(
    "section",
    { class: "around" },
    results.length + links.length > 0 && [h("h2", {}, "Neighbourhood"), neighbourhood(detail.ticket, detail.links, results)],
    links.length > 0 && h("ul", { class: "card links" }, links, detail.more_links > 0 && h("li", {}, `and ${detail.more_links} more`)),
  );
}

function shares({ signals }) {
  const parts = Object.entries(signals).map(([name, share]) => ({ name, share, text: `${words(name)} ${Math.round(share * 100)}%` }));
  const bar = parts.filter((part) => part.share > 0).map(({ name, share, text }) => {
    const piece = h("span", { "data-signal": name, title: text });
    piece.style.flexGrow = share * 100;
    return piece;
  });
  const key = (part) => h("span", { class: "key", "data-signal": part.name }, part.text);
  const small = parts.filter((part) => Math.abs(part.share) < NAMED_SHARE && Math.abs(part.share) >= 0.005);
  return h(
    "div",
    { class: "shares" },
    h("div", { class: "stack" }, bar),
    parts.filter((part) => Math.abs(part.share) >= NAMED_SHARE).map(key),
    small.length > 0 && h("details", {}, h("summary", {}, `${small.length} smaller`), small.map(key)),
  );
}
