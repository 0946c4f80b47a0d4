// Building elements, and bringing the page up to date without disturbing it. Ticket text only ever becomes text nodes here.

const HANDLERS = ["onclick", "onchange", "oninput", "onsubmit", "ondragstart", "ondragover", "ondrop"];

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(name)) element[name] = value || null;
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false && child !== ""));
  return element;
}

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Makes the children of `old` like those of `fresh`, keeping every node that can stay.
 * That is what keeps the selection, the focus, opened details and the text under the eye through any change.
 */
export function patch(old, fresh) {
  const [had, wanted] = [byIdentity(old), byIdentity(fresh)];
  for (const [identity, node] of had) if (!wanted.has(identity)) node.remove();
  let next = old.firstChild;
  for (const [identity, node] of wanted) {
    const kept = had.get(identity);
    if (kept) update(kept, node);
    if (kept && isInUse(kept)) next = kept; // moving it would end the selection or the focus, so the others move
    if (kept && kept === next) next = next.nextSibling;
    else old.insertBefore(kept ?? node, next);
  }
}

const isInUse = (node) => node.contains(document.activeElement) || node.contains(getSelection().anchorNode);

/** A node is known by its `data-key`, or else by its kind and its place among those of that kind. */
function byIdentity(parent) {
  const [nodes, counts] = [new Map(), new Map()];
  for (const node of parent.childNodes) {
    const kind = `${node.nodeName} ${node.dataset?.key ?? node.classList?.[0] ?? ""}`;
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    nodes.set(`${kind} ${counts.get(kind)}`, node);
  }
  return nodes;
}

function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  const value = fresh.value; // which a select forgets once its options have moved
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    if (name === "style") old.style.cssText = value; // the page's policy allows no style attribute
    else old.setAttribute(name, value);
  }
  for (const name of HANDLERS) old[name] = fresh[name];
  patch(old, fresh);
  if (old.matches("select") || (old.matches("input") && old !== document.activeElement)) old.value = value;
}

export function styled(element, name, value) {
  element.style.setProperty(name, value);
  return element;
}
