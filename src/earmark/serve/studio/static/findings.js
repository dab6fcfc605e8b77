// What training found: an estimate of the accuracy, words that are alike, and doubtful takes.

import { change, corpus, onChange } from "./corpus.js";
import { byId, make, percent, quoted, redraw } from "./dom.js";
import { attempting } from "./notices.js";
import { takeCard } from "./takes.js";
import { select } from "./words.js";

const wordLink = (word) => make("a", { href: "#words", onclick: attempting(() => select(word)) }, make("bdi", {}, word));
const note = (text) => make("p", { class: "quiet" }, text);

function estimate({ held_out: held, is_trained }, isTraining) {
  if (held) {
    const [low, high] = held.interval.map(percent);
    const source = held.unit === "speakers" ? "from speakers that it had not heard" : "that it had not heard";
    const caveat = held.unit === "speakers" ? "" : " New voices will do worse.";
    if (corpus.words.filter(({ takes }) => takes).length < 2) {
      return [make("h2", {}, `${held.accepted} of ${held.takes} accepted`), note(`That is on takes ${source}.${caveat}`)];
    }
    return [
      make("h2", {}, `${held.right} of ${held.takes} right`),
      note(`That is on takes ${source}, and it was sure enough to accept ${held.accepted}. Its true rate is likely ${low} to ${high}.${caveat}`),
    ];
  }
  const title = make("h2", {}, "Accuracy");
  if (isTraining) return [title, note("It is being measured.")];
  if (is_trained || corpus.words.every(({ takes }) => takes < 2)) return [title, note("An estimate needs two takes of a word: one to learn from, and one to test.")];
  const measure = attempting(() => change("POST", "training", { recipe: corpus.recipe }));
  return [title, note("The model has changed since it was measured."), make("p", {}, make("button", { onclick: measure }, "Measure it now"))];
}

onChange(() => {
  byId("findings").hidden = !corpus.model;
  if (!corpus.model) return;
  const { confusable, suspects } = corpus.model;
  const isTraining = corpus.training.state === "running";
  const pair = ([first, second]) => make("li", {}, wordLink(first), " and ", wordLink(second));
  redraw(byId("findings"), [corpus.model, isTraining], () => [
    make("div", { class: "stack close" }, estimate(corpus.model, isTraining)),
    confusable.length > 0 && make("div", {}, make("h3", {}, "Easily confused: add takes, or choose words that differ more"), make("ul", {}, confusable.map(pair))),
    suspects.length > 0 && make("h3", {}, "Listen to these again"),
    suspects.length > 0 && make("ul", { class: "takes" }, suspects.map((take) => takeCard(take, quoted(take.word)))),
  ]);
});
