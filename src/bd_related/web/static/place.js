// The reader's place in each entry of the history: the scroll position, the focus and what was opened.

const main = document.getElementById("main");

/** From the keys of what holds it, since the element itself does not outlive a step back. */
function nameOf(element) {
  const keys = [];
  for (let node = element; node && node !== main; node = node.parentElement) if (node.dataset.key) keys.push(node.dataset.key);
  return [...keys, element.nodeName, element.id, element.getAttribute("href") ?? element.name ?? ""].join(" ");
}

function entry() {
  if (!history.state?.entry) history.replaceState({ entry: `place ${Math.random()}` }, "");
  return history.state.entry;
}

export function savePlace(name = entry()) {
  const focus = main.contains(document.activeElement) ? nameOf(document.activeElement) : "";
  sessionStorage.setItem(name, JSON.stringify({ top: scrollY, focus, opened: [...main.querySelectorAll("details[open]")].map(nameOf) }));
}

export const currentEntry = entry;

/** Whether the reader had been here. */
export function restorePlace() {
  const place = JSON.parse(sessionStorage.getItem(entry()));
  if (!place) return false;
  for (const details of main.querySelectorAll("details")) details.open = place.opened.includes(nameOf(details));
  [...main.querySelectorAll("a, button, input, select, summary")].find((element) => nameOf(element) === place.focus)?.focus({ preventScroll: true });
  scrollTo(0, place.top);
  return true;
}

/** Runs `change`, and scrolls so that what was at the top of the window stays there. */
export function keepingPlace(change) {
  const below = document.querySelector(".top").offsetHeight;
  const all = scrollY > 0 ? [...main.querySelectorAll("li[data-key], section[data-field]")] : [];
  const seen = all.map((node) => [node, node.getBoundingClientRect()]).filter(([, box]) => box.bottom > below && box.top < innerHeight);
  const inUse = ([node]) => node.contains(document.activeElement) || node.contains(getSelection().anchorNode) || node.matches(":hover");
  seen.sort((a, b) => inUse(b) - inUse(a) || a[1].top - b[1].top);
  const refocus = focusKeeper();
  change();
  refocus();
  const [node, box] = seen.find(([node]) => node.isConnected) ?? [];
  if (node) scrollBy(0, node.getBoundingClientRect().top - box.top);
}

/** When the focused card has moved, the focus follows it; when it has gone, the focus goes to its nearest neighbour. */
function focusKeeper() {
  const card = document.activeElement.closest("main li[data-key]");
  const others = card ? [...card.parentElement.children] : [];
  const near = others.toSorted((a, b) => Math.abs(others.indexOf(a) - others.indexOf(card) - 0.25) - Math.abs(others.indexOf(b) - others.indexOf(card) - 0.25));
  return () => {
    if (!card || document.activeElement !== document.body) return;
    const items = near.map((other) => main.querySelector(`li[data-key="${CSS.escape(other.dataset.key)}"] [data-item]`));
    (items.find(Boolean) ?? main).focus({ preventScroll: true });
  };
}
