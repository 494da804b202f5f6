// Starts the page, and keeps it in step with the store.

import "./fields_dialog.js";
import "./keys.js";
import "./models_dialog.js";
import { askForToken } from "./dialogs.js";
import { $, button, counted, h, redraw } from "./dom.js";
import * as edits from "./edits.js";
import { fetchAhead } from "./pages.js";
import { choose, filter, following, load } from "./queue.js";
import { call, emit, on, state } from "./state.js";
import { uploads } from "./uploads.js";

const IDLE_MS = 2000;
const BUSY_MS = 500;
let revision = null; // That the page shows.
let trouble = "";
let mostWaiting = 0;
let wake = () => {};
let isStale = false;

async function look() {
  state.status = await call("GET", "status");
  emit("status");
  if (revision === state.status.revision) return;
  const wanted = revision === null && Number(location.hash.slice(1));
  const seen = state.status.revision;
  await (wanted ? choose(wanted) : edits.refresh());
  if (await load()) revision = seen;
}

async function keepInStep() {
  for (;;) {
    isStale = false;
    try {
      if (!document.hidden || revision === null) await look();
      trouble = "";
    } catch (error) {
      trouble = error.message;
      if (error.status === 401) await askForToken();
    }
    drawActivity();
    const isBusy = state.status?.counts.waiting || state.status?.training.stage;
    if (isStale) continue;
    await new Promise((resolve) => setTimeout((wake = resolve), isBusy ? BUSY_MS : IDLE_MS));
  }
}

function drawActivity() {
  const { counts, training, watching, reviewer } = state.status ?? {};
  mostWaiting = counts?.waiting ? Math.max(mostWaiting, counts.waiting) : 0;
  const bars = [
    uploads.total > 0 && ["Adding", uploads.sent, uploads.total],
    mostWaiting > 0 && ["Reading", mostWaiting - counts.waiting, mostWaiting],
  ].filter(Boolean);
  const bar = ([name, value, max]) => [
    h("progress", { value, max, "aria-label": name }),
    `${name}: ${(max - value).toLocaleString()} to go`,
  ];
  redraw($("activity"), [trouble, bars, training?.stage], () =>
    trouble ? h("b", { class: "bad" }, trouble) : [bars.map(bar), h("span", {}, training?.stage)],
  );
  $("reviewer").placeholder = reviewer ?? "";
  $("watching").hidden = !watching;
  redraw(
    $("watching"),
    watching,
    () =>
      watching && [
        `Watching ${watching.folder}`,
        watching.troubles.map((text) => h("p", { class: "bad" }, text)),
      ],
  );
}

/** A title, a sentence, and buttons of which the first is the next step. */
function emptyState() {
  const { counts, definitions, preset } = state.status;
  const press = (text, id) => [text, () => $(id).click()];
  const add = press("Choose files", "files");
  const privacy = "They stay with this service, and are sent nowhere else.";
  if (!counts.all && !definitions.fields.length && !preset) {
    const text = `Say which values you need, and then drop your documents here. ${privacy}`;
    return ["Start with your fields", text, press("Define the fields", "open-fields"), add];
  }
  if (!counts.all)
    return ["Drop documents here", `PDFs, scans, photos or a folder. ${privacy}`, add];
  if (counts.waiting) return ["Reading your documents", "The doubtful ones will come first."];
  if (counts.open > counts.unreadable) {
    const showAll = () => (($("search").value = ""), filter("open"));
    return ["Nothing here", "Other documents are waiting for review.", ["Show them", showAll]];
  }
  const text = `${counted(counts.approved, "document")} approved. Export the values, or let a model learn from them.`;
  return [
    "All reviewed",
    text,
    press("Export the values", "open-export"),
    press("Train a model", "open-models"),
  ];
}

function drawEmpty() {
  $("empty").hidden = Boolean(state.open);
  const [title, text, ...actions] = emptyState();
  const buttons = actions.map(([name, run], index) =>
    button(name, run, index ? "outlined" : "primary"),
  );
  redraw($("empty"), [title, text], () => [
    h("h2", {}, title),
    h("p", {}, text),
    h("div", { class: "line" }, buttons),
  ]);
}

$("reviewer").value = localStorage.reviewer ?? "";
$("reviewer").oninput = () => (localStorage.reviewer = $("reviewer").value.trim());
on("changed", () => ((isStale = true), wake()));
on("uploads", drawActivity);
on("document", drawEmpty);
on("queue", () => {
  drawEmpty();
  if (state.open?.has_pictures && following()) fetchAhead(following().id);
});
addEventListener("visibilitychange", () => wake());
keepInStep();
