// Routing, following the tracker, the theme and the keyboard.
import { boardView } from "./board.js";
import { decisionsView } from "./decisions.js";
import { api, h } from "./dom.js";
import { searchView } from "./search.js";
import { ticketView } from "./ticket.js";

const POLL_MS = 2000;
const VIEWS = { board: boardView, decisions: decisionsView };
const [main, live, warnings, theme] = ["main", "live", "warnings", "theme"].map((id) => document.getElementById(id));
let view;
let revision;

function route() {
  const [, name, id, query] = location.hash.match(/^#?\/?([a-z]*)\/?([^?]*)\??(.*)$/);
  const ticket = name === "ticket" && new URLSearchParams(`id=${id}`).get("id");
  view = ticket ? ticketView(ticket) : (Object.hasOwn(VIEWS, name) ? VIEWS[name] : searchView)(new URLSearchParams(query));
  document.title = `${view.title} · bd-related`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.textContent === view.title ? "page" : null;
  main.replaceChildren(view.element);
  scrollTo(0, 0);
  (view.focus ?? main).focus({ preventScroll: true });
  view.refresh();
}

async function poll() {
  if (!document.hidden) {
    const now = await api("page/revision").catch((error) => ({ revision: null, warnings: [error.message] }));
    if (now.revision && revision !== undefined && now.revision !== revision) view.refresh();
    revision = now.revision;
    live.textContent = revision ? "Live" : "Offline";
    live.classList.toggle("offline", !revision);
    if (warnings.textContent !== now.warnings.join("")) warnings.replaceChildren(...now.warnings.map((text) => h("p", {}, text)));
  }
  setTimeout(poll, POLL_MS);
}

function showTheme() {
  const chosen = localStorage.getItem("theme");
  if (chosen) document.documentElement.dataset.theme = chosen;
  const dark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  theme.textContent = dark ? "Light" : "Dark";
}

function move(step) {
  const items = [...main.querySelectorAll("[data-item]")];
  const next = items.indexOf(document.activeElement) + step;
  (next < 0 ? view.focus : items[Math.min(next, items.length - 1)])?.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const inList = event.target.matches("#q, [data-item]");
  const arrows = inList ? { ArrowDown: () => move(1), ArrowUp: () => move(-1) } : {};
  const letters = {
    "/": () => (view.focus ? view.focus.select() : (location.hash = "#/search")),
    b: () => (location.hash = "#/board"),
    d: () => (location.hash = "#/decisions"),
    j: () => move(1),
    k: () => move(-1),
  };
  const action = { ...arrows, ...(event.target.matches("input, select") ? { Escape: () => main.focus() } : letters) }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
}

theme.addEventListener("click", () => {
  localStorage.setItem("theme", theme.textContent.toLowerCase());
  showTheme();
});
addEventListener("hashchange", route);
addEventListener("keydown", onKey);
showTheme();
route();
poll();
