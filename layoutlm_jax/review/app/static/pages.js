// The pages, with a box around each value. A page is fetched when it comes near the screen.

import { $, fill, h, redraw, svg } from "./dom.js";
import { call, isActive, on, standing, state } from "./state.js";

const GRID = 1000;
const ZOOMS = [0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 3];
const scroller = $("pages");
const ahead = new Map(); // The next document's first picture, by its address.
let zoom = ZOOMS.includes(+localStorage.zoom) ? +localStorage.zoom : 1;

/** Those of the open document, by number. */
export const pages = new Map();

const nearness = new IntersectionObserver(
  (entries) =>
    entries.forEach((entry) => (entry.isIntersecting ? paint : blank)(entry.target.page)),
  { root: scroller, rootMargin: "150% 0px" },
);

export function wordsOf(page) {
  page.loading ??= call("GET", page.path).then(
    (found) => Object.assign(page, found),
    (error) => {
      page.loading = null;
      throw error;
    },
  );
  return page.loading;
}

function pictureAddress(path) {
  const needed = scroller.clientWidth * zoom * devicePixelRatio;
  return `/api/${path}/picture?width=${needed > 1800 ? 3200 : 1600}`;
}

export function fetchAhead(id) {
  const src = pictureAddress(`documents/${id}/pages/1`);
  if (ahead.has(src)) return;
  ahead.clear();
  ahead.set(src, h("img", { src }));
}

async function paint(page) {
  page.isNear = true;
  const [src, loading] = [pictureAddress(page.path), wordsOf(page)];
  if (page.painted === src) return;
  page.painted = src;
  const picture = page.hasPicture && (ahead.get(src) ?? h("img", { src }));
  const decoded =
    picture &&
    (await picture.decode().then(
      () => true,
      () => false,
    ));
  if (decoded) picture.alt = `Page ${page.number}`;
  const paper = decoded ? picture : typeset(await loading);
  if (page.painted !== src) return;
  page.paper.replaceWith(paper);
  page.paper = paper;
}

function blank(page) {
  page.isNear = page.painted = false;
  page.paper.replaceWith((page.paper = h("div")));
}

/** For files that have words and no picture. */
function typeset({ words, boxes, width, height }) {
  const tall = height / width;
  const texts = words.map((word, index) => {
    const [left, top, right, bottom] = boxes[index];
    const size = Math.min((bottom - top) * tall * 1.1, (2.2 * (right - left)) / (word.length || 1));
    const fit = { textLength: right - left, lengthAdjust: "spacingAndGlyphs" };
    return svg(
      "text",
      { x: left, y: ((top + bottom) / 2) * tall, "font-size": size, ...fit },
      word,
    );
  });
  return svg("svg", { viewBox: `0 0 ${GRID} ${GRID * tall}` }, texts);
}

export function boxAt([left, top, right, bottom], style) {
  const element = h("div", { class: `box ${style}` });
  const sides = { left, top, width: right - left, height: bottom - top };
  for (const side in sides) element.style[side] = `${(100 * sides[side]) / GRID}%`;
  return element;
}

function build(view) {
  return view.pages.map((size) => {
    const layers = { paper: h("div"), marks: h("div"), pointer: h("div") };
    const element = h("div", { class: "page" }, Object.values(layers));
    const path = `documents/${view.id}/pages/${size.number}`;
    element.page = { ...size, ...layers, element, path, hasPicture: view.has_pictures };
    element.style.aspectRatio = `${size.width} / ${size.height}`;
    pages.set(size.number, element.page);
    nearness.observe(element);
    return element;
  });
}

function message({ state, name, summary }) {
  const cause = summary.replace(`${name}: `, "");
  const [title, text] =
    state === "unreadable"
      ? ["This file cannot be read", cause.charAt(0).toUpperCase() + cause.slice(1)]
      : ["Waiting to be read", "Its values appear here as soon as it has had its turn."];
  return h("div", { class: "message" }, h("h3", {}, title), h("p", {}, text));
}

function draw() {
  const view = state.open;
  $("viewer").hidden = !view;
  const isNew = redraw(scroller, [view?.id, view?.pages ?? view?.summary], () => {
    nearness.disconnect();
    pages.clear();
    return view && (view.pages ? build(view) : message(view));
  });
  if (!view) return;
  if (isNew) scroller.scrollTo(0, 0);
  $("name").textContent = view.name;
  $("original").href = `/api/documents/${view.id}/file`;
  $("paging").hidden = pages.size < 2;
  $("zooming").hidden = !pages.size;
  drawNumber();
  drawMarks();
}

function drawMarks() {
  const marks = new Map([...pages.keys()].map((number) => [number, []]));
  for (const [place, slots] of Object.entries(state.open.slots ?? {})) {
    for (const [label, slot] of Object.entries(slots)) {
      // A link's caption looks as its value does.
      const target = { place, label: place.startsWith("link") ? "value" : label };
      const style = `${standing(target)} ${isActive(target) ? "active" : ""}`;
      slot.places.forEach(({ page, box }) => marks.get(page)?.push([box, style]));
    }
  }
  for (const [number, own] of marks) {
    redraw(pages.get(number).marks, own, () => own.map(([box, style]) => boxAt(box, style)));
  }
}

/** The page that fills the middle of the view. */
export function currentPage() {
  const { top, height } = scroller.getBoundingClientRect();
  const all = [...pages.values()];
  const middle = scroller.scrollTop ? top + height / 2 : top;
  return all.find((page) => page.element.getBoundingClientRect().bottom > middle) ?? all.at(-1);
}

function drawNumber() {
  const last = [...pages.keys()].at(-1);
  if (last) $("page-number").textContent = `Page ${currentPage().number} of ${last}`;
}

export function turn(by) {
  const all = [...pages.values()];
  all[all.indexOf(currentPage()) + by]?.element.scrollIntoView({ block: "start" });
}

export const scroll = (by) => scroller.scrollBy(0, 0.8 * by * scroller.clientHeight);

/** By steps; 0 fits the width. The middle of the view stays where it is. */
export function zoomBy(steps) {
  const before = zoom;
  localStorage.zoom = zoom = steps ? (ZOOMS[ZOOMS.indexOf(zoom) + steps] ?? zoom) : 1;
  const { scrollLeft, scrollTop, clientWidth, clientHeight } = scroller;
  const kept = (start, size) => ((start + size / 2) * zoom) / before - size / 2;
  drawZoom();
  scroller.scrollTo(kept(scrollLeft, clientWidth), kept(scrollTop, clientHeight));
  pages.forEach((page) => page.isNear && paint(page));
}

function drawZoom() {
  scroller.style.setProperty("--zoom", zoom);
  fill($("zoom-fit"), `${Math.round(100 * zoom)}%`);
}

drawZoom();
scroller.onscroll = drawNumber;
$("previous-page").onclick = () => turn(-1);
$("next-page").onclick = () => turn(1);
$("zoom-out").onclick = () => zoomBy(-1);
$("zoom-fit").onclick = () => zoomBy(0);
$("zoom-in").onclick = () => zoomBy(1);
on("document", draw);
on("active", () => {
  drawMarks();
  scroller.querySelector(".active")?.scrollIntoView({ block: "nearest", inline: "nearest" });
});
