// Building elements and fetching data. Ticket text only ever becomes text nodes here.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

export const present = (children) => children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function queryString(values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value)).toString();
  return query && `?${query}`;
}

export async function api(path, values = {}) {
  const response = await fetch(`api/${path}${queryString(values)}`).catch(() => {
    throw new Error("The service does not answer. Is bd-related serve still running?");
  });
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(body.error ?? `The service answered with status ${response.status}.`);
  return body;
}

export const notice = (title, ...details) => h("div", { class: "notice" }, h("h2", {}, title), h("p", {}, details));

/** An area that shows what `load` resolves to, with its loading and error states. Only the latest load counts. */
export function region(load) {
  const element = h("div", { class: "region" }, h("p", { class: "loading" }, "Loading…"));
  let latest = 0;
  async function refresh() {
    const turn = ++latest;
    element.setAttribute("aria-busy", "true");
    const content = await load().catch((error) => {
      const retry = h("button", { type: "button", onclick: refresh }, "Try again");
      return h("div", { class: "notice error", role: "alert" }, h("h2", {}, "That did not work"), h("p", {}, error.message), retry);
    });
    if (turn !== latest) return;
    const focused = element.contains(document.activeElement) && document.activeElement.getAttribute("href");
    element.replaceChildren(...present([content]));
    element.removeAttribute("aria-busy");
    if (focused) element.querySelector(`a[href="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
  }
  return { element, refresh };
}

/** Keeps the address shareable without adding a history entry for every key. */
export const remember = (view, values) => history.replaceState(null, "", `#/${view}${queryString(values)}`);
