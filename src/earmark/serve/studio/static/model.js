// Whether the model has caught up with the folder, and what keeps it from doing so.

import { call } from "./api.js";
import { change, corpus, onChange, refresh } from "./corpus.js";
import { byId, counted, write } from "./dom.js";
import { attempting, complain } from "./notices.js";

const POLL_MS = 250;
const NOTICED_MS = 1500; // a training that ends sooner needs no progress bar
let version;
let failure = "";
let behindSince = Infinity;

const isBehind = () => !corpus.model?.is_current;

function drawTraining({ state, stage, done, total }) {
  behindSince = state === "running" && isBehind() ? Math.min(behindSince, performance.now()) : Infinity;
  byId("training").hidden = performance.now() < behindSince + NOTICED_MS;
  if (state !== "running") return;
  write(byId("training-stage"), `${stage}…`);
  if (total > 1) byId("progress").value = done / total;
  else byId("progress").removeAttribute("value");
}

function summary() {
  if (corpus.obstacle) return "Not learning";
  if (!corpus.model) return corpus.training.state === "running" ? "Learning…" : "No model yet";
  if (!isBehind()) return `${counted(corpus.model.words.length, "word")} learned`;
  return ["failed", "cancelled"].includes(corpus.training.state) ? "Out of date" : "Learning…";
}

/** The folder also changes through commands and other tabs, and the model changes by itself. */
export async function followNews() {
  for (let trouble = ""; ; await new Promise((resolve) => setTimeout(resolve, POLL_MS))) {
    if (document.hidden && version) continue;
    try {
      const news = await call("GET", "news");
      if (news.version !== version) await refresh();
      drawTraining(news.training);
      [version, trouble] = [news.version, ""];
    } catch (error) {
      if (error.message !== trouble) complain(error);
      trouble = error.message;
    }
  }
}

byId("cancel-training").onclick = attempting(() => change("DELETE", "training"));
byId("replace-model").onclick = attempting(() => change("POST", "training", { recipe: corpus.recipe }));

onChange(() => {
  write(byId("model-state"), summary());
  byId("obstacle").hidden = !corpus.obstacle || corpus.problems.includes(corpus.obstacle);
  write(byId("obstacle-text"), `${corpus.obstacle} So the model does not follow the folder.`);
  if (corpus.failure && corpus.failure !== failure) complain(new Error(`Training failed, so the model stays as it was.\n${corpus.failure}`));
  failure = corpus.failure;
});
