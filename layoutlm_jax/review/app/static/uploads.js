// Adding files and folders, by dropping or choosing them.

import { $, counted, notify } from "./dom.js";
import { choose } from "./queue.js";
import { call, emit, state } from "./state.js";

const AT_ONCE = 3;
const MOST_BYTES = 100e6;
const waiting = [];
const copies = [];
let senders = 0;

export const uploads = { sent: 0, total: 0 };

function add(files) {
  files.forEach((file) => waiting.push(file));
  uploads.total += files.length;
  emit("uploads");
  while (senders < AT_ONCE && waiting.length) sendAll();
}

async function sendAll() {
  senders += 1;
  for (let file; (file = waiting.shift());) {
    await send(file).catch((error) => notify(`${file.name}: ${error.message}`, { stay: true }));
    uploads.sent += 1;
    emit("uploads");
  }
  if (--senders) return;
  Object.assign(uploads, { sent: 0, total: 0 });
  reportCopies(copies.splice(0));
  emit("uploads");
  emit("changed");
}

async function send(file) {
  // The service hangs up on a file that is too large, and a browser then hides its answer.
  if (file.size > MOST_BYTES) throw new Error(`it is past the limit of ${MOST_BYTES / 1e6} MB.`);
  const form = new FormData();
  form.append("file", file);
  const added = await call("POST", "documents", form);
  if (added.copy) copies.push({ ...added, given: file.name });
}

function reportCopies(found) {
  if (found.length > 3) {
    notify(`${counted(found.length, "file")} were here already, and were not added again.`);
    return;
  }
  for (const { id, name, given } of found) {
    const text = given === name ? `${name} is here already.` : `${given} is a copy of ${name}.`;
    notify(text, { action: { text: "Show it", run: () => choose(id) } });
  }
}

/** In a folder, hidden files and those of other kinds are passed over. */
function isWanted({ name, isFile }) {
  const isDocument = state.status.suffixes.some((suffix) => name.toLowerCase().endsWith(suffix));
  return !name.startsWith(".") && (isDocument || !isFile);
}

async function filesIn(entry) {
  if (entry.isFile) return [await new Promise((...settle) => entry.file(...settle))];
  const [reader, files] = [entry.createReader(), []];
  for (let some; (some = await new Promise((...settle) => reader.readEntries(...settle))).length;) {
    for (const each of some) if (isWanted(each)) files.push(...(await filesIn(each)));
  }
  return files;
}

$("add").onclick = () => $("files").click();
$("files").onchange = () => {
  add([...$("files").files]);
  $("files").value = "";
};
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  $("dropping").hidden = false;
});
$("dropping").ondragleave = () => ($("dropping").hidden = true);
addEventListener("drop", async (event) => {
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  if (!items.length) return;
  event.preventDefault();
  $("dropping").hidden = true;
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry ? filesIn(entry) : [item.getAsFile()];
  });
  add((await Promise.all(found)).flat());
});
addEventListener("beforeunload", (event) => uploads.total && event.preventDefault());
