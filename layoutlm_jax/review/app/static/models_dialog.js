// Training, and each new model beside the one before it.

import { $, button, caption, counted, dialog, fill, h, notify, redraw, when } from "./dom.js";
import { call, emit, on, state } from "./state.js";

let draw = null; // Of the dialog, while it is open.

const share = ([right, total]) => (total ? right / total : 0);
const sum = (pairs) => pairs.reduce((a, b) => [a[0] + b[0], a[1] + b[1]], [0, 0]);

function scoreRow({ label, old, new: now }, tag = "span") {
  const change = Math.sign(share(now) - share(old));
  const [style, arrow] = { 1: ["good", "▲ "], 0: ["", ""], "-1": ["bad", "▼ "] }[change];
  const text = ([right, total]) => `${right} of ${total}`;
  return h(
    "tr",
    {},
    h("td", {}, h(tag, {}, caption(label))),
    h("td", { class: "number" }, h(tag, {}, text(old))),
    h("td", { class: `number ${style}` }, h(tag, {}, arrow, text(now))),
  );
}

function comparison(id, { old, documents, scores }) {
  const all = {
    label: "all",
    old: sum(scores.map((x) => x.old)),
    new: sum(scores.map((x) => x.new)),
  };
  const headings = [old, `Model ${id}`].map((name) => h("th", { class: "number" }, name));
  const tested = `Right, on ${counted(documents, "held-out document")}`;
  const rows = [scoreRow(all, "b"), scores.map((score) => scoreRow(score))];
  return [
    h("table", { class: "ruled" }, h("tr", {}, h("th", {}, tested), headings), rows),
    documents < 10 && h("small", {}, "So few documents give only a rough comparison."),
  ];
}

async function showModels() {
  const { element, body, attempt } = dialog("Train");
  const [progress, list] = [h("p", { role: "status" }), h("div", { class: "cards" })];
  const act = (method, path) => attempt(async () => (await call(method, path), emit("changed")));
  const start = button("Train a new model", act("POST", "training"), "primary");
  const stop = button("Stop", act("DELETE", "training"));

  const card = (number, name, details) => {
    const remove = button("Delete for good", act("DELETE", `models/${number}`), "danger");
    const ask = ({ target }) => (target.replaceWith(remove), remove.focus());
    const choices = [
      number > 0 && button("Delete", ask, ""),
      button(`Use ${name.toLowerCase()}`, act("POST", `models/${number}/use`)),
    ];
    const inUse = number === state.status.model.number && h("span", { class: "tag" }, "In use");
    const head = h("div", { class: "line" }, h("h3", {}, name), inUse || choices);
    return h("section", { class: "card" }, head, details);
  };
  const trained = ({ id, at, who, documents, comparison: scores }) => {
    const origin = `Trained on ${counted(documents, "document")} by ${who}, ${when(at)}`;
    return card(id, `Model ${id}`, [h("small", {}, origin), comparison(id, scores)]);
  };

  draw = async () => {
    const models = await call("GET", "models");
    const { training, counts, model } = state.status;
    const lacking = counts.approved < training.fewest && `; training needs ${training.fewest}`;
    const idle = `${counted(counts.approved, "document")} approved${lacking || ""}.`;
    fill(
      progress,
      training.stage ? `${training.stage} (${training.seconds} s)` : training.error || idle,
    );
    progress.className = training.error ? "bad" : "";
    start.disabled = Boolean(training.stage || lacking);
    stop.hidden = !training.stage;
    redraw(list, [models, model], () => [models.map(trained), card(0, model.first)]);
  };
  const advice =
    "A model learns from the approved documents. A fifth of them are held out of every training, " +
    "to compare on. Nothing changes until you switch, and people's values stay as they are.";
  fill(
    body,
    h("p", { class: "quiet" }, advice),
    h("div", { class: "line" }, progress, stop, start),
    list,
  );
  element.addEventListener("close", () => (draw = null));
  await attempt(draw)();
  element.showModal();
}

let wasTraining = false;
on("status", () => {
  const { stage, error } = state.status.training;
  if (wasTraining && !stage && !draw) {
    const text = error ? "The training failed." : "The training has ended.";
    notify(text, { action: { text: "Show", run: showModels }, stay: true });
  }
  wasTraining = Boolean(stage);
  draw?.();
});
$("open-models").onclick = showModels;
