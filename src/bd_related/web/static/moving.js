// A card that is dropped: it goes there, or the person is told why not.
import { attempt, say } from "./messages.js";
import { localDay } from "./parts.js";
import { known, post } from "./service.js";
import { readOnlyNote, steer } from "./steer.js";

const STATUSES = { ready: "open", on_hold: "blocked" };
const BY_LINKS = "A ticket is under Blocked as long as another one blocks it. To hold it back without one, set its status under Edit.";

/** `from` and `to` each have a `column`, and on a board by epic a `lane`. What needs words opens the dialog. */
export async function moveTo(ticket, from, to) {
  const fields = from.lane === to.lane ? {} : { parent: to.lane };
  if (from.column !== to.column) {
    const asks = to.column === "closed" ? "close" : ticket.status === "closed" ? "reopen" : to.column === "blocked" ? "block" : "";
    const notes = [asks === "block" && BY_LINKS, "parent" in fields && "It stays under its epic; drop it on the other lane afterwards."];
    if (asks) return steer(ticket.id, asks, { message: notes.filter(Boolean).join(" ") });
    const [status, obstacle] = [STATUSES[to.column] ?? to.column, obstacleTo(ticket, to.column)];
    if (obstacle && (status === ticket.status || to.column !== "ready")) return say(`${ticket.id} stays where it is: ${obstacle}.`, { failed: true });
    if (status !== ticket.status) fields.status = status;
    to = { ...to, note: obstacle && ` It is open but not ready: ${obstacle}.` };
  }
  if (!known.mayWrite) return steer(ticket.id, "edit", { fields, message: readOnlyNote() });
  const was = { status: ticket.status, assignee: ticket.assignee ?? "", parent: ticket.parent ?? "" };
  if (await attempt(post("page/change", { id: ticket.id, action: "edit", fields, was }))) say(`Moved ${ticket.id}.${to.note || ""}`);
  await known.refresh();
}

function obstacleTo({ blocked_by, deferred_until, type }, column) {
  if (column !== "ready" && column !== "on_hold") return "";
  if (deferred_until) return `it, or its parent, is deferred until ${localDay(deferred_until)}; bd undefer ends that`;
  if (column === "ready" && blocked_by.length) return `it waits for ${blocked_by.map((other) => other.id).join(", ")}`;
  return column === "ready" && ["gate", "molecule", "merge-request"].includes(type) ? `bd counts no ${type} as ready` : "";
}
