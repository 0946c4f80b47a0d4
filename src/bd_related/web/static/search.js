import { api, h, notice, region, remember } from "./dom.js";
import { count, result, words } from "./parts.js";

const PAUSE_MS = 120;
const PERIODS = [["7d", "Last 7 days"], ["30d", "Last 30 days"], ["365d", "Last year"]];

export function searchView(parameters) {
  const values = Object.fromEntries(["q", "status", "type", "label", "since"].map((name) => [name, parameters.get(name) ?? ""]));
  let shown = 20;
  let timer;
  const results = region(() => (values.q.trim() ? found() : welcome()));

  function change(name, value, pause = 0) {
    values[name] = value;
    shown = 20;
    remember("search", values);
    clearTimeout(timer);
    timer = setTimeout(results.refresh, pause);
  }

  async function found() {
    const answer = await api("search", { ...values, n: shown });
    const hidden = answer.hidden > 0 && `The filters hide ${count(answer.hidden, "match", "matches")}.`;
    if (!answer.results.length) return notice("Nothing found", hidden || "No ticket is about that. Try other words.");
    const weak = answer.results.every((item) => item.confidence === "weak");
    const more = () => ((shown = Math.min(shown + 30, 1000)), results.refresh());
    return [
      h("p", { class: "summary", role: "status" }, weak ? "Nothing is clearly about that; these are the nearest. " : "Best matches first. ", hidden),
      h("ol", { class: "list" }, answer.results.map((item) => result(item))),
      answer.results.length === shown && h("button", { type: "button", class: "more", onclick: more }, "Show more"),
    ];
  }

  function select(name, any, options) {
    const known = options.some(([value]) => value === values[name]);
    const all = [["", any], ...options, ...(values[name] && !known ? [[values[name], values[name]]] : [])];
    const items = all.map(([value, text]) => h("option", { value, selected: value === values[name] }, text));
    return h("select", { name, "aria-label": `Filter by ${name}`, onchange: (event) => change(name, event.target.value) }, items);
  }

  const filters = h("div", { class: "filters" });
  function showFilters({ statuses = [], types = [], labels = [] }) {
    const named = (names) => names.map((name) => [name, words(name)]);
    filters.replaceChildren(
      select("status", "Any status", named(statuses)),
      select("type", "Any type", named(types)),
      select("label", "Any label", labels.map((label) => [label, label])),
      select("since", "Any time", PERIODS),
    );
  }
  showFilters({});
  api("page/filters").then(showFilters, () => {}); // the results area reports a service that is down

  const box = h("input", {
    id: "q",
    type: "search",
    value: values.q,
    placeholder: "What did we decide about…",
    "aria-label": "Search decisions",
    autocomplete: "off",
    oninput: (event) => change("q", event.target.value, PAUSE_MS),
  });
  const form = h("form", { role: "search", onsubmit: (event) => (event.preventDefault(), change("q", box.value)) }, box, filters);
  return { element: h("div", { class: "narrow" }, form, results.element), refresh: results.refresh, title: "Search", focus: box };
}

async function welcome() {
  const { groups } = await api("decisions", { since: "1971-01-01", n: 5 });
  const latest = groups.flatMap((group) => group.decisions).sort((a, b) => b.decided_at.localeCompare(a.decided_at));
  if (!latest.length) return notice("No decisions yet", "Search by words, a question, a file name or a ticket ID.");
  return [
    h("p", { class: "summary" }, "Ask a question, or give words, a file name or a ticket ID. The latest decisions:"),
    h("ol", { class: "list" }, latest.map((item) => result(item))),
  ];
}
