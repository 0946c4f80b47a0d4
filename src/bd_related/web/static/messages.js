// What an action came to. It stands at the edge of the window, wherever the reader has scrolled.
import { h } from "./dom.js";
import { linked } from "./text.js";

const box = document.getElementById("messages");
const SUCCESS_MS = 8000;

/** A failure stays until it is dismissed. `offer` is the text and the work of one more button. */
export function say(text, { failed = false, offer } = {}) {
  const dismiss = () => message.remove();
  const button = offer && h("button", { type: "button", onclick: () => (dismiss(), offer[1]()) }, offer[0]);
  const message = h("p", { class: failed ? "message failed" : "message", role: failed ? "alert" : "status" }, h("span", {}, linked(text)), button, h("button", { type: "button", class: "quiet", "aria-label": "Dismiss", onclick: dismiss }, "×"));
  for (const old of box.querySelectorAll(".message:not(.failed)")) old.remove();
  box.append(message);
  if (!failed) setTimeout(dismiss, offer ? 3 * SUCCESS_MS : SUCCESS_MS);
}

/** The result of some work, or null once its failure has been said. */
export const attempt = (work) => work.catch((error) => (say(error.message, { failed: true }), null));
