// What a person has typed and not saved. It outlasts a reload and a restart, and the page always says that it is there.
const STORE = "drafts";
const stored = () => JSON.parse(localStorage.getItem(STORE)) ?? {};
const keyOf = ({ id, action }) => `${action} ${id}`;
const hasText = ({ text, fields }) => Boolean(text.trim() || Object.keys(fields).length);

export const allDrafts = () => Object.values(stored());
export const draftFor = (id, action) => stored()[keyOf({ id, action })];
export const keepDraft = (draft) => change(draft, hasText(draft) ? draft : undefined);
export const dropDraft = (draft) => change(draft, undefined);

function change(draft, value) {
  localStorage.setItem(STORE, JSON.stringify({ ...stored(), [keyOf(draft)]: value }));
  dispatchEvent(new Event("drafts"));
}
