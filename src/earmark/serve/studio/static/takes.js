// A take's card: its waveform, and playing, moving and deleting it.

import { address, call } from "./api.js";
import { change, nameOf, refresh, wordOptions } from "./corpus.js";
import { byId, make, quoted } from "./dom.js";
import { attempting, toast } from "./notices.js";

const player = new Audio();

export const stopPlaying = () => document.querySelector(".playing") && play("", document.querySelector(".playing"));

export function play(path, button, query) {
  const wasPlaying = button.classList.contains("playing");
  document.querySelector(".playing")?.classList.remove("playing");
  player.pause();
  if (wasPlaying) return;
  button.classList.add("playing");
  player.onended = () => button.classList.remove("playing");
  player.src = address(path, query);
  return player.play().catch((error) => {
    button.classList.remove("playing");
    if (!["AbortError", "NotAllowedError"].includes(error.name)) throw new Error("That recording cannot be played. It may have been moved.");
  });
}

function waveform(peaks) {
  const bars = peaks.map((peak, place) => `M${place + 0.5} ${-peak - 2}V${peak + 2}`).join("");
  const view = { viewBox: `0 -104 ${peaks.length} 208`, preserveAspectRatio: "none", "aria-hidden": true };
  return make("svg", view, make("path", { d: bars }));
}

export function offerUndo(text, ticket) {
  toast(text, () => change("POST", `undo/${ticket}`));
  // The button that was pressed may be about to go, and the space bar must not press it again.
  if (document.activeElement.closest(".take")) document.activeElement.blur();
  return refresh();
}

/** Resolves to the word that the user chose, or to null. */
export async function pickWord(title, except) {
  const dialog = byId("pick-word");
  byId("pick-title").textContent = title;
  byId("pick-choice").replaceChildren(...wordOptions(except));
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => (dialog.onclose = resolve));
  return dialog.returnValue ? byId("pick-choice").value : null;
}

async function move(take) {
  const word = await pickWord(`Move ${quoted(take.file)} to`, take.word);
  if (word === null) return;
  const moved = await call("PATCH", `takes/${take.id}`, { word });
  await offerUndo(`Moved to ${quoted(nameOf(moved.word))}.`, moved.undo);
}

async function remove(take) {
  const { undo } = await call("DELETE", `takes/${take.id}`);
  await offerUndo(`Deleted ${quoted(take.file)}.`, undo);
}

/** `name` is what the card is called, if not by its file. */
export function takeCard(take, name = take.file.replace(/\.wav$/i, "")) {
  const control = (verb, style, action, content) =>
    make("button", { class: style, "aria-label": `${verb} ${name}`, "data-key": verb + take.id, onclick: attempting(action) }, content);
  const isWholeFile = take.start === null;
  return make("li", { class: take.faults.length ? "take flagged" : "take" },
    control("Play", "wave", (event) => play(`takes/${take.id}/audio`, event.currentTarget), waveform(take.waveform)),
    make("div", { class: "row tight" },
      make("span", { class: "name small", title: `${take.file}, ${take.seconds} s` },
        make("bdi", {}, name), !isWholeFile && ` at ${take.start.toFixed(1)} s`),
      isWholeFile && control("Move", "plain", () => move(take), "Move"),
      isWholeFile && control("Delete", "plain", () => remove(take), "Delete")),
    take.faults.map((fault) => make("p", { class: "small" }, `This take ${fault.replace(/\.$/, "")}.`)),
    !take.is_usable && make("p", { class: "small" }, "It is left out."));
}
