import { api, h, notice, region, remember } from "./dom.js";
import { choices, count, epicHeading, result } from "./parts.js";

const PERIODS = [["1d", "24 hours"], ["7d", "7 days"], ["30d", "30 days"]];
const WEEK_MS = 7 * 24 * 3600 * 1000;

// Read once, so that "since my last visit" keeps its meaning while the page is open.
const lastVisit = localStorage.getItem("visited");

export function decisionsView(parameters) {
  localStorage.setItem("visited", new Date().toISOString());
  let since = parameters.get("since") || "7d";
  const list = region(async () => {
    const found = await api("decisions", { since });
    if (!found.groups.length) return empty(found);
    const total = found.groups.reduce((sum, group) => sum + group.decisions.length, 0);
    const summary = `${found.truncated ? "The latest " : ""}${count(total, "decision")} since ${found.since.slice(0, 10)}, newest first.`;
    return [h("p", { class: "summary" }, summary), found.groups.map(group)];
  });
  const periods = choices("Period", [...PERIODS, ...(lastVisit ? [[lastVisit, "Since my last visit"]] : [])], since, (value) => {
    date.value = "";
    choose(value);
  });
  const date = h("input", {
    type: "date",
    "aria-label": "Since this date",
    value: /^\d{4}-\d\d-\d\d$/.test(since) ? since : "",
    onchange: () => {
      for (const button of periods.children) button.setAttribute("aria-pressed", "false");
      choose(date.value || "7d");
    },
  });

  function choose(value) {
    since = value;
    remember("decisions", { since });
    list.refresh();
  }

  const head = h("div", { class: "head" }, h("h1", {}, "Decisions"), periods, date);
  return { element: h("div", { class: "narrow" }, head, list.element), refresh: list.refresh, title: "Decisions" };
}

const group = ({ epic, decisions }) =>
  h(
    "section",
    { class: "group" },
    epicHeading(epic),
    h("ol", { class: "list" }, decisions.map((decision) => result(decision))),
  );

function empty({ since, latest }) {
  const title = `Nothing decided since ${since.slice(0, 10)}`;
  if (!latest || latest >= since) return notice(title, "Tickets closed with a stock reason, such as “Done”, are left out.");
  const week = new Date(Date.parse(latest) - WEEK_MS).toISOString().slice(0, 10);
  return notice(title, `The tracker was last active on ${latest.slice(0, 10)}. `, h("a", { href: `#/decisions?since=${week}` }, "Show that week"));
}
