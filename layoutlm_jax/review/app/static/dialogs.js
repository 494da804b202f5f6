// The small dialogs: export, history, deleting, and the token.

import { $, button, caption, dialog, fill, h, when } from "./dom.js";
import * as edits from "./edits.js";
import { following, moveOn } from "./queue.js";
import { call, emit, state } from "./state.js";

function exportValues() {
  const { element, body } = dialog("Export");
  const { counts, definitions, preset } = state.status;
  const formats = {
    xlsx: "Excel workbook",
    csv: "CSV of values",
    lines: definitions.fields.some((field) => field.in_rows) && "CSV of rows",
    links: (preset === "form" || state.open?.links?.length > 0) && "CSV of links",
    json: "JSON Lines",
  };
  const links = h("div", { class: "line" });
  const offer = (view) => {
    const link = ([format, text]) => {
      const style = `button ${format === "xlsx" ? "primary" : "outlined"}`;
      const href = `/api/export?format=${format}&view=${view}`;
      return text && h("a", { class: style, href, download: "" }, text);
    };
    fill(links, Object.entries(formats).map(link));
  };
  const first = counts.approved ? "approved" : "all";
  const choice = (view, text) => {
    const attributes = {
      type: "radio",
      name: "view",
      checked: view === first,
      onchange: () => offer(view),
    };
    return h("label", {}, h("input", attributes), ` ${text} (${counts[view].toLocaleString()})`);
  };
  const choices = [choice("approved", "Approved documents"), choice("all", "All that were read")];
  fill(
    body,
    h("div", { class: "line", role: "radiogroup", "aria-label": "Documents" }, choices),
    links,
  );
  offer(first);
  element.showModal();
}

function described({ action, place, label, before, after }) {
  if (action === "set") {
    const row = state.open.rows.indexOf(place) + 1;
    const name = `${caption(label)}${row ? `, row ${row}` : ""}`;
    if (before === after && after) return `${name}: confirmed “${after}”`;
    return `${name}: ${before ? `“${before}” → ` : ""}${after ? `“${after}”` : "absent"}`;
  }
  if (action === "row") {
    if (before === null) return `Added row ${after + 1}`;
    return after === null ? `Deleted row ${before + 1}` : `Moved row ${before + 1} to ${after + 1}`;
  }
  if (action === "approve") return after ? "Approved" : "Reopened";
  return { add: `Added ${after}`, copy: `Sent again as ${after}`, read: "Read the values" }[action];
}

async function showHistory() {
  const { element, body, attempt } = dialog("History");
  await attempt(async () => {
    const changes = await call("GET", `documents/${state.open.id}/changes`);
    const cells = (change) => [when(change.at), change.who, described(change)];
    const rows = changes.map((change) =>
      h(
        "tr",
        {},
        cells(change).map((text) => h("td", {}, text)),
      ),
    );
    const headings = ["When", "Who", "What"].map((text) => h("th", {}, text));
    fill(body, h("table", { class: "ruled history" }, h("tr", {}, headings), rows));
  })();
  element.showModal();
}

function confirmDelete() {
  const { element, body, footer, attempt } = dialog("Delete the document", { closeText: "Cancel" });
  const { id, name } = state.open;
  const remove = attempt(async () => {
    const next = following();
    await call("DELETE", `documents/${id}`);
    element.close();
    await edits.refresh();
    await moveOn(next);
    emit("changed");
  });
  fill(body, h("p", {}, `${name} goes, with its values and its history. This cannot be undone.`));
  footer.append(button("Delete for good", remove, "danger"));
  element.showModal();
}

export function askForToken() {
  const { element, body, footer, attempt } = dialog("Sign in");
  const input = h("input", { id: "token", type: "password" });
  const signIn = attempt(async () => {
    await call("POST", "session", null, { Authorization: `Bearer ${input.value.trim()}` });
    element.close();
  });
  input.onkeydown = (event) => event.key === "Enter" && signIn();
  fill(body, h("label", { for: "token" }, "The service's token"), input);
  footer.append(button("Sign in", signIn, "primary"));
  element.showModal();
  return new Promise((resolve) => element.addEventListener("close", resolve));
}

$("open-export").onclick = exportValues;
$("open-history").onclick = showHistory;
$("open-delete").onclick = confirmDelete;
