// Routing, and following the tracker. A view loads data for its parameters and draws it; `patch` does the rest.
import { boardView } from "./board.js";
import { decisionsView } from "./decisions.js";
import { h, patch } from "./dom.js";
import { hierarchyView } from "./hierarchy.js";
import { onKey } from "./keys.js";
import { currentEntry, keepingPlace, restorePlace, savePlace } from "./place.js";
import { reviewView } from "./review.js";
import { searchView } from "./search.js";
import { api, known, queryString } from "./service.js";
import { startSteering } from "./steer.js";
import { linked } from "./text.js";
import { ticketView } from "./ticket.js";
import { verdictsView } from "./verdicts.js";

const [POLL_MS, POLL_PATIENCE_S] = [2000, 8];
const VIEWS = { board: boardView, decisions: decisionsView, hierarchy: hierarchyView, review: reviewView, ticket: ticketView, verdicts: verdictsView };
const [main, live, trouble, warnings, theme, project] = ["main", "live", "trouble", "warnings", "theme", "project"].map((id) => document.getElementById(id));
let page; // the present entry of the history: its view, parameters and data
let revision;
let pollError;
let standing = []; // the warnings that every answer has, and that stand above all views
let isLive = true;

function route() {
  if (page?.arrived) savePlace(page.entry);
  const [, name, rest, query] = location.hash.match(/^#?\/?([a-z]*)\/?([^?]*)\??(.*)$/);
  const id = new URLSearchParams(`id=${rest}`).get("id");
  const values = Object.fromEntries(new URLSearchParams(query));
  const makeView = Object.hasOwn(VIEWS, name) && (id || name !== "ticket") ? VIEWS[name] : searchView;
  page = { values, path: `#/${name || "search"}${rest && `/${rest}`}`, entry: currentEntry(), turn: 0, busy: true };
  page.view = makeView({ id, values, set, draw });
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.textContent === page.view.title ? "page" : null;
  main.replaceChildren();
  draw();
  scrollTo(0, 0);
  (main.querySelector("#q") ?? main).focus({ preventScroll: true });
  load();
}

/** Changes parameters without adding an entry to the history, so that the address can be shared and reloaded. */
function set(changes, pause = 0) {
  Object.assign(page.values, changes);
  history.replaceState(history.state, "", page.path + queryString(page.values));
  page.turn++;
  page.busy = true;
  draw();
  clearTimeout(page.timer);
  page.timer = setTimeout(load, pause);
}

/** Only the latest load counts. When the service is in trouble, what the reader has stays. */
async function load() {
  const [loading, turn] = [page, ++page.turn];
  const [data, error] = await loading.view.load().then((found) => [found], (fault) => [undefined, fault]);
  if (loading !== page || turn !== page.turn) return;
  Object.assign(page, { data: error?.trouble && !page.busy ? page.data : data, error, busy: false });
  keepingPlace(draw);
  if (page.data && !page.arrived) {
    page.arrived = true;
    if (!restorePlace()) page.view.arrive?.();
  }
}

function draw() {
  const { view, data, error, busy } = page;
  const retry = h("button", { type: "button", onclick: load }, "Try again");
  const failure = error && h("div", { class: "notice error", role: "alert" }, h("h2", {}, "That did not work"), h("p", {}, linked(error.message)), retry);
  const body = data ? view.body(data) : failure || h("p", { class: "loading" }, "Loading…");
  const own = (data?.warnings ?? []).filter((text) => !standing.includes(text)).map((text) => h("p", { class: "warning", role: "status" }, linked(text)));
  patch(main, h("main", {}, h("div", { class: view.width }, view.head?.(), own, h("div", { class: "region", "aria-busy": busy && "true" }, body))));
  document.title = `${view.name?.(data) ?? view.title} · ${project.textContent}`;
  showTrouble();
}

function showTrouble() {
  const copy = !isLive && { trouble: "Not live", message: "bd does not answer." };
  const error = pollError ?? (page.error?.trouble ? page.error : copy);
  live.textContent = error ? error.trouble || "Failing" : "Live";
  live.classList.toggle("offline", Boolean(error));
  trouble.textContent = error ? `${error.message} What you see may be out of date.` : "";
  trouble.hidden = !error;
}

async function poll() {
  if (!document.hidden) {
    await follow().then(() => (pollError = null), (error) => ((pollError = error), (revision = null)));
    showTrouble();
  }
  setTimeout(poll, POLL_MS);
}

async function follow() {
  const now = await api("page/revision", {}, POLL_PATIENCE_S);
  [project.textContent, standing, isLive] = [now.project, now.warnings, now.is_live];
  keepingPlace(() => patch(warnings, h("div", {}, now.warnings.map((text) => h("p", {}, linked(text))))));
  const isFirst = !known.filters.ids;
  if (now.revision !== revision || now.may_write !== known.mayWrite) {
    const filters = await api("page/filters");
    Object.assign(known, { writes: now.writes, mayWrite: now.may_write, filters, ids: new Set(filters.ids) });
    revision = now.revision;
    if (isFirst) keepingPlace(draw), startSteering();
    else load();
    if (isFirst && page.error) load();
  } else if (page.error?.trouble) load();
}

function showTheme() {
  const chosen = localStorage.getItem("theme");
  if (chosen) document.documentElement.dataset.theme = chosen;
  const dark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  theme.textContent = dark ? "Light" : "Dark";
}

theme.addEventListener("click", () => {
  localStorage.setItem("theme", theme.textContent.toLowerCase());
  showTheme();
});
history.scrollRestoration = "manual";
known.refresh = load;
addEventListener("hashchange", route);
addEventListener("pagehide", () => page.arrived && savePlace(page.entry));
addEventListener("keydown", (event) => onKey(event, page.view.keys));
showTheme();
route();
poll();
