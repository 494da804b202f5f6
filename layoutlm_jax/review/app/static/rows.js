// The table of line items.

import { cell, cellAt, focus, note, save } from "./cells.js";
import { $, caption, counted, h, iconButton, redraw } from "./dom.js";
import * as edits from "./edits.js";
import { emit, state } from "./state.js";

const defined = () => state.status.definitions.fields.filter((field) => field.in_rows);
// The columns with a value in this document. One that is emptied stays, so that nothing moves.
let used = { id: null, labels: new Set(), all: false };
const columns = () => defined().filter(({ label }) => used.all || used.labels.has(label));
const activeIndex = () => state.open?.rows?.indexOf(state.active?.place) ?? -1;

export function addRow() {
  if ($("rows").hidden) return;
  if (state.active) save(state.active);
  const digits = [...crypto.getRandomValues(new Uint32Array(2))].map((part) => part.toString(36));
  const place = `row-${digits.join("")}`;
  edits.addRow(place, activeIndex() + 1 || state.open.rows.length);
  focus(cellAt({ place, label: columns()[0].label }));
}

export function moveRow(by, index = activeIndex()) {
  if (index < 0 || !(index + by in state.open.rows)) return;
  edits.placeRow(state.open.rows[index], index + by);
}

export async function deleteRow(index = activeIndex()) {
  if (index < 0) return;
  const place = state.open.rows[index];
  const label = activeIndex() < 0 ? columns()[0].label : state.active.label;
  if (edits.draftAt({ place, label })) edits.discard({ place, label });
  const view = await edits.placeRow(place, null);
  if (view) focus(cellAt({ place: view.rows[index] ?? view.rows.at(-1), label }));
}

function row(place, index) {
  const number = index + 1;
  const cells = columns().map(({ label, kind }) => {
    const input = cell({ place, label }, { "aria-label": `${caption(label)}, row ${number}` });
    return h("td", { class: kind }, input);
  });
  const tools = [
    iconButton("up", `Move row ${number} up`, () => moveRow(-1, index), { tabindex: -1 }),
    iconButton("down", `Move row ${number} down`, () => moveRow(1, index), { tabindex: -1 }),
    iconButton("bin", `Delete row ${number}`, () => deleteRow(index), { tabindex: -1 }),
  ];
  return h("tr", {}, h("th", { scope: "row" }, number), cells, h("td", {}, tools));
}

function chooseColumns(view) {
  if (used.id !== view.id) used = { id: view.id, labels: new Set(), all: false };
  view.rows.flatMap((place) => Object.keys(view.slots[place])).forEach((x) => used.labels.add(x));
  used.all ||= !columns().length && view.rows.length > 0;
  const hidden = defined().length - columns().length;
  $("all-columns").hidden = !hidden || !view.rows.length;
  $("all-columns").textContent = `Show ${counted(hidden, "empty column")}`;
}

export function showAllColumns() {
  used.all = true;
  emit("document");
  emit("enter");
}

export function drawRows(view) {
  chooseColumns(view);
  $("row-table").hidden = !view.rows.length;
  const headings = columns().map(({ label, kind }) => h("th", { class: kind }, caption(label)));
  redraw($("row-table"), [view.id, columns(), view.rows], () => [
    h(
      "thead",
      {},
      h("tr", {}, h("th", { "aria-label": "Row" }), headings, h("th", { "aria-label": "Tools" })),
    ),
    h("tbody", {}, view.rows.map(row)),
  ]);
  $("row-count").textContent = view.rows.length;
  fitColumns(view);
  const failed = edits
    .ownDrafts()
    .filter((draft) => draft.error && view.rows.includes(draft.place));
  const where = (draft) => `${caption(draft.label)}, row ${view.rows.indexOf(draft.place) + 1}. `;
  redraw($("row-notes"), [failed, failed.map(where)], () =>
    failed.map((draft) => note(draft, where(draft))),
  );
}

function fitColumns(view) {
  const headings = $("row-table").querySelectorAll("thead th[class]");
  columns().forEach(({ label }, index) => {
    const lengths = view.rows.map((place) => view.slots[place][label]?.text.length ?? 0);
    const longest = lengths.reduce((one, other) => Math.max(one, other), 3);
    headings[index].style.minWidth = `calc(${Math.min(longest, 26) * 1.1}ch + 20px)`;
    headings[index].style.width = `calc(${Math.min(longest, 60) * 1.1}ch + 20px)`;
  });
}

$("add-row").onclick = addRow;
$("all-columns").onclick = showAllColumns;
