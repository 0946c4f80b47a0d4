// A ticket among its neighbours: solid lines for declared links, dashed ones for what the ranker found.
import { h, svg } from "./dom.js";
import { ticketHref } from "./text.js";

const [WIDTH, HEIGHT, MOST] = [440, 250, 10];
const short = (id) => (id.length > 16 ? `…${id.slice(-15)}` : id);

export function neighbourhood(ticket, links, results) {
  const declared = new Set(links.map((link) => link.id));
  const related = new Set(results.map((item) => item.id));
  const found = results.filter((item) => !declared.has(item.id)).map((item) => ({ ...item, relation: "found", found: true }));
  const kept = [...links].sort((a, b) => related.has(b.id) - related.has(a.id)).slice(0, MOST - found.length);
  const [cx, cy] = [WIDTH / 2, HEIGHT / 2];
  const nodes = [...found, ...kept].map((node, place, all) => {
    const angle = (2 * Math.PI * (place + 0.5)) / all.length - Math.PI / 2 + (all.length % 2 ? 0.35 : 0);
    return { ...node, x: cx + 165 * Math.cos(angle), y: cy + 80 * Math.sin(angle), above: Math.sin(angle) < -0.05 };
  });
  const lines = nodes.map(({ x, y, found }) => svg("line", { x1: cx, y1: cy, x2: x, y2: y, class: found ? "found" : "declared" }));
  const dots = nodes.map((node) => {
    const top = node.y + (node.above ? -26 : 21);
    return svg(
      "a",
      { href: ticketHref(node.id, null, node.tracker), "aria-label": `${node.relation}: ${node.title}` },
      svg("title", {}, node.title),
      svg("circle", { cx: node.x, cy: node.y, r: 7, "data-status": node.status }),
      svg("text", { x: node.x, y: top }, short(node.id)),
      svg("text", { x: node.x, y: top + 13, class: "relation" }, node.relation),
    );
  });
  const centre = [svg("rect", { x: cx - 58, y: cy - 13, width: 116, height: 26, rx: 13 }), svg("text", { x: cx, y: cy + 4, class: "centre" }, short(ticket.id))];
  return h(
    "figure",
    { class: "card neighbourhood" },
    svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "group", "aria-label": "Linked and related tickets" }, lines, dots, centre),
    h("figcaption", {}, h("span", { class: "declared" }, "declared in the tracker"), h("span", { class: "found" }, "found by bd-related")),
  );
}
