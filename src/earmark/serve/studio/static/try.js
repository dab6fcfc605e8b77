// Step 3: listening live, and why each attempt went as it did.

import { call } from "./api.js";
import { OTHER, corpus, nameOf, onChange, refresh, speaker, wordOptions } from "./corpus.js";
import { byId, fill, make, quoted } from "./dom.js";
import { stopMicrophone, toggle } from "./microphone.js";
import { announce, attempting, complain, toast } from "./notices.js";
import { play } from "./takes.js";
import { alignment, scoreBars, verdict } from "./why.js";

const KEPT = 30;
const attempts = new Map();
let selected = null;
let modelId = null;
let mustRestart = false;

export const sensitivity = () => Number(byId("sensitivity").value);
const titleOf = ({ word }) => word ?? "Not one of your words";

function drawList() {
  const entry = (attempt) => make("li", {},
    make("button", { "aria-current": attempt.id === selected, "data-key": attempt.id, onclick: attempting(() => explain(attempt.id)) },
      make("bdi", { class: attempt.word ? "" : "quiet" }, attempt.word ?? "(ignored)"),
      make("small", {}, attempt.isKept ? "added" : attempt.time)));
  fill(byId("attempts"), attempts.size ? [...attempts.values()].reverse().map(entry) : make("li", { class: "quiet" }, "Nothing yet."));
}

function correction(attempt, best) {
  if (attempt.isKept) return make("p", { class: "quiet", tabindex: -1, "data-key": "keep" }, "Added as a take. ", make("a", { href: "#train" }, "Train again"), " to learn from it.");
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
  const why = await call("GET", `attempts/${id}`, { sensitivity: sensitivity(), ...(word && { word }) });
  if (id !== selected) return;
  const attempt = attempts.get(id);
  const onPlay = attempting((event) => play(`attempts/${id}/audio`, event.currentTarget));
  fill(byId("why"),
    make("div", {},
      make("div", { class: "row spread tight" },
        make("h2", { class: "title" }, make("bdi", {}, titleOf(attempt))),
        make("button", { "data-key": "play", onclick: onPlay }, "Play")),
      make("p", { class: "quiet" }, verdict(attempt.word, why))),
    alignment(why),
    why.best && make("div", {}, make("h3", {}, "Log scores. Choose a word to see how it lines up."),
      scoreBars(why, (other) => explain(id, other).catch(complain))),
    correction(attempt, why.best));
}

function hear(attempt) {
  const earlier = attempts.get(attempt.id);
  attempts.set(attempt.id, { time: new Date().toLocaleTimeString([], { timeStyle: "medium" }), ...earlier, ...attempt });
  if (!earlier && attempt.word) announce(attempt.word);
  // New speech must not replace an attempt that is being looked into.
  const isBusy = byId("why").contains(document.activeElement) && document.activeElement.dataset.key !== "play";
  const surplus = [...attempts.keys()].slice(0, -KEPT).filter((id) => id !== selected);
  surplus.forEach((id) => attempts.delete(id));
  if (isBusy || (earlier && attempt.id !== selected)) drawList();
  else explain(attempt.id).catch(complain);
}

function restart() {
  mustRestart = true;
  stopMicrophone();
}

function reset() {
  attempts.clear();
  selected = null;
  drawList();
  fill(byId("why"), make("div", { class: "centred" }, make("h2", {}, "Say one of your words"),
    make("p", {}, "Press Listen, and pause before each word. You will see what was heard, and why.")));
}

byId("listen").onclick = attempting(() => toggle(byId("listen"), async (begin) => {
  do {
    mustRestart = false;
    await begin("listen", { sensitivity: sensitivity() }, byId("listen-level"), hear);
  } while (mustRestart && !byId("try-step").hidden);
}));

const showSensitivity = () => (byId("sensitivity-value").textContent = sensitivity().toFixed(2));
byId("sensitivity").value = sessionStorage.getItem("sensitivity") ?? byId("sensitivity").value;
byId("sensitivity").oninput = showSensitivity;
byId("sensitivity").addEventListener("change", () => {
  sessionStorage.setItem("sensitivity", sensitivity());
  restart();
  if (selected) explain(selected).catch(complain);
});
showSensitivity();

onChange(() => {
  if (corpus.model?.id === modelId) return;
  modelId = corpus.model?.id;
  reset();
  if (!byId("try-step").hidden) restart();
});
