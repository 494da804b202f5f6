// Builds elements. Text is only ever set as text, so no document can bring markup.

export const $ = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  fill(element, children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(3).filter((child) => child || child === 0));
}

export const h = (tag, attributes = {}, ...children) =>
  filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const icon = (name) =>
  svg("svg", { "aria-hidden": true }, svg("use", { href: `#i-${name}` }));

export const button = (text, onclick, style = "outlined") =>
  h("button", { type: "button", class: style, onclick }, text);

export const iconButton = (name, label, onclick, attributes = {}) =>
  h(
    "button",
    { class: "icon", "aria-label": label, title: label, onclick, ...attributes },
    icon(name),
  );

const drawn = new WeakMap();

/** Redraws only when `data` has changed, so that focus and screen readers are left in peace. */
export function redraw(element, data, draw) {
  const text = JSON.stringify(data);
  if (drawn.get(element) === text) return false;
  drawn.set(element, text);
  fill(element, draw());
  return true;
}

export function caption(label) {
  const lower = label.replaceAll("_", " ").toLowerCase();
  const words = lower.replace(/\b(bic|gst|iban|id|po|vat|ytd)\b/g, (short) => short.toUpperCase());
  return words.charAt(0).toUpperCase() + words.slice(1);
}

export const counted = (count, noun) =>
  `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export const when = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

export function notify(text, { action, stay = false } = {}) {
  const close = () => notice.remove();
  const notice = h(
    "div",
    {},
    h("span", {}, text),
    action && button(action.text, () => (close(), action.run())),
    iconButton("cross", "Dismiss", close),
  );
  $("notices").append(notice);
  if (!stay) setTimeout(close, 8000);
}

/** A modal dialog. `attempt(work)` makes a handler that shows the work's error in the footer. */
export function dialog(title, { closeText = "Close" } = {}) {
  const body = h("div", { class: "body" });
  const error = h("p", { class: "bad", role: "alert" });
  const footer = h(
    "footer",
    {},
    error,
    button(closeText, () => element.close()),
  );
  const element = h("dialog", { "aria-label": title }, h("h2", {}, title), body, footer);
  element.addEventListener("close", () => element.remove());
  document.body.append(element);
  const attempt = (work) => async () => {
    error.textContent = "";
    await work().catch((failure) => (error.textContent = failure.message));
  };
  return { element, body, footer, attempt };
}
