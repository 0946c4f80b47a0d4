import { h } from "./dom.js";
import { count, more, notice, ranked, result, select, words } from "./parts.js";
import { api, known } from "./service.js";

const [PAUSE_MS, FIRST, STEP, MOST] = [120, 20, 30, 1000];
const PERIODS = [["7d", "Last 7 days"], ["30d", "Last 30 days"], ["365d", "Last year"]];

export function searchView(page) {
  const { values, set } = page;
  const shown = () => Math.min(Number(values.n) || FIRST, MOST);
  const showMore = () => more("Show more", () => set({ n: shown() + STEP }));
  const list = (items) => h("ol", { class: "list" }, items.map((item) => result(item)));

  async function load() {
    const { q = "", status, type, label, since } = values;
    if (q.trim()) return api("search", { q, status, type, label, since, n: shown() }).then((answer) => ({ answer, warnings: answer.warnings }));
    if (status || type || label || since) return { latest: await api("page/latest", { status, type, label, since, n: Number(values.n) || FIRST }) };
    return { decided: (await api("decisions", { since: "1971-01-01", n: 5, order: "date" })).groups.flatMap((group) => group.decisions) };
  }

  function found(answer) {
    const items = ranked(answer);
    const hidden = answer.hidden > 0 && `The filters hide ${count(answer.hidden, "match", "matches")}.`;
    const read = Object.entries(answer.corrections ?? {}).map(([typed, meant]) => `“${typed}” was read as “${meant}”. `);
    if (!items.length) return notice("Nothing found", read, hidden || "No ticket is about that. Try other words.");
    const weak = items.every((item) => item.confidence === "weak");
    const summary = h("p", { class: "summary", role: "status" }, read, weak ? "Nothing is clearly about that; these are the nearest. " : "Best matches first. ", hidden);
    return [summary, list(items), items.length === shown() && shown() < MOST && showMore()];
  }

  function body({ answer, latest, decided }) {
    if (answer) return found(answer);
    if (latest) {
      const rest = latest.total > latest.tickets.length && more("Show more", () => set({ n: latest.tickets.length + STEP }));
      return [h("p", { class: "summary" }, `${count(latest.total, "ticket passes", "tickets pass")} the filters; the latest first.`), list(latest.tickets), rest];
    }
    if (!decided.length) return notice("No decisions yet", "Search by words, a question, a file name or a ticket ID.");
    return [h("p", { class: "summary" }, 'Ask a question, or give words, a "phrase", a file name or a ticket ID. The latest decisions:'), list(decided)];
  }

  function head() {
    const { statuses = [], types = [], labels } = known.filters;
    const named = (names) => names.map((name) => [name, words(name)]);
    const box = h("input", {
      id: "q",
      type: "search",
      value: values.q ?? "",
      placeholder: "What did we decide about…",
      "aria-label": "Search decisions",
      autocomplete: "off",
      oninput: (event) => set({ q: event.target.value, n: "" }, PAUSE_MS),
    });
    const filters = [select(page, "status", "Any status", named(statuses)), select(page, "type", "Any type", named(types)), select(page, "label", "Any label", labels), select(page, "since", "Any time", PERIODS)];
    return h("form", { role: "search", onsubmit: (event) => (event.preventDefault(), set({})) }, box, h("div", { class: "filters" }, filters));
  }

  return { title: "Search", width: "narrow", load, head, body };
}
