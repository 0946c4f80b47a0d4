import { api, h, notice, region, remember } from "./dom.js";
import { choices, epicHeading, meta, quote, ticketHref, titleLink } from "./parts.js";

const LISTED = 4;
const COLUMNS = { ready: "Ready", blocked: "Blocked", in_progress: "In progress", closed: "Recently closed" };

export function boardView(parameters) {
  let by = parameters.get("by") === "epic" ? "epic" : "";
  const board = region(async () => {
    const { columns } = await api("page/board");
    if (Object.values(columns).every((column) => !column.total)) return notice("No tickets yet", "They appear here as soon as they are filed.");
    return by ? lanes(columns) : grid(columns);
  });
  const grouping = choices("Grouping", [["", "All"], ["epic", "By epic"]], by, (value) => {
    by = value;
    remember("board", { by });
    board.refresh();
  });
  const head = h("div", { class: "head" }, h("h1", {}, "Board"), grouping);
  return { element: h("div", { class: "wide" }, head, board.element), refresh: board.refresh, title: "Board" };
}

function lanes(columns) {
  const cards = ["in_progress", "ready", "blocked", "closed"].flatMap((name) => columns[name].cards);
  const epics = [...new Map(cards.map((card) => [card.epic?.id, card.epic])).values()].sort((a, b) => !a - !b);
  const cut = Object.values(columns).some((column) => column.total > column.cards.length && column !== columns.closed);
  const sections = epics.map((epic) => {
    const own = Object.entries(columns).map(([name, column]) => {
      const kept = column.cards.filter((card) => card.epic?.id === epic?.id);
      return [name, { total: kept.length, cards: kept.map((card) => ({ ...card, epic: null })) }];
    });
    return h("section", { class: "group lane" }, epicHeading(epic), grid(Object.fromEntries(own)));
  });
  return [sections, cut && h("p", { class: "summary" }, "Only the first tickets of each column are shown.")];
}

const grid = (columns) => h("div", { class: "board" }, Object.entries(COLUMNS).map(([name, title]) => column(name, title, columns[name])));

function column(name, title, { total, cards }) {
  const rest = total - cards.length;
  return h(
    "section",
    { class: cards.length ? "column" : "column vacant", "data-column": name },
    h("h3", {}, title, h("span", { class: "tag" }, String(name === "closed" ? cards.length : total))),
    cards.length ? h("ol", { class: "list" }, cards.map(card)) : h("p", { class: "none" }, "None"),
    rest > 0 && name !== "closed" && h("p", { class: "none" }, `and ${rest} more`),
  );
}

const brief = (ticket) =>
  h("li", { class: ticket.confidence }, h("a", { href: ticketHref(ticket.id), title: ticket.excerpt?.text ?? ticket.title }, h("span", { class: "id" }, ticket.file ?? ticket.id), " ", ticket.title));

function aside(kind, label, tickets) {
  const rest = tickets.length > LISTED && h("li", { class: "weak" }, `and ${tickets.length - LISTED} more`);
  const list = h("ul", {}, tickets.slice(0, LISTED).map(brief), rest);
  return tickets.length > 0 && h("div", { class: `aside ${kind}` }, h("h4", {}, label), list);
}

const card = (ticket) =>
  h(
    "li",
    { class: "card", "data-id": ticket.id },
    ticket.epic && ticket.epic.id !== ticket.id && h("div", { class: "epic" }, ticket.epic.title),
    titleLink(ticket),
    meta(ticket, ticket.priority != null && ticket.status !== "closed" && h("span", { class: "tag" }, `P${ticket.priority}`)),
    aside("collision", "Same subject, also in progress", ticket.same_subject),
    aside("blockers", "Blocked by", ticket.blocked_by),
    aside("related", "Bears on it", ticket.related),
    quote(ticket.excerpt),
  );
