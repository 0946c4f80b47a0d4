import { h } from "./dom.js";
import { choices, count, dateInput, endOf, epicHeading, isDay, localDay, more, notice, result, select } from "./parts.js";
import { api, known } from "./service.js";

const PERIODS = [["1d", "24 hours"], ["7d", "7 days"], ["30d", "30 days"]];
const [STEP, WEEK_MS] = [200, 7 * 24 * 3600 * 1000];
// Read once, so that "since my last visit" keeps its meaning while the page is open.
const lastVisit = localStorage.getItem("visited");

export function decisionsView(page) {
  const { values, set } = page;
  const since = () => values.since || "7d";
  localStorage.setItem("visited", new Date().toISOString());

  /** In date order and a step at a time, however many the reader has asked for. */
  async function load() {
    const { epic, label, open, full } = values;
    const asked = { since: isDay(since()) ? new Date(`${since()}T00:00`).toISOString() : since(), as_of: endOf(values.until), order: "date", epic, label, open, full, n: STEP };
    const offsets = Array.from({ length: Math.ceil((Number(values.n) || STEP) / STEP) }, (_, step) => step * STEP);
    const parts = await Promise.all(offsets.map((offset) => api("decisions", { ...asked, offset })));
    const decisions = parts.flatMap((part) => part.groups).flatMap((group) => group.decisions.map((decision) => ({ ...decision, epic: group.epic })));
    return { ...parts[0], decisions };
  }

  function body(found) {
    const { decisions, total } = found;
    if (!decisions.length) return values.epic || values.label || values.open ? notice("No decision passes these filters") : empty(found);
    const byDate = values.order === "date";
    // By epic, each step has its own groups, so that what is added comes below the reader.
    const groups = Map.groupBy(decisions, (decision, place) => (byDate ? localDay(decision.decided_at) : `${Math.floor(place / STEP)} ${decision.epic?.id ?? ""}`));
    const some = decisions.length < total ? `The latest ${decisions.length} of ` : "";
    const sections = [...groups].map(([key, own]) =>
      h("section", { class: "group", "data-key": key }, byDate ? h("h2", {}, key) : epicHeading(own[0].epic), h("ol", { class: "list" }, own.map((decision) => result(decision)))),
    );
    return [
      h("p", { class: "summary" }, `${some}${count(total, "decision")} since ${localDay(found.since)}, ${byDate ? "newest first" : "grouped by epic"}.`),
      sections,
      some && more(`Show more (${total - decisions.length} older)`, () => set({ n: decisions.length + STEP })),
    ];
  }

  function head() {
    const choose = (value) => set({ since: value, n: "" });
    const periods = choices("Period", [...PERIODS, ...(lastVisit ? [[lastVisit, "Since my last visit"]] : [])], since(), choose);
    const date = [dateInput("From", since(), choose, "Since this date"), dateInput("Up to", values.until, (until) => set({ until, n: "" }))];
    const epics = known.filters.epics?.map((epic) => [epic.id, epic.title]);
    return [
      h("div", { class: "head" }, h("h1", {}, "Decisions"), periods, date),
      h(
        "div",
        { class: "filters" },
        select(page, "epic", "Any epic", epics),
        select(page, "label", "Any label", known.filters.labels),
        select(page, "open", "All decisions", [["true", "With open points"]]),
        choices("Order", [["", "By epic"], ["date", "By date"]], values.order, (order) => set({ order })),
        choices("Length", [["", "Short"], ["true", "Full"]], values.full, (full) => set({ full })),
      ),
    ];
  }

  return { title: "Decisions", width: "narrow", load, head, body };
}

function empty({ since, latest }) {
  const title = `Nothing decided since ${localDay(since)}`;
  if (!latest || latest >= since) return notice(title, "Tickets closed with a stock reason, such as “Done”, are left out.");
  const week = localDay(Date.parse(latest) - WEEK_MS);
  return notice(title, `The tracker was last active on ${localDay(latest)}. `, h("a", { href: `#/decisions?since=${week}` }, "Show that week"));
}
