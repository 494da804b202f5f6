// What the page knows, and how it asks the service.

export const state = {
  status: null, // The counts, the fields and the model.
  open: null, // The document on the desk.
  active: null, // The place and label of the value that a click on the page sets.
};

const listeners = {};
export const on = (event, listener) => (listeners[event] ??= []).push(listener);
export const emit = (event, detail) => listeners[event]?.forEach((listener) => listener(detail));

export const slotAt = ({ place, label }) => state.open?.slots?.[place]?.[label];
export const isActive = ({ place, label }) =>
  state.active?.place === place && state.active?.label === label;

export function show(view) {
  if (view?.id !== state.open?.id) state.active = null;
  state.open = view;
  emit("document");
}

export const placeOf = (row) => (row ? state.open.rows[row - 1] : "");

const DOUBTFUL_BELOW = 0.8;

/** "failed", "doubtful", "theirs" for a person's value, or nothing. */
export function standing(target) {
  const slot = slotAt(target);
  const concerns = (check) =>
    check.passed === false &&
    placeOf(check.row) === target.place &&
    check.labels.includes(target.label);
  if ((slot || !target.place) && state.open.checks.some(concerns)) return "failed";
  if (slot?.by) return "theirs";
  return slot?.confidence < DOUBTFUL_BELOW && state.open.state !== "approved" ? "doubtful" : "";
}

export async function call(method, path, body, headers = {}) {
  const isJson = body && !(body instanceof FormData);
  headers["X-Reviewer"] = encodeURIComponent(localStorage.reviewer ?? "");
  if (isJson) headers["Content-Type"] = "application/json";
  const options = { method, headers, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(`/api/${path}`, options).catch(() => {
    throw new Error("The service does not answer.");
  });
  if (response.status === 204) return null;
  const content = await response.json().catch(() => ({}));
  if (response.ok) return content;
  const text = content.error ?? `The service failed with status ${response.status}.`;
  throw Object.assign(new Error(text), { status: response.status });
}
