// Step 2: listening live, and why each attempt went as it did.

import { call } from "./api.js";
import { OTHER, change, corpus, nameOf, onChange, refresh, speaker, wordOptions } from "./corpus.js";
import { byId, fill, make, quoted, redraw, write } from "./dom.js";
import { toggle } from "./microphone.js";
import { announce, attempting, complain, toast } from "./notices.js";
import { sensitivitySlider } from "./slider.js";
import { play } from "./takes.js";
import { alignment, scoreBars, verdict } from "./why.js";

const KEPT = 30;
const attempts = new Map();
let selected = null;
let modelId = null;
let isAwake = false;

const wakeWord = () => corpus.words.find(({ word, is_wake }) => is_wake && corpus.model?.words.includes(word))?.word;
const titleOf = ({ word }) => word ?? "Ignored";
const prompt = () => (!wakeWord() ? "Say one of your words." : isAwake ? "Awake. Say a command." : `Say ${quoted(wakeWord())} first.`);

function drawList() {
  const entry = (attempt) => make("li", {},
    make("button", { "aria-current": attempt.id === selected, "data-key": attempt.id, onclick: attempting(() => explain(attempt.id)) },
      make("bdi", { class: attempt.word ? "" : "quiet" }, attempt.word ?? "(ignored)"),
      make("small", {}, attempt.isKept ? "added" : attempt.kind === "wake" ? "woke it" : attempt.time)));
  fill(byId("attempts"), attempts.size ? [...attempts.values()].reverse().map(entry) : make("li", { class: "quiet" }, "Nothing yet."));
}

function correction(attempt, best) {
  if (attempt.isKept) return make("p", { class: "quiet", tabindex: -1, "data-key": "keep" }, "It was added as a take, and the model has learned from it.");
  const choice = make("select", { id: "that-was", "data-key": "that-was" }, wordOptions());
  choice.value = attempt.choice ?? (corpus.words.some(({ word }) => word === best) ? best : OTHER);
  choice.onchange = () => (attempts.get(attempt.id).choice = choice.value);
  const keep = attempting(async () => {
    await call("POST", `attempts/${attempt.id}/take`, { word: choice.value, speaker: speaker() });
    attempts.get(attempt.id).isKept = true;
    toast(`Added to ${quoted(nameOf(choice.value))}.`);
    await Promise.all([refresh(), explain(attempt.id)]);
  });
  return make("form", { class: "row deck", onsubmit: keep },
    make("label", { for: "that-was" }, "That was"), choice, make("button", { "data-key": "keep" }, "Add as a take"));
}

async function explain(id, word) {
  selected = id;
  drawList();
  const why = await call("GET", `attempts/${id}`, word && { word });
  if (id !== selected) return;
  const attempt = attempts.get(id);
  const onPlay = attempting((event) => play(`attempts/${id}/audio`, event.currentTarget));
  fill(byId("why"),
    make("div", {},
      make("div", { class: "row spread tight" },
        make("h2", { class: "title" }, make("bdi", {}, titleOf(attempt))),
        make("button", { "data-key": "play", onclick: onPlay }, "Play")),
      make("p", { class: "quiet" }, verdict(attempt, why, wakeWord()))),
    alignment(why),
    why.best && make("div", {}, make("h3", {}, "Log scores. Choose a word to see how it lines up."),
      scoreBars(why, (other) => explain(id, other).catch(complain))),
    correction(attempt, why.best));
}

function isLookingInto() {
  const { activeElement } = document;
  return byId("why").contains(activeElement) && activeElement.dataset.key !== "play" && !attempts.get(selected)?.isKept;
}

function drawPrompt() {
  if (byId("listen").classList.contains("live")) write(byId("listen-hint"), prompt());
}

function hear(attempt) {
  if (attempt.word && !attempts.has(attempt.id)) isAwake = attempt.kind === "wake";
  drawPrompt();
  if (attempt.kind === "timeout") return;
  const earlier = attempts.get(attempt.id);
  attempts.set(attempt.id, { time: new Date().toLocaleTimeString([], { timeStyle: "medium" }), ...earlier, ...attempt });
  if (!earlier && attempt.word) announce(attempt.word);
  // New speech must not replace an attempt that is being looked into.
  const isBusy = isLookingInto();
  const surplus = [...attempts.keys()].slice(0, -KEPT).filter((id) => id !== selected);
  surplus.forEach((id) => attempts.delete(id));
  if (isBusy || (earlier && attempt.id !== selected)) drawList();
  else explain(attempt.id).catch(complain);
}

const choose = (settings) => change("PATCH", "settings", settings);
const setSensitivity = sensitivitySlider(byId("usual-sensitivity"), "Sensitivity", (sensitivity) => choose({ sensitivity }));

byId("wake").onchange = attempting(({ target }) => choose({ wake: target.value }));
byId("listen").onclick = attempting(() => {
  isAwake = false;
  return toggle({ button: byId("listen"), meter: byId("listen-level"), hint: byId("listen-hint"), prompt: prompt(), path: "listen", onMessage: hear });
});

drawList();
fill(byId("why"), make("div", { class: "centred" }, make("h2", {}, "Try your words"),
  make("p", {}, "Press Listen, and speak. You will see what was heard, and why.")));

onChange(async () => {
  const words = corpus.model?.words ?? [];
  redraw(byId("wake"), words, () => ["", ...words].map((word) => make("option", { value: word, dir: "auto" }, word || "None")));
  byId("wake").value = wakeWord() ?? "";
  setSensitivity(corpus.sensitivity);
  drawPrompt();
  if (corpus.model?.id === modelId) return;
  modelId = corpus.model?.id;
  if (modelId && selected && !isLookingInto()) await explain(selected);
});
