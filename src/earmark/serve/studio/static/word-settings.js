// The selected word's language, sensitivity and name.

import { call } from "./api.js";
import { change, corpus, refresh } from "./corpus.js";
import { byId, quoted, write } from "./dom.js";
import { fillLanguages } from "./languages.js";
import { attempting, toast } from "./notices.js";
import { sensitivitySlider } from "./slider.js";
import { play } from "./takes.js";

let shown;
let select;

const edit = (changes) => change("PATCH", "words", { word: shown.word, ...changes });
const setSensitivity = sensitivitySlider(byId("own-sensitivity"), "Its sensitivity", (sensitivity) => edit({ sensitivity }));
const hasLanguages = fillLanguages(byId("word-language"));

/** `own` is the word's description, if a word is selected, and `onRename` selects another. */
export function drawSettings(own, onRename) {
  [shown, select] = [own, onRename];
  byId("word-settings").hidden = !own;
  if (!own) return;
  byId("voices").hidden = !own.needs;
  hasLanguages.then(() => (byId("word-language").value = shown?.language ?? ""));
  byId("hear-voice").disabled = !own.is_voiced;
  write(byId("voice-problem"), own.voice_problem ?? "");
  byId("own-sensitivity").hidden = !(byId("has-own-sensitivity").checked = own.sensitivity !== null);
  setSensitivity(own.sensitivity ?? corpus.sensitivity);
  byId("remove-word").hidden = own.takes > 0;
}

async function rename(word, name) {
  const renamed = (await call("PATCH", "words", { word, name })).word;
  await refresh();
  await select(renamed);
  return renamed;
}

byId("word-language").onchange = attempting(({ target }) => edit({ language: target.value }));
byId("hear-voice").onclick = attempting(({ currentTarget }) => play("words/audio", currentTarget, { word: shown.word, language: shown.language }));
byId("has-own-sensitivity").onchange = attempting(({ target }) => edit({ sensitivity: target.checked ? corpus.sensitivity : "" }));
byId("remove-word").onclick = attempting(async () => {
  const { word, language } = shown;
  await change("DELETE", "words", { word });
  toast(`Removed ${quoted(word)}.`, () => change("POST", "words", { word, language: language ?? "" }));
  byId("new-word").focus();
});

byId("rename-word").onclick = () => {
  byId("rename-title").textContent = `Rename ${quoted(shown.word)}`;
  byId("rename-problem").textContent = "";
  byId("new-name").value = shown.word;
  byId("rename").showModal();
  byId("new-name").select();
};
byId("rename-form").onsubmit = async (event) => {
  if (event.submitter?.formMethod === "dialog") return;
  event.preventDefault();
  const old = shown.word;
  try {
    const name = await rename(old, byId("new-name").value);
    byId("rename").close();
    byId("record").focus();
    toast(`Renamed to ${quoted(name)}.`, () => rename(name, old));
  } catch (error) {
    byId("rename-problem").textContent = error.message;
  }
};
