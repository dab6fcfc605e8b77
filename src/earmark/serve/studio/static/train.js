// Step 2: training, and what it found.

import { call } from "./api.js";
import { corpus, onChange, refresh } from "./corpus.js";
import { byId, counted, fill, make, percent, quoted } from "./dom.js";
import { attempting, complain } from "./notices.js";
import { takeCard } from "./takes.js";
import { missing, select } from "./words.js";

const POLL_MS = 300;
const NAMED = 4;
let timer;
let modelRecipe;

const wordLink = (word) => make("a", { href: "#words", onclick: attempting(() => select(word)) }, make("bdi", {}, word));

function drawStatus(status) {
  const isRunning = status.state === "running";
  const hadFocus = [byId("start-training"), byId("cancel-training")].includes(document.activeElement);
  const texts = { running: `${status.stage}…`, done: "Trained.", failed: status.error, cancelled: "Cancelled." };
  const kept = corpus.model && ["failed", "cancelled"].includes(status.state) ? " The previous model is kept." : "";
  const text = (texts[status.state] ?? "") + kept;
  // Only a change of text is written, as a screen reader speaks every write.
  if (byId("training-status").textContent !== text) byId("training-status").textContent = text;
  byId("training-status").className = status.state === "failed" ? "warning" : "quiet";
  byId("start-training").disabled = isRunning || !corpus.words.some(({ takes }) => takes);
  byId("recipes").disabled = isRunning;
  byId("progress").hidden = byId("cancel-training").hidden = !isRunning;
  if (status.total > 1) byId("progress").value = status.done / status.total;
  else byId("progress").removeAttribute("value");
  if (hadFocus) byId(isRunning ? "cancel-training" : "start-training").focus();
  clearTimeout(timer);
  if (isRunning) timer = setTimeout(() => poll().catch(complain), POLL_MS);
}

async function poll() {
  const status = await call("GET", "training");
  if (status.state === "running") return drawStatus(status);
  await refresh();
  if (status.state === "done") byId("result").scrollIntoView({ block: "nearest" });
}

function readiness() {
  const short = corpus.words.filter(({ needs }) => needs);
  const takes = corpus.words.reduce((sum, { takes }) => sum + takes, 0);
  if (!corpus.words.length) return [make("a", { href: "#words" }, "Add some words"), " first."];
  if (!short.length) return [`${counted(corpus.words.length, "word")} and ${counted(takes, "take")} are ready.`];
  const named = short.slice(0, NAMED).flatMap((each) => [wordLink(each.word), ` needs ${missing(each)}. `]);
  const more = short.length > NAMED && `So do ${counted(short.length - NAMED, "other")}. `;
  return [...named, more, short.some(({ takes }) => !takes) && "A word with no takes is left out."];
}

function estimate(held) {
  if (!held) return [make("h2", {}, "Trained"), make("p", { class: "quiet" }, "With one take of each word, none could be set aside to test it.")];
  const [low, high] = held.interval.map(percent);
  const source = held.unit === "speakers" ? "from speakers that it had not heard" : "that it had not heard";
  const caveat = held.unit === "speakers" ? "" : " New voices will do worse.";
  return [
    make("h2", { class: "title" }, `${held.right} of ${held.takes} right`),
    make("p", { class: "quiet" }, `On takes ${source}; it was sure enough to accept ${held.accepted}. Its true rate is likely ${low} to ${high}.${caveat}`),
  ];
}

function drawResult({ held_out, is_current, confusable, suspects }) {
  const pair = ([first, second]) => make("li", {}, wordLink(first), " and ", wordLink(second));
  fill(byId("result"),
    is_current === false && make("p", { class: "warning" }, "The takes have changed since this model was trained. Train again to use them."),
    make("div", {}, estimate(held_out)),
    confusable.length > 0 && [make("h3", {}, "Easily confused: add takes, or choose words that differ more"), make("ul", {}, confusable.map(pair))],
    suspects.length > 0 && [
      make("h3", {}, "Listen to these again"),
      make("ul", { class: "takes" }, suspects.map((take) => takeCard(take, quoted(take.word)))),
    ],
    make("div", { class: "row" }, make("a", { class: "button", href: "#try", "data-key": "try" }, "Try it")));
}

byId("train-form").onsubmit = attempting(async ({ target }) =>
  drawStatus(await call("POST", "training", { recipe: target.elements.recipe.value })));
byId("cancel-training").onclick = attempting(async () => drawStatus(await call("DELETE", "training")));

onChange(() => {
  if (corpus.model && corpus.model.recipe !== modelRecipe) {
    byId("train-form").elements.recipe.value = modelRecipe = corpus.model.recipe;
  }
  byId("pretrained").disabled = !corpus.has_pretrained;
  byId("needs-extra").hidden = corpus.has_pretrained;
  fill(byId("readiness"), readiness());
  drawStatus(corpus.training);
  byId("result").hidden = !corpus.model;
  if (corpus.model) drawResult(corpus.model);
});
