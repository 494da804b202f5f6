// Sends edits one after another. What a person typed stays a draft until the service has it.

import { notify } from "./dom.js";
import { call, emit, show, slotAt, state } from "./state.js";

export const saving = { drafts: new Map(), pending: 0, undo: [], redo: [] };
const ownVersions = new Map(); // Of the values that this page has set.
const ownCounts = new Map(); // How many edits it has made, by document.
const newRows = new Map(); // Shown before the service has them, so that typing need not wait.
let last = Promise.resolve();

const keyOf = ({ place, label }, id = state.open.id) => JSON.stringify([id, place, label]);
export const draftAt = (target) => saving.drafts.get(keyOf(target));
export const ownDrafts = () => [...saving.drafts.values()].filter((x) => x.id === state.open?.id);

function inTurn(work) {
  const result = last.then(work);
  last = result.catch(() => {});
  return result;
}

function present(view) {
  for (const [place, { id, index }] of newRows) {
    if (id !== view.id || view.rows.includes(place)) continue;
    view.rows.splice(index, 0, place);
    view.slots[place] = {};
  }
  show(view);
}

export const open = (id) => inTurn(async () => present(await call("GET", `documents/${id}`)));

export const refresh = () => inTurn(reload);

async function reload() {
  if (!state.open) return;
  try {
    const view = await call("GET", `documents/${state.open.id}`);
    // The person may have left the document while the answer was on its way.
    if (state.open?.id === view.id) present(view);
  } catch (error) {
    if (error.status !== 404) throw error;
    ownDrafts().forEach((draft) => saving.drafts.delete(keyOf(draft)));
    show(null);
  }
}

/** `build` gets the document's version as the person saw it, with their own edits since. */
function send(build, { id = state.open.id, stack = saving.undo, saved } = {}) {
  const unseen = (state.open?.version ?? 0) - (ownCounts.get(id) ?? 0);
  saving.pending += 1;
  emit("saving");
  return inTurn(async () => {
    try {
      const edit = build(unseen + (ownCounts.get(id) ?? 0));
      const view = await call("POST", `documents/${id}/changes`, edit);
      ownCounts.set(id, (ownCounts.get(id) ?? 0) + 1);
      if (edit.action !== "undo") saving.redo.length = 0;
      stack.push({ id, change: view.change });
      saved?.(view);
      if (state.open?.id === id || edit.action === "undo") present(view);
      emit("changed");
      return view;
    } catch (error) {
      if (error.status === 409) await reload();
      throw error;
    } finally {
      saving.pending -= 1;
      emit("saving");
    }
  });
}

const report = (error) => void notify(error.message);

export function type(target, text) {
  const seen = draftAt(target)?.seen ?? slotAt(target)?.version ?? 0;
  saving.drafts.set(keyOf(target), { ...target, id: state.open.id, text, seen });
  emit("saving");
}

export function discard(target) {
  saving.drafts.delete(keyOf(target));
  emit("document");
}

/** Saves the draft, if there is one. With `words`, they are the value. */
export async function commit(target, { words, page } = {}) {
  const [key, draft] = [keyOf(target), draftAt(target)];
  if (!draft || draft.sent) return;
  const { place, label, text, id } = draft;
  const seen = () => Math.max(draft.seen, ownVersions.get(key) ?? 0);
  const saved = (view) => {
    ownVersions.set(key, view.slots[place][label].version);
    if (saving.drafts.get(key) === draft) saving.drafts.delete(key);
  };
  Object.assign(draft, { sent: true, error: "" });
  try {
    await send(() => ({ action: "set", place, label, text, words, page, seen: seen() }), { saved });
  } catch (error) {
    Object.assign(draft, { sent: false, error: error.message, conflict: error.status === 409 });
    if (state.open?.id !== id) {
      const action = { text: "Go back", run: () => open(id) };
      notify(`Not saved: "${text}". ${error.message}`, { action, stay: true });
    } else if (!state.open.slots[place]) {
      saving.drafts.delete(key);
      notify(`Not saved: "${text}". ${error.message}`, { stay: true });
    }
    emit("document");
  }
}

export function set(target, text, options) {
  type(target, text);
  emit("document");
  return commit(target, options);
}

/** The person has now seen the other value, and wants their own. */
export function insist(target) {
  draftAt(target).seen = slotAt(target)?.version ?? 0;
  ownVersions.delete(keyOf(target));
  return commit(target);
}

export function placeRow(place, index, isNew = false) {
  const saved = () => newRows.delete(place);
  const edit = { action: "row", place, index, new: isNew };
  return send((seen) => ({ ...edit, seen }), { saved }).catch(report);
}

export function addRow(place, index) {
  newRows.set(place, { id: state.open.id, index });
  present(state.open);
  placeRow(place, index, true).finally(() => newRows.delete(place));
}

export function approve(action) {
  const build = (seen) => {
    const left = action === "approve" && ownDrafts().some((draft) => state.open.slots[draft.place]);
    if (left) throw new Error("A value is not saved. Correct it, or press Esc in it.");
    return { action, seen };
  };
  ownDrafts().forEach(({ place, label }) => commit({ place, label }));
  return send(build).catch(report);
}

async function revert(from, to) {
  await last;
  const { id, change } = from.pop() ?? {};
  if (!id) return;
  ownVersions.clear();
  await send(() => ({ action: "undo", change }), { id, stack: to }).catch(report);
}

export const undo = () => revert(saving.undo, saving.redo);
export const redo = () => revert(saving.redo, saving.undo);

addEventListener("beforeunload", (event) => {
  if (saving.pending || saving.drafts.size) event.preventDefault();
});
