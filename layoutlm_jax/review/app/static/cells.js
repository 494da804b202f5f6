// The input for one value, in the fields or in a row, and moving from one to the next.

import { button, h } from "./dom.js";
import * as edits from "./edits.js";
import { currentPage } from "./pages.js";
import { emit, isActive, slotAt, standing, state } from "./state.js";

export const allCells = () => [...document.querySelectorAll("input.value")];
export const cellAt = ({ place, label }) =>
  allCells().find(({ target }) => target.place === place && target.label === label);

export function focus(input) {
  input?.focus();
  // Backwards, so that a long value shows its start.
  input?.setSelectionRange(0, input.value.length, "backward");
  if (input) input.scrollLeft = 0;
}

export function cell(target, attributes) {
  const input = h("input", {
    class: "value",
    autocomplete: "off",
    spellcheck: "false",
    ...attributes,
  });
  const id = state.open.id;
  input.target = target;
  input.onfocus = () => {
    if (isActive(target)) return;
    state.active = target;
    emit("active");
  };
  input.oninput = () => {
    edits.type(target, input.value);
    emit("typing", input.value);
  };
  // An input that is drawn anew loses the focus too, but its draft goes on.
  const isLeft = () => input.isConnected && !edits.draftAt(target)?.error;
  input.onblur = () => queueMicrotask(() => state.open?.id === id && isLeft() && save(target));
  input.onkeydown = (event) => key(event, input);
  return input;
}

export const save = (target) => edits.commit(target, { page: currentPage()?.number });

function key(event, input) {
  const { target } = input;
  if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
  if (event.key === "Enter") {
    // To pass over a doubtful value with Enter is to vouch for it.
    const isDoubted = standing(target) === "doubtful" || slotAt(target)?.doubted;
    if (isDoubted && !event.shiftKey && !edits.draftAt(target)) edits.type(target, input.value);
    save(target);
    focus(neighbour(allCells(), input, event.shiftKey ? -1 : 1));
  } else if (event.key === "ArrowDown" || event.key === "ArrowUp") {
    const inLine = (other) => !other.closest("tr") || other.target.label === target.label;
    const cells = input.closest("tr") ? allCells().filter(inLine) : allCells();
    focus(neighbour(cells, input, event.key === "ArrowDown" ? 1 : -1));
  } else if (event.key === "Escape") {
    edits.discard(target);
  } else {
    return;
  }
  event.preventDefault();
}

const neighbour = (cells, input, by) => cells[cells.indexOf(input) + by];

/** The next value that is doubtful or fails a check, going round. */
export function nextDoubtful() {
  const cells = allCells();
  const start = cells.findIndex((input) => isActive(input.target)) + 1;
  const inOrder = [...cells.slice(start), ...cells.slice(0, start)];
  return inOrder.find((input) => ["failed", "doubtful"].includes(standing(input.target)));
}

export function update(input) {
  const [slot, draft] = [slotAt(input.target), edits.draftAt(input.target)];
  const text = draft?.text ?? slot?.text ?? "";
  if (input.value !== text) {
    input.value = text;
    if (input === document.activeElement) input.select();
  }
  const attributes = {
    class: `value ${standing(input.target)} ${isActive(input.target) ? "active" : ""}`,
    title: slot?.printed ? `On the page: ${slot.printed}` : "",
    "aria-invalid": String(Boolean(draft?.error)),
  };
  // A long table has thousands of inputs, and each one that is touched is styled anew.
  for (const [name, value] of Object.entries(attributes)) {
    if (input.getAttribute(name) !== value) input.setAttribute(name, value);
  }
}

/** Why a draft is not saved, and the ways out. */
export function note(draft, prefix = "") {
  const target = { place: draft.place, label: draft.label };
  const choices = [
    button(draft.conflict ? "Use mine" : "Try again", () => edits.insist(target)),
    button(draft.conflict ? "Keep theirs" : "Discard", () => edits.discard(target)),
  ];
  const text = `${prefix}Not saved. ${draft.error}`;
  return h("div", { class: "note", role: "alert" }, text, h("span", { class: "line" }, choices));
}
