import { h, styled } from "./dom.js";
import { about, choices, meta, more, notice, progress, titleLink, verdictNote } from "./parts.js";
import { api } from "./service.js";
import { fileButton, steerButton } from "./steer.js";

const [STEP, DEEPEST_INDENT] = [100, 8];

export function hierarchyView({ values, set }) {
  const opened = () => (values.opened ? values.opened.split(" ") : []);
  const load = () => api("page/tree", { opened: values.opened, finished: values.finished, n: Number(values.n) || STEP });

  function row(node) {
    const isOpen = opened().includes(node.id);
    const toggle = () => set({ opened: (isOpen ? opened().filter((id) => id !== node.id) : [...opened(), node.id]).join(" ") });
    const twig = node.total > 0 ? h("button", { type: "button", class: "twig quiet", "aria-expanded": String(isOpen), "aria-label": `Children of ${node.id}`, onclick: toggle }, isOpen ? "▾" : "▸") : h("span", { class: "twig" });
    const facts = meta(node, node.priority != null && node.status !== "closed" && h("span", { class: "tag" }, `P${node.priority}`), node.total > 0 && progress(node));
    const item = h("li", { class: "node", ...about(node) }, twig, h("div", { class: "about" }, titleLink(node), facts, node.verdict && verdictNote(node.verdict)), steerButton(node));
    return styled(item, "--depth", Math.min(node.depth, DEEPEST_INDENT));
  }

  function body({ nodes, total }) {
    if (!nodes.length) return notice("No unfinished tickets");
    return [h("ol", { class: "card tree" }, nodes.map(row)), nodes.length < total && more(`Show more (${nodes.length} of ${total})`, () => set({ n: nodes.length + STEP }))];
  }

  const head = () => h("div", { class: "head" }, h("h1", {}, "Hierarchy"), choices("Which", [["", "Unfinished"], ["true", "All"]], values.finished, (finished) => set({ finished })), fileButton());
  const toggleFocused = () => document.activeElement.closest(".node")?.querySelector("button.twig")?.click();
  return { title: "Hierarchy", width: "narrow", load, head, body, keys: { l: toggleFocused, h: toggleFocused } };
}
