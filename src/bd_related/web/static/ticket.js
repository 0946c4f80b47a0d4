import { h } from "./dom.js";
import { neighbourhood } from "./neighbourhood.js";
import { about, day, fate, fieldName, jumps, meta, quote, ranked, result, titleLink } from "./parts.js";
import { api } from "./service.js";
import { shares } from "./signals.js";
import { actionsOf, isInTracker, steer } from "./steer.js";
import { linkIds, linked, markQuote, ticketHref } from "./text.js";
import { toggle } from "./verdicts.js";

const LISTED_LINKS = 12;

export function ticketView({ id, values }) {
  const { elsewhere } = values;

  async function load() {
    const path = encodeURIComponent(id);
    if (elsewhere) return { detail: await api(`page/ticket/${path}`, { elsewhere }) };
    const [detail, answer] = await Promise.all([api(`page/ticket/${path}`), api(`related/${path}`, { explain: true })]);
    const calls = await api(`page/told/${encodeURIComponent(detail.ticket.id)}`);
    return { detail, calls, warnings: answer.warnings, answer: { ...answer, results: ranked(answer) } };
  }

  function body({ detail, answer, calls }) {
    const aside = answer ? side(answer, [told(calls), around(detail, answer.results)]) : h("aside", {}, h("p", { class: "none" }, `It belongs to the tracker in ${elsewhere}, and can be changed there.`));
    return h("div", { class: "ticket" }, header(detail, elsewhere), text(detail, values), aside);
  }

  const name = (data) => data && `${data.detail.ticket.id} · ${data.detail.ticket.title}`;
  const arrive = () => document.querySelector("mark.quoted")?.scrollIntoView({ block: "center" });
  return { title: id, width: "medium", load, body, name, arrive };
}

function header({ ticket, priority, labels, superseded_by, verdict, stale, conflicts }, tracker) {
  const tags = [ticket.status !== "recorded" && ticket.type, priority != null && `P${priority}`, ...labels].filter(Boolean);
  const dates = [["created", ticket.created_at], ["closed", ticket.closed_at]].map(([name, time]) => time && h("span", {}, `${name} `, day(time)));
  const buttons = actionsOf(ticket).map(([action, label]) => h("button", { type: "button", class: action === "comment" && "steer", name: action, onclick: () => steer(ticket.id, action) }, label));
  const facts = meta({ ...ticket, superseded_by, stale, tracker }, tags.map((tag) => h("span", { class: "tag" }, tag)), dates);
  const mute = h("button", { type: "button", onclick: () => toggle("mute") }, verdict?.verdict === "mute" ? "Unmute" : "Mute");
  const actions = h("div", { class: "actions" }, buttons.toSpliced(isInTracker(ticket) ? -1 : buttons.length, 0, mute));
  return h("header", about({ ...ticket, verdict, tracker }), h("h1", {}, ticket.title || ticket.id), facts, fate({ verdict, conflicts }), !tracker && [actions, jumps([["Related", ".ticket > aside"]])]);
}

/** The passage that led the reader here is marked, in the first section of its field that has it. */
function text({ sections }, wanted) {
  let isMarked = !wanted.quote;
  const blocks = sections.map((section) => {
    const { field, html, author, date } = section;
    const body = h("div", { class: "markdown" });
    body.innerHTML = html; // the server escapes all HTML in ticket text, and the page's policy forbids inline script
    if (!wanted.elsewhere) linkIds(body);
    isMarked ||= field === wanted.field && markQuote(body, wanted.quote);
    const name = h("h2", {}, fieldName(section), author && h("span", {}, author), day(date));
    const raw = h("details", { class: "raw" }, h("summary", {}, "Raw text"), h("pre", {}, section.text));
    return h("section", { class: "card field", "data-key": `${field} ${date}`, "data-field": field }, name, body, raw);
  });
  return h("article", {}, blocks.length ? blocks : h("p", { class: "none" }, "This ticket has only a title."));
}

function side({ results, also, numbers, more_numbers }, below) {
  const every = numbers ? [numbers, ...more_numbers] : [];
  const items = results.map((item) => result(item, item.signals && shares(item))); // a pin has no score
  const list = items.length ? h("ol", { class: "list" }, items) : h("p", { class: "none" }, "Nothing related was found.");
  const holders = new Set(every.flatMap((each) => each.holders).map((holder) => holder.ticket?.id));
  const extra = [...every.map(series), ...also.filter((item) => !holders.has(item.id)).map(bearing)];
  const parts = [[h("h2", {}, "Related"), list], extra.length > 0 && [h("h2", {}, "Also"), h("ol", { class: "list also" }, extra)]];
  const strong = (item) => item.confidence === "strong";
  const alsoLeads = !results.some(strong) && (numbers || also.some(strong));
  return h("aside", {}, alsoLeads ? parts.reverse() : parts, below);
}

const clause = (text) => h("p", { class: "clause" }, "This ticket says ", h("q", {}, text));

function bearing(item) {
  const card = result({ ...item, why: item.why.slice(0, -1) });
  card.prepend(clause(item.clause));
  return card;
}

function series({ clause: text, planned, planned_is_taken, next, held, holders }) {
  const rows = holders.map(({ number, state, ticket, quote: excerpt, file, held: isHeld }) =>
    h("div", { class: "holder" }, h("p", {}, h("strong", {}, number), isHeld ? " is held for " : ` is ${state} by `, ticket ? titleLink(ticket) : file), quote(excerpt)),
  );
  const gone = planned_is_taken && h("strong", {}, `${planned} is already ${holders.find((holder) => holder.number === planned)?.state ?? "taken"}. `);
  const verdict = h("p", {}, gone, `The next free number seems to be ${next}, ${held ? "and is held" : "but is not held"} for this ticket.`);
  return h("li", { class: "card series" }, clause(text), verdict, rows);
}

/** A silent edit is not worth a line, but a silent claim is. */
function told(calls) {
  const OUTCOMES = { silent: "The hook said nothing.", failed: "The hook failed.", timeout: "The hook ran out of time." };
  const worth = calls.filter((call) => call.outcome !== "silent" || call.events.some((event) => event.startsWith("claim ")));
  const items = worth.map(({ at, harness, events, outcome, problem, text }, place) =>
    h("details", { class: "card told", "data-key": `told ${place}` }, h("summary", {}, day(at), ` ${harness}: ${events.join(", ")}`), h("pre", {}, text ? linked(text) : OUTCOMES[outcome]), problem && h("p", {}, problem)),
  );
  return items.length > 0 && h("section", {}, h("h2", {}, "What its agent was told"), items);
}

function around(detail, results) {
  const links = detail.links.map((link) =>
    h("li", { "data-key": link.id }, h("span", { class: "relation" }, link.relation), h("a", { href: ticketHref(link.id) }, h("span", { class: "id" }, link.id), " ", link.title)),
  );
  const rest = links.length > LISTED_LINKS && h("details", {}, h("summary", {}, `${links.length - LISTED_LINKS} more`), h("ul", {}, links.slice(LISTED_LINKS)));
  return h(
    "section",
    { class: "around" },
    results.length + links.length > 0 && [h("h2", {}, "Neighbourhood"), neighbourhood(detail.ticket, detail.links, results)],
    links.length > 0 && h("div", { class: "card links" }, h("ul", {}, links.slice(0, LISTED_LINKS)), rest),
  );
}
