// Beside the page: what is wrong, the fields and links, and approving.

import { allCells, cell, cellAt, focus, nextDoubtful, note, update } from "./cells.js";
import { $, button, caption, h, icon, iconButton, redraw } from "./dom.js";
import * as edits from "./edits.js";
import { following, moveOn } from "./queue.js";
import { drawRows } from "./rows.js";
import { emit, on, placeOf, slotAt, state } from "./state.js";

const MOST_PROBLEMS = 20;
let shown = null;
let isLeaving = false;

function field(target, name, index) {
  const input = cell(target, { id: `value-${index}`, "aria-describedby": `remark-${index}` });
  const remark = h("span", { id: `remark-${index}` });
  const absent = iconButton("absent", `Mark ${name} as absent`, () => markAbsent(target), {
    tabindex: -1,
  });
  const head = h("label", { for: input.id }, name);
  const notes = h("div");
  const element = h("div", { class: "field" }, head, input, remark, absent, notes);
  return Object.assign(element, { parts: { input, remark, notes } });
}

export function markAbsent(target) {
  if (!target) return;
  edits.set(target, "");
  focus(cellAt(target));
}

function drawFields(view) {
  const defined = state.status.definitions.fields;
  const own = defined.filter((each) => !each.in_rows);
  const keys = view.links.map((place) => [place, view.slots[place].key.text]);
  $("fields").className = keys.length ? "with-links" : "";
  redraw($("fields"), [view.id, defined, keys], () => [
    own.map(({ label }, index) => field({ place: "", label }, caption(label), index)),
    keys.length > 0 && own.length > 0 && h("h3", {}, "Captions and answers"),
    keys.map(([place, name]) => field({ place, label: "value" }, name, place)),
    !defined.length &&
      !keys.length && [
        h("p", { class: "quiet" }, "Say which values you need from each document."),
        h(
          "p",
          {},
          h("br"),
          button("Define the fields", () => $("open-fields").click(), "primary"),
        ),
      ],
  ]);
  for (const { parts } of $("fields").querySelectorAll(".field")) {
    const { input, remark, notes } = parts;
    const [slot, draft] = [slotAt(input.target), edits.draftAt(input.target)];
    input.placeholder = slot?.by ? "Absent" : "Not found";
    const sureness = slot && `${Math.round(100 * slot.confidence)}%`;
    redraw(remark, [slot?.by, sureness], () => (slot?.by ? icon("tick") : sureness));
    remark.title = slot?.by ? `Set by ${slot.by}` : slot ? `The model is ${sureness} sure` : "";
    redraw(notes, draft?.error, () => draft?.error && note(draft));
  }
}

export function takeOffer(offer = state.open?.checks?.find((check) => check.offer)?.offer) {
  if (offer) edits.set({ place: placeOf(offer.row), label: offer.label }, offer.value);
}

const withWholeDates = (text) =>
  text.split(/(\d{4}-\d\d-\d\d)/).map((part, index) => (index % 2 ? h("time", {}, part) : part));

function problem({ title, detail, offer, row, labels }) {
  const where = offer?.row ? ` in row ${offer.row}` : "";
  const action = offer && `Set ${caption(offer.label).toLowerCase()}${where} to ${offer.value}`;
  const text = row && !detail.startsWith("row ") ? `row ${row}: ${detail}` : detail;
  const parts = [
    h("b", {}, title),
    h("span", {}, withWholeDates(text.replace(/; it holds if .*/, ""))),
  ];
  const take = offer && button(action, () => takeOffer(offer));
  const cells = () => labels.map((label) => cellAt({ place: placeOf(row), label }));
  const onclick = () => focus(cells().findLast(Boolean));
  return h("li", { onclick }, icon("cross"), h("div", {}, parts, take));
}

function drawChecks({ id, checks, warnings }) {
  const failed = checks.filter((check) => check.passed === false);
  const passed = checks.filter((check) => check.passed);
  redraw($("problems"), [id, failed, warnings], () => [
    failed.slice(0, MOST_PROBLEMS).map(problem),
    failed.length > MOST_PROBLEMS &&
      h("li", {}, `${failed.length - MOST_PROBLEMS} more checks fail.`),
    warnings.map((text) => h("li", { class: "warning" }, icon("warning"), text)),
  ]);
  redraw($("passed"), passed, () => passed.map(({ name }) => h("li", {}, icon("tick"), name)));
}

function drawSaving() {
  const { pending, undo } = edits.saving;
  const drafts = edits.ownDrafts();
  const failed = drafts.some((draft) => draft.error);
  const text = pending ? "Saving…" : failed ? "Not saved" : drafts.length ? "Editing" : "Saved";
  redraw($("saved"), text, () => text);
  $("saved").className = failed ? "bad" : "";
  $("undo").disabled = !undo.length;
}

export async function approve() {
  if (!state.open?.slots || isLeaving) return;
  isLeaving = true;
  await approveAndLeave().finally(() => (isLeaving = false));
}

async function approveAndLeave() {
  const next = following();
  // What is typed meanwhile is meant for the next document.
  document.activeElement.blur();
  if (state.open.state === "approved" || (await edits.approve("approve"))) await moveOn(next);
  else enter();
}

export function enter() {
  if (!state.open?.slots) return;
  focus(cellAt(state.active ?? {}) ?? nextDoubtful() ?? allCells()[0]);
}

function draw() {
  const view = state.open;
  const isReadable = Boolean(view?.slots);
  $("panel").hidden = !isReadable;
  $("rows").hidden = !isReadable || !state.status.definitions.fields.some((each) => each.in_rows);
  const [wasNew, focused] = [view?.id !== shown, document.activeElement];
  shown = isReadable ? view.id : null;
  if (!isReadable) return;
  drawFields(view);
  drawRows(view);
  drawChecks(view);
  drawSaving();
  allCells().forEach(update);
  const isApproved = view.state === "approved";
  redraw($("approve"), isApproved, () =>
    isApproved ? "Reopen" : ["Approve", h("kbd", {}, "Ctrl+Enter")],
  );
  $("approve").className = isApproved ? "outlined" : "primary";
  if (wasNew) emit("active");
  // Whoever is typing elsewhere is left there.
  const isBusy =
    document.querySelector("dialog[open]") || ["search", "reviewer"].includes(focused.id);
  if (wasNew ? !isBusy : !focused.isConnected) enter();
  const { selectionStart, selectionEnd, target } = focused;
  if (!wasNew && target && !focused.isConnected)
    cellAt(target)?.setSelectionRange(selectionStart, selectionEnd);
}

$("approve").onclick = () =>
  state.open.state === "approved" ? edits.approve("reopen") : approve();
$("undo").onclick = edits.undo;
on("document", draw);
on("saving", drawSaving);
on("enter", enter);
on("active", () => allCells().forEach(update));
