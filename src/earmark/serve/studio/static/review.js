// Step 3: going through saved hits and near misses, with one key for each.

import { call } from "./api.js";
import { OTHER, corpus, nameOf, onChange } from "./corpus.js";
import { byId, counted, make, percent, quoted, redraw } from "./dom.js";
import { attempting, complain } from "./notices.js";
import { offerUndo, pickWord, play, stopPlaying } from "./takes.js";
import { snippet } from "./use.js";

let offset = 0;
let playedId;
let requests = 0;

const isVisible = () => !byId("review-step").hidden;
const keyed = (key) => byId("heard").querySelector(`[data-key="${CSS.escape(key)}"]`);

function button(key, content, action) {
  return make("button", { "data-key": key, "aria-keyshortcuts": key, onclick: attempting(action) },
    make("kbd", { "aria-hidden": true }, key), make("span", {}, content));
}

async function keep({ id }, word) {
  if (word === null) return;
  const { undo } = await call("POST", `heard/${id}/take`, { word });
  await offerUndo(`Added to ${quoted(nameOf(word))}.`, undo);
}

function verdicts(heard) {
  const others = heard.nearest.filter((word) => word !== heard.word);
  // A second key, before the next recording shows, would be a verdict on one that has gone.
  let isDeciding = false;
  const verdict = (key, content, action) => button(key, content, async () => {
    if (isDeciding) return;
    isDeciding = true;
    await action().finally(() => (isDeciding = false));
  });
  const discard = async () => offerUndo("Deleted.", (await call("DELETE", `heard/${heard.id}`)).undo);
  return [
    make("div", { class: "verdicts" },
      heard.word && verdict("Y", `Yes, ${quoted(heard.word)}`, () => keep(heard, heard.word)),
      verdict("N", "Not a command", () => keep(heard, OTHER)),
      verdict("D", "Delete it", discard)),
    make("h3", {}, "It was another word"),
    make("div", { class: "verdicts" },
      others.map((word, place) => verdict(`${place + 1}`, quoted(word), () => keep(heard, word))),
      verdict("O", "Choose…", async () => keep(heard, await pickWord("Move this recording to")))),
  ];
}

function card(heard, total) {
  const time = new Date(heard.id).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const skip = () => ((offset = (offset + 1) % total), draw());
  return [
    make("div", {},
      make("p", { class: "quiet small" }, `${offset + 1} of ${counted(total, "recording")}`),
      make("h2", { class: "title", "aria-live": "polite" }, `Was this ${quoted(heard.word ?? heard.label)}?`),
      make("p", { class: "quiet" }, `It ${heard.is_hit ? "fired" : "nearly fired"} on ${time}, with a strength of ${percent(heard.strength)}.`)),
    make("div", { class: "verdicts deck" },
      button("P", "Play", ({ currentTarget }) => play(`heard/${heard.id}/audio`, currentTarget)),
      total > 1 && button("S", "Skip", skip)),
    ...verdicts(heard),
  ];
}

function invitation(command) {
  return [
    make("h2", {}, "Nothing is waiting"),
    make("p", { class: "quiet" }, "Leave this running for a day. Then go through its hits and near misses here, and the model learns from each."),
    command && snippet(command),
  ];
}

async function draw() {
  byId("waiting").hidden = !corpus.heard;
  byId("waiting").textContent = corpus.heard;
  if (!isVisible()) return void (playedId = null);
  const number = ++requests;
  const { total, recording } = await call("GET", "heard", { offset: (offset = offset < corpus.heard ? offset : 0) });
  const command = !recording && corpus.model && (await call("GET", "snippets")).keep;
  if (number < requests) return;
  // The numbered words must stay put while they are being chosen from, though the model goes on learning.
  redraw(byId("heard"), [recording?.id, total, offset, command], () => (recording ? card(recording, total) : invitation(command)));
  if (recording && recording.id !== playedId) {
    playedId = recording.id;
    stopPlaying();
    play(`heard/${recording.id}/audio`, keyed("P")).catch(complain);
  }
}

document.addEventListener("keydown", (event) => {
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  if (!isVisible() || !isPlain || event.target.closest("input, select, dialog")) return;
  // A keyboard for another script has these keys too, in the same places.
  const key = /^[a-z\d]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace(/^(Key|Digit)/, "");
  if (!keyed(key)) return;
  event.preventDefault();
  keyed(key).click();
});

onChange(draw);
