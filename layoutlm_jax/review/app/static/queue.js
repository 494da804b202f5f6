// The list of documents, with its search and its filters.

import { $, h, icon, notify, redraw } from "./dom.js";
import * as edits from "./edits.js";
import { call, emit, on, show, state } from "./state.js";

const VIEWS = {
  open: "Open",
  doubtful: "Doubtful",
  unreadable: "Errors",
  approved: "Approved",
  all: "All",
};
const ICONS = {
  unreadable: "absent",
  failed: "cross",
  warned: "warning",
  unsure: "warning",
  clear: "minus",
  arrived: "clock",
  approved: "tick",
};
const STEP = 50;

export const queue = { view: "open", items: [], limit: STEP };
let asked = 0;
let chosen = null; // Ahead of the open document while that loads.

/** False if a later answer has overtaken this one. */
export async function load({ pinned = true } = {}) {
  const turn = ++asked;
  const query = new URLSearchParams({
    view: queue.view,
    search: $("search").value,
    limit: queue.limit,
  });
  const items = await call("GET", `documents?${query}`);
  if (turn !== asked) return false;
  $("more").hidden = items.length < queue.limit;
  // An edit changes a document's rank, but the one in hand must not jump about.
  const ids = new Set(items.map((item) => item.id));
  const staying = queue.items.filter((item) => ids.has(item.id));
  const [before, now] = [staying, items].map((list) => list.findIndex(isChosen));
  if (pinned && before >= 0 && now >= 0) items.splice(before, 0, ...items.splice(now, 1));
  queue.items = items;
  draw();
  const first = items.find(isReadable) ?? items.find((item) => item.state === "unreadable");
  if (!chosen && first) await choose(first.id);
  emit("queue");
  return true;
}

const isChosen = (item) => item.id === chosen;
const isReadable = (item) => !["unreadable", "arrived"].includes(item.state);

export async function choose(id) {
  chosen = id;
  draw();
  $("queue").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
  await edits.open(id).catch((error) => ((chosen = state.open?.id), notify(error.message)));
}

export async function step(by) {
  const index = queue.items.findIndex(isChosen) + by;
  if (index >= queue.items.length && !$("more").hidden) await showMore();
  if (queue.items[index]) await choose(queue.items[index].id);
}

/** The next document that can be reviewed, going round to those that were passed over. */
export function following() {
  const index = queue.items.findIndex(isChosen);
  const others = [...queue.items.slice(index + 1), ...queue.items.slice(0, Math.max(index, 0))];
  return others.find((item) => isReadable(item) && item.state !== "approved");
}

export async function moveOn(next) {
  await (next ? choose(next.id) : show(null));
}

export function filter(view) {
  Object.assign(queue, { view, limit: STEP });
  show(null);
  return load({ pinned: false });
}

function showMore() {
  queue.limit += STEP;
  return load();
}

function draw() {
  const counts = state.status.counts;
  const focused = document.activeElement.closest("nav") && document.activeElement.id;
  const tab = ([view, name]) =>
    h(
      "button",
      {
        id: `view-${view}`,
        "aria-pressed": String(view === queue.view),
        onclick: () => filter(view),
      },
      h("b", {}, counts[view].toLocaleString()),
      ` ${name}`,
    );
  const tabs = Object.entries(VIEWS).filter(([view]) => view !== "unreadable" || counts[view]);
  redraw($("views"), [counts, queue.view], () => tabs.map(tab));
  const nothing = $("search").value && h("li", { class: "quiet" }, "Nothing here matches.");
  redraw($("queue"), [queue.items, chosen, !nothing], () =>
    queue.items.length ? queue.items.map(entry) : nothing,
  );
  if (focused) $(focused)?.focus();
}

function entry(item) {
  const attributes = {
    id: `document-${item.id}`,
    class: item.state,
    title: `${item.name}\n${item.summary}`,
    tabindex: isChosen(item) ? 0 : -1,
    "aria-current": String(isChosen(item)),
    onclick: () => choose(item.id).then(() => emit("enter")),
  };
  const summary = item.summary.replace(`${item.name}: `, "");
  const parts = [icon(ICONS[item.state]), h("span", {}, item.name), h("small", {}, summary)];
  return h("li", {}, h("button", attributes, parts));
}

let timer;
$("search").oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(() => load({ pinned: false }), 150);
};
$("search").onkeydown = async (event) => {
  if (event.key !== "Enter") return;
  await load({ pinned: false });
  if (queue.items.length) await choose(queue.items[0].id);
  emit("enter");
};
$("more").onclick = showMore;

let shown;
on("document", () => {
  // The list follows an edit at once, and an answer that is on its way is then out of date.
  const item = queue.items.find(({ id }) => id === state.open?.id);
  if (item && (item.state !== state.open.state || item.summary !== state.open.summary)) {
    Object.assign(item, { state: state.open.state, summary: state.open.summary });
    asked += 1;
    emit("changed");
    draw();
  }
  if (state.open?.id === shown) return;
  chosen = shown = state.open?.id;
  history.replaceState(null, "", shown ? `#${shown}` : location.pathname);
  draw();
});
