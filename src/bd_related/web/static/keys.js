// The keyboard.

import { steer } from "./steer.js";
import { toggle } from "./verdicts.js";

const main = document.getElementById("main");
const go = (view) => () => (location.hash = `#/${view}`);
const visible = (elements) => [...elements].filter((element) => element.offsetParent);

function move(step) {
  const items = visible(main.querySelectorAll("[data-item]"));
  const next = items.indexOf(document.activeElement) + step;
  (next < 0 ? main.querySelector("#q") : items[Math.min(next, items.length - 1)])?.focus();
}

/** To the card at about the same height in the nearest column that has any. */
function moveAcross(step) {
  const column = document.activeElement.closest(".pile");
  if (!column) return move(1);
  const columns = [...column.parentElement.querySelectorAll(".pile")].filter((other) => other.querySelector("[data-item]"));
  const distance = (item) => Math.abs(item.getBoundingClientRect().top - document.activeElement.getBoundingClientRect().top);
  const items = [...(columns[columns.indexOf(column) + step]?.querySelectorAll("[data-item]") ?? [])];
  items.sort((a, b) => distance(a) - distance(b))[0]?.focus();
}

/** Presses a button of the focused card, or else of the ticket that the page is about. */
export const press = (selector) => (document.activeElement.closest("li[data-key]") ?? main.querySelector(".ticket > header"))?.querySelector(selector)?.click();

export function onKey(event, own = {}) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  const upDown = event.target.matches("#q, [data-item]") && { ArrowDown: () => move(1), ArrowUp: () => move(-1) };
  const sideways = event.target.matches(".column [data-item]") && { ArrowRight: () => moveAcross(1), ArrowLeft: () => moveAcross(-1) };
  const letters = {
    "/": () => (main.querySelector("#q") ? main.querySelector("#q").select() : go("search")()),
    b: go("board"),
    t: go("hierarchy"),
    r: go("review"),
    d: go("decisions"),
    j: () => move(1),
    k: () => move(-1),
    h: () => moveAcross(-1),
    l: () => moveAcross(1),
    e: () => press(".steer"),
    n: () => steer("", "create"),
    v: go("verdicts"),
    ...(!event.repeat && { p: () => toggle("pin"), x: () => toggle("retract"), m: () => toggle("mute") }),
    ...own,
  };
  const action = { ...upDown, ...sideways, ...(event.target.matches("input, select") ? { Escape: () => main.focus() } : letters) }[event.key];
  if (action) {
    event.preventDefault();
    action();
  }
}
