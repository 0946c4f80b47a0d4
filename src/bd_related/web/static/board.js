import { h } from "./dom.js";
import { moveTo } from "./moving.js";
import { about, age, choices, day, epicHeading, fate, jumps, meta, more, notice, progress, quote, select, titleLink, words } from "./parts.js";
import { api, known } from "./service.js";
import { fileButton, steerButton } from "./steer.js";
import { ticketHref } from "./text.js";

const [LISTED, CARDS, LANE_CARDS] = [4, 40, 8];
const TITLES = { ready: "Ready", blocked: "Blocked", deferred: "Deferred", in_progress: "In progress", on_hold: "On hold", closed: "Closed" };
const PRIORITIES = [0, 1, 2, 3, 4].map((priority) => [String(priority), `P${priority}`]);
let dragged;

export function boardView(page) {
  const { values, set } = page;
  const most = () => Number(values.n) || (values.by ? LANE_CARDS : CARDS);
  const load = () => api("page/board", { ...values, n: most() });

  function column(name, { total, cards }, lane) {
    const [here, inLane] = [{ column: name, lane }, lane !== undefined];
    const takes = () => dragged && !cards.some((ticket) => ticket.id === dragged.ticket.id);
    const dropping = { ondragover: (event) => takes() && event.preventDefault(), ondrop: (event) => (event.preventDefault(), takes() && moveTo(dragged.ticket, dragged.from, here), (dragged = null)) };
    return h(
      "section",
      { class: cards.length ? "column" : "column vacant", "data-key": name, "data-column": name, ...dropping },
      h("h3", {}, TITLES[name] ?? words(name), h("span", { class: "tag" }, String(total))),
      cards.length ? h("ol", { class: "list" }, cards.map((ticket) => card(ticket, here, inLane))) : h("p", { class: "none" }, "None"),
      total > cards.length && more(`Show more (${total - cards.length})`, () => set({ n: 2 * most() })),
    );
  }

  /** All the ways of waiting share one stack, so that there are always four across. */
  function grid({ ready, in_progress, closed, ...waiting }, lane) {
    const stack = Object.entries(waiting).filter(([name, own]) => name === "blocked" || own.total);
    const stacks = [[["ready", ready]], stack, [["in_progress", in_progress]], [["closed", closed]]];
    return h("div", { class: "board" }, stacks.map((own) => h("div", { class: "pile" }, own.map(([name, cards]) => column(name, cards, lane)))));
  }

  function body({ columns, lanes }) {
    if (!lanes.length && Object.values(columns).every((own) => !own.total)) {
      return values.agent || values.label || values.priority ? notice("No ticket passes these filters") : notice("No tickets at work", "They appear here as soon as they are filed.");
    }
    if (!lanes.length) return [jumps(Object.entries(columns).map(([name, own]) => [`${TITLES[name] ?? words(name)} ${own.total}`, `[data-column="${CSS.escape(name)}"]`])), grid(columns)];
    return lanes.map((lane) =>
      h("section", { class: "group lane", "data-key": lane.epic?.id ?? "" }, epicHeading(lane.epic, lane.epic && [progress(lane), steerButton(lane.epic)]), grid(lane.columns, lane.epic?.id ?? "")),
    );
  }

  const head = () =>
    h(
      "div",
      { class: "head" },
      h("h1", {}, "Board"),
      select(page, "agent", "Any agent", known.filters.agents),
      select(page, "label", "Any label", known.filters.labels),
      select(page, "priority", "Any priority", PRIORITIES),
      choices("Grouping", [["", "All"], ["epic", "By epic"]], values.by, (by) => set({ by, n: "" })),
      fileButton(),
    );
  return { title: "Board", width: "wide", load, head, body };
}

const brief = (ticket) =>
  h(
    "li",
    { class: ticket.confidence },
    h("a", { href: ticketHref(ticket.id, ticket.excerpt), title: ticket.excerpt?.text ?? ticket.title, draggable: "false" }, h("span", { class: "id" }, ticket.file ?? ticket.id), " ", ticket.title),
    typeof ticket.why === "string" && h("p", {}, `${ticket.assignee ?? "Nobody"} has it; ${ticket.why}`),
  );

function aside(kind, label, tickets) {
  const list = (some) => h("ul", {}, some.map(brief));
  const rest = tickets.length > LISTED && h("details", {}, h("summary", {}, `${tickets.length - LISTED} more`), list(tickets.slice(LISTED)));
  return tickets.length > 0 && h("div", { class: `${kind} aside` }, h("h4", {}, label), list(tickets.slice(0, LISTED)), rest);
}

/** Before 1.0.1, bd does not record when a ticket was claimed. */
function timing({ status, started_at, updated_at, deferred_until }) {
  if (status === "in_progress" && started_at) return h("span", { class: "age" }, `for ${age(started_at)}`);
  if (status === "in_progress") return updated_at && h("span", { class: "age" }, `last changed ${age(updated_at)} ago`);
  return deferred_until && h("span", {}, "until ", day(deferred_until));
}

const card = (ticket, from, inLane) =>
  h(
    "li",
    { class: "card", ...about(ticket), draggable: "true", ondragstart: (event) => ((dragged = { ticket, from }), event.dataTransfer.setData("text/plain", ticket.id)) },
    steerButton(ticket),
    !inLane && ticket.epic && ticket.epic.id !== ticket.id && h("div", { class: "epic" }, ticket.epic.title),
    titleLink(ticket),
    meta(ticket, ticket.priority != null && ticket.status !== "closed" && h("span", { class: "tag" }, `P${ticket.priority}`), timing(ticket)),
    aside("collision", "Same subject, also in progress", ticket.same_subject),
    aside("blockers", "Blocked by", ticket.blocked_by),
    aside("related", "Bears on it", ticket.related.filter((item) => item.confidence === "strong")),
    !inLane && quote(ticket.excerpt),
    fate(ticket),
  );
