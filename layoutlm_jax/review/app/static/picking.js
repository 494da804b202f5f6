// Choosing a value's words on the page: by a click, by a drag, or with the arrow keys.

import { $, fill, notify } from "./dom.js";
import * as edits from "./edits.js";
import { boxAt, currentPage, pages, wordsOf } from "./pages.js";
import { on, slotAt, state } from "./state.js";

const SLACK = 3; // On the grid of 1000, so that small print is easy to hit.
const scroller = $("pages");
let picked = []; // Pages and indices, to which Shift adds.
let drag = null;
let cursor = null; // The keyboard's: a page, and the words `from` and `to`.

function pick(page, indices, adding) {
  if (!indices.length) return;
  if (!state.active) return notify("Choose a field first, and then its words.");
  const words = indices.map((index) => [page.number, index]);
  picked = adding ? [...picked, ...words] : words;
  const text = picked.map(([number, index]) => pages.get(number).words[index]).join(" ");
  edits.set(state.active, text, { words: picked });
}

function pointOf(event, page) {
  const { left, top, width, height } = page.element.getBoundingClientRect();
  return [(1000 * (event.clientX - left)) / width, (1000 * (event.clientY - top)) / height];
}

function wordAt(page, [x, y]) {
  const gaps = (page.boxes ?? []).map(([left, top, right, bottom]) =>
    Math.max(left - x, x - right, top - y, y - bottom),
  );
  const least = gaps.reduce((one, other) => Math.min(one, other), SLACK);
  return gaps.includes(least) ? [gaps.indexOf(least)] : [];
}

/** A drag along a line takes it. The edge of a larger band takes no line that it only grazes. */
function wordsIn(page, [left, top, right, bottom]) {
  return (page.boxes ?? []).flatMap(([x0, y0, x1, y1], index) => {
    const shared = Math.min(bottom, y1) - Math.max(top, y0);
    const isIn = x1 > left && x0 < right && shared >= Math.min(bottom - top, y1 - y0) / 3;
    return isIn ? [index] : [];
  });
}

function under(event, page) {
  const [x, y] = pointOf(event, page);
  const [u, v] = drag?.start ?? [x, y];
  if (Math.hypot(x - u, y - v) < SLACK) return { indices: wordAt(page, [x, y]) };
  const band = [Math.min(x, u), Math.min(y, v), Math.max(x, u), Math.max(y, v)];
  return { band, indices: wordsIn(page, band) };
}

let pointed = null;

function point(page, indices = [], style = "chosen", band = null) {
  if (pointed) fill(pointed.pointer);
  pointed = page;
  const boxes = indices.map((index) => boxAt(page.boxes[index], style));
  if (page) fill(page.pointer, boxes, band && boxAt(band, "band"));
}

scroller.onpointerdown = (event) => {
  const page = event.target.page;
  if (!page || event.button) return;
  drag = { page, start: pointOf(event, page) };
  page.element.setPointerCapture(event.pointerId);
};
// The field keeps the focus.
scroller.onmousedown = (event) => event.target.page && event.preventDefault();
scroller.onpointermove = (event) => {
  const page = drag?.page ?? event.target.page;
  if (cursor) return;
  if (!page) return point(null);
  const { indices, band } = under(event, page);
  point(page, indices, "chosen", band);
};
scroller.onpointerup = async (event) => {
  if (!drag) return;
  const { page } = drag;
  if (!page.boxes) await wordsOf(page);
  const { indices } = under(event, page);
  drag = null;
  point(null);
  pick(page, indices, event.shiftKey);
};
scroller.onpointercancel = scroller.onpointerleave = () => {
  drag = null;
  if (!cursor) point(null);
};

function matches(page, text) {
  const wanted = text.trim().toLowerCase().split(/\s+/)[0];
  if (wanted.length < 2) return [];
  return (page.words ?? []).flatMap((word, i) => (word.toLowerCase().includes(wanted) ? [i] : []));
}

/** Starts at what was typed, or else at the value's own words. */
export async function startCursor() {
  if (!state.active) return;
  const place = slotAt(state.active)?.places[0];
  const typed = edits.draftAt(state.active)?.text ?? "";
  const page = await wordsOf((!typed && pages.get(place?.page)) || currentPage());
  if (!page.words.length) return;
  const own = place?.page === page.number ? wordsIn(page, place.box) : [];
  const [start = 0] = [...matches(page, typed), ...own];
  moveCursor({ page, from: start, to: start });
}

const cursorWords = ({ from, to }) =>
  Array.from({ length: Math.abs(to - from) + 1 }, (_, step) => Math.min(from, to) + step);

function moveCursor(next) {
  cursor = next;
  if (!cursor) return (point(null), fill($("picked")));
  const indices = cursorWords(cursor);
  point(cursor.page, indices);
  const end = cursor.to < cursor.from ? "firstChild" : "lastChild";
  cursor.page.pointer[end].scrollIntoView({ block: "nearest", inline: "nearest" });
  const text = indices.map((index) => cursor.page.words[index]).join(" ");
  fill($("picked"), `“${text}” · Enter takes it, Shift extends, Esc leaves`);
}

/** The nearest word on a line above or below. */
function vertical({ boxes }, index, direction) {
  const [left, top, right, bottom] = boxes[index];
  const distances = boxes.map(([x0, y0, x1, y1]) => {
    const gap = (direction * (y0 + y1 - top - bottom)) / 2;
    return gap > (bottom - top) / 2 ? 8 * gap + Math.max(0, x0 - right, left - x1) : Infinity;
  });
  const least = distances.reduce((one, other) => Math.min(one, other));
  return least < Infinity ? distances.indexOf(least) : direction * boxes.length * 2;
}

async function stepCursor(key, extending) {
  let { page, to } = cursor;
  const direction = ["ArrowRight", "ArrowDown"].includes(key) ? 1 : -1;
  to = ["ArrowLeft", "ArrowRight"].includes(key) ? to + direction : vertical(page, to, direction);
  if (!(to in page.words)) {
    const next = !extending && pages.get(page.number + direction);
    if (!next || !(await wordsOf(next)).words.length) return;
    [page, to] = [next, direction > 0 ? 0 : next.words.length - 1];
  }
  if (cursor) moveCursor({ page, from: extending ? cursor.from : to, to });
}

function cursorKey(event) {
  if (!cursor || event.key === "Shift") return;
  const { page } = cursor;
  const indices = cursorWords(cursor);
  if (event.key.startsWith("Arrow")) stepCursor(event.key, event.shiftKey);
  else moveCursor(null);
  if (event.key === "Enter") pick(page, indices, event.shiftKey);
  if (!/^(Arrow|Enter|Escape)/.test(event.key)) return;
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("keydown", cursorKey, { capture: true });
on("typing", (text) => point(currentPage(), matches(currentPage(), text), "match"));
on("active", () => {
  picked = [];
  moveCursor(null);
});
