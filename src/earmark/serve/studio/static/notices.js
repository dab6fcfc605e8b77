// Telling the user what happened.

import { byId, fill, make } from "./dom.js";

const undoableByStep = {};
let timer;

const undoable = () => (undoableByStep[location.hash || "#words"] ??= []);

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

function drawToast(text) {
  const latest = undoable().at(-1);
  const dismiss = () => (undoable().splice(0), drawToast());
  const buttons = latest
    ? [make("button", { onclick: undo, "aria-keyshortcuts": "Control+Z Meta+Z" }, "Undo"), make("button", { onclick: dismiss }, "OK")]
    : [];
  const notices = [text && [make("p", {}, text)], latest && [make("p", {}, latest.text), buttons]];
  fill(byId("toasts"), notices.map((parts) => parts && make("div", { class: "notice" }, ...parts)));
}

const undo = attempting(async () => {
  const latest = undoable().pop();
  drawToast();
  await latest?.reverse();
});

/** A passing message. One with a way to `reverse` it stays on its step, and earlier ones wait behind it. None takes the keyboard. */
export function toast(text, reverse) {
  if (reverse) undoable().push({ text, reverse });
  drawToast(!reverse && text);
  clearTimeout(timer);
  if (!reverse) timer = setTimeout(drawToast, 4000);
}

addEventListener("hashchange", () => drawToast());
document.addEventListener("keydown", (event) => {
  const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "z";
  if (isUndo && undoable().length && !event.target.closest("input")) undo();
});

/** For screen readers alone. */
export const announce = (text) => byId("spoken").replaceChildren(make("p", {}, text));
