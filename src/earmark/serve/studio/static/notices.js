// Telling the user what happened.

import { byId, make } from "./dom.js";

let timer;

/** An error stays until it is dismissed, or the next action begins. */
export function complain(error) {
  const dismiss = make("button", { onclick: () => byId("alerts").replaceChildren() }, "Dismiss");
  byId("alerts").replaceChildren(make("div", { class: "notice" }, make("p", {}, error.message), dismiss));
}

/** An event handler whose failure is shown. */
export const attempting = (action) => async (event) => {
  if (event?.type === "submit") event.preventDefault();
  byId("alerts").replaceChildren();
  try {
    await action(event);
  } catch (error) {
    complain(error);
  }
};

/** A passing message. One that can be undone takes the keyboard, and stays until the next. */
export function toast(text, undo) {
  const clear = () => byId("toasts").replaceChildren();
  const buttons = undo
    ? [make("button", { onclick: attempting(() => (clear(), undo())) }, "Undo"), make("button", { onclick: clear }, "OK")]
    : [];
  byId("toasts").replaceChildren(make("div", { class: "notice" }, make("p", {}, text), buttons));
  buttons[0]?.focus();
  clearTimeout(timer);
  if (!undo) timer = setTimeout(clear, 4000);
}

/** For screen readers alone. */
export const announce = (text) => byId("spoken").replaceChildren(make("p", {}, text));
