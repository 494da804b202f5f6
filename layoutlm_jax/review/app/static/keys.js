// The keyboard. One table both binds the keys and lists them.

import { focus, nextDoubtful, save } from "./cells.js";
import { $, dialog, fill, h } from "./dom.js";
import * as edits from "./edits.js";
import * as pages from "./pages.js";
import { approve, markAbsent, takeOffer } from "./panel.js";
import { startCursor } from "./picking.js";
import { step } from "./queue.js";
import { addRow, deleteRow, moveRow, showAllColumns } from "./rows.js";
import { state } from "./state.js";

// Those with no action belong to the inputs.
const KEYS = [
  ["Save and go on; on a doubtful value, confirm it", { Enter: null }],
  ["The value below or above", { Down: null, Up: null }],
  ["The next doubtful value", { "Alt+N": () => focus(nextDoubtful()) }],
  ["Pick words on the page with the arrow keys", { "Alt+W": startCursor }],
  ["Mark as absent", { "Alt+X": () => markAbsent(state.active) }],
  ["Take the value that a check offers", { "Alt+O": () => takeOffer() }],
  ["Drop what you typed", { Esc: null }],
  ["Undo, redo", { "Ctrl+Z": edits.undo, "Ctrl+Shift+Z": edits.redo }],
  ["Add a row, delete the row", { "Alt+R": addRow, "Alt+Shift+R": () => deleteRow() }],
  ["Move the row", { "Alt+Shift+Down": () => moveRow(1), "Alt+Shift+Up": () => moveRow(-1) }],
  ["Show the empty columns", { "Alt+C": showAllColumns }],
  ["Approve, and open the next document", { "Ctrl+Enter": approve }],
  ["The next or previous document", { "Alt+Down": () => leave(1), "Alt+Up": () => leave(-1) }],
  ["Scroll", { PageDown: () => pages.scroll(1), PageUp: () => pages.scroll(-1) }],
  ["Turn the page", { "Alt+PageDown": () => pages.turn(1), "Alt+PageUp": () => pages.turn(-1) }],
  ["Zoom", { "Alt+Plus": () => pages.zoomBy(1), "Alt+Minus": () => pages.zoomBy(-1) }],
  ["Search", { "Alt+S": () => focus($("search")) }],
  ["This list", { F1: showKeys }],
];
const ACTIONS = Object.assign({}, ...KEYS.map(([, actions]) => actions));
const SIGNS = { "+": "Plus", "=": "Plus", "-": "Minus" };

function leave(by) {
  if (state.active) save(state.active);
  step(by);
}

function chord(event) {
  // With Option, a Mac reports the sign that the key would type, so its place stands in.
  const key =
    /^[\x21-\x7e]$|^\w\w/.test(event.key) && event.key !== "Dead" ? event.key : event.code;
  const name = SIGNS[key] ?? key.replace(/^(Key|Arrow)/, "").replace("Equal", "Plus");
  const shift = event.shiftKey && name !== "Plus";
  const held = [
    (event.ctrlKey || event.metaKey) && "Ctrl",
    event.altKey && "Alt",
    shift && "Shift",
  ];
  return [...held.filter(Boolean), name.length === 1 ? name.toUpperCase() : name].join("+");
}

function showKeys() {
  const { element, body } = dialog("Keys");
  const keys = (actions) => Object.keys(actions).map((name) => [h("kbd", {}, name), " "]);
  const rows = KEYS.map(([text, actions]) =>
    h("tr", {}, h("td", {}, text), h("td", {}, keys(actions))),
  );
  const advice =
    "Click a word or drag over several to set the chosen value. Shift adds more words.";
  fill(body, h("p", { class: "quiet" }, advice), h("table", { class: "ruled" }, rows));
  element.showModal();
}

addEventListener("keydown", (event) => {
  const name = chord(event);
  const { target, tagName } = event.target;
  // While somebody types, undoing is about their letters.
  const draft = target && edits.draftAt(target);
  const isTyping = target ? draft && !draft.sent : tagName === "INPUT";
  if (!ACTIONS[name] || document.querySelector("dialog[open]")) return;
  if (isTyping && name.endsWith("+Z")) return;
  event.preventDefault();
  // A key that is held down must not approve one document after another.
  if (!(event.repeat && name === "Ctrl+Enter")) ACTIONS[name]();
});
$("open-keys").onclick = showKeys;
