// Defining the fields and the rules between them.

import { $, button, caption, dialog, fill, h, icon, iconButton } from "./dom.js";
import { call, emit, state } from "./state.js";

const KINDS = { text: "Text", amount: "Amount", date: "Date" };
const ORDERS = { "": "Ask when unclear", dmy: "Day first", mdy: "Month first", ymd: "Year first" };
const MARKS = { "": "Ask each time", CR: "CR is negative", DR: "DR is negative" };
const PRESETS = ["invoice", "receipt", "payslip", "statement", "form"];

function menu(names, value, attributes = {}) {
  const options = Object.entries(names).map(([key, text]) => h("option", { value: key }, text));
  return Object.assign(h("select", attributes, options), { value });
}

function row({ label = "", kind = "text", in_rows = false, required = false }, isKept) {
  const controls = {
    label: h("input", {
      "aria-label": "Name",
      value: caption(label),
      readonly: isKept,
      maxlength: 200,
    }),
    kind: menu(KINDS, kind, { "aria-label": "Type" }),
    in_rows: h("input", {
      type: "checkbox",
      "aria-label": "A column of the rows",
      checked: in_rows,
    }),
    required: h("input", { type: "checkbox", "aria-label": "Required", checked: required }),
  };
  const raise = iconButton("up", "Move the field up", () => {
    element.previousElementSibling?.before(element);
    raise.focus();
  });
  const tools = [raise, iconButton("bin", "Remove the field", () => element.remove())];
  const element = h(
    "tr",
    {},
    [...Object.values(controls), ...tools].map((x) => h("td", {}, x)),
  );
  element.read = () => ({
    label: isKept ? label : controls.label.value.trim(),
    kind: controls.kind.value,
    in_rows: controls.in_rows.checked,
    required: controls.required.checked,
  });
  return element;
}

function defineFields() {
  const { element, body, footer, attempt } = dialog("Fields", { closeText: "Cancel" });
  const { definitions, by_name: byName, counts } = state.status;
  let preset = state.status.preset;
  const rows = h("tbody");
  const placeholder = "subtotal + tax = total\nsum(amount) = subtotal\ndate <= due date";
  const rules = h("textarea", { id: "rules", rows: 4, spellcheck: "false", placeholder });
  const [order, mark] = [
    menu(ORDERS, definitions.date_order),
    menu(MARKS, definitions.negative_mark),
  ];

  const showAll = (given) => {
    fill(
      rows,
      given.fields.length ? given.fields.map((field) => row(field, true)) : row({}, false),
    );
    rules.value = given.rules.join("\n");
  };
  const startFrom = (name) =>
    attempt(async () => {
      showAll(await call("GET", `preset?name=${name}`));
      preset = name;
    });
  const add = () => {
    rows.append(row({}, false));
    rows.lastChild.querySelector("input").focus();
  };
  const save = attempt(async () => {
    const fields = [...rows.children].map((each) => each.read()).filter((field) => field.label);
    const conventions = { date_order: order.value, negative_mark: mark.value };
    const defined = { fields, rules: rules.value.split("\n"), ...conventions };
    await call("PUT", "fields", { definitions: defined, preset });
    element.close();
    emit("changed");
  });

  const advice = byName
    ? "Name each field as the documents caption it, and it is looked for with no training."
    : "The model finds a new field once you have filled it in on some documents and trained.";
  const approved =
    counts.approved > 0 && " Approved documents keep their values, and lack new fields.";
  const presets = PRESETS.map((name) => button(caption(name), startFrom(name)));
  const headings = ["Name", "Type", "In rows", "Required"].map((text) => h("th", {}, text));
  fill(
    body,
    h("p", { class: "quiet" }, advice, approved),
    byName && h("div", { class: "line" }, "Start from", presets),
    h("table", {}, h("thead", {}, h("tr", {}, headings)), rows),
    h("div", {}, button([icon("plus"), "Add a field"], add)),
    h("div", {}, h("label", { for: "rules" }, "Checks, one a line"), rules),
    h(
      "div",
      { class: "line" },
      h("label", {}, "Dates ", order),
      h("label", {}, "CR and DR ", mark),
    ),
  );
  footer.append(button("Save", save, "primary"));
  showAll(definitions);
  element.showModal();
}

$("open-fields").onclick = defineFields;
