// Step 1: words, and their takes.

import { call } from "./api.js";
import { NOISE, OTHER, corpus, nameOf, onChange, refresh, speaker } from "./corpus.js";
import { byId, counted, make, quoted, redraw, write } from "./dom.js";
import { droppedFiles } from "./dropped.js";
import { chosenLanguage } from "./languages.js";
import { toggle } from "./microphone.js";
import { announce, attempting, toast } from "./notices.js";
import { takeCard } from "./takes.js";
import { drawSettings } from "./word-settings.js";

const PAGE = 24;
const HINT = "Press the space bar and speak; it stops when you do. Or drop audio files here.";
const PURPOSES = new Map([
  [NOISE, "Ten seconds of the room, with nobody speaking, teach it what to listen through."],
  [OTHER, "Talk as usual, or say things that sound like your words. It learns to ignore them."],
]);

let selected = sessionStorage.getItem("word");
let shown = PAGE;
let requests = 0;

const isVisible = () => !byId("words-step").hidden;

export function select(word) {
  sessionStorage.setItem("word", (selected = word));
  shown = PAGE;
  return draw();
}

async function selectToRecord(word) {
  const drawn = select(word);
  byId("record").focus();
  await drawn;
}

function entry(word, note, isShort) {
  const properties = { "aria-current": word === selected, "data-key": word, "data-word": word, onclick: attempting(() => selectToRecord(word)) };
  return make("li", {}, make("button", properties, make("bdi", {}, nameOf(word)), make("small", { class: isShort ? "short" : "" }, note)));
}

function drawLists() {
  redraw(byId("word-list"), [corpus.words, selected], () => corpus.words.map(({ word, takes, needs }) =>
    entry(word, needs ? `${needs} to record` : counted(takes, "take"), needs)));
  redraw(byId("extra-list"), [corpus.extras, selected], () => [NOISE, OTHER].map((word) =>
    entry(word, corpus.extras[word] ? counted(corpus.extras[word], "take") : "")));
  byId("problems").hidden = !corpus.problems.length;
  redraw(byId("problems"), corpus.problems, () => corpus.problems.slice(0, 20).map((line) => make("p", {}, line)));
}

function advice({ needs, takes, is_voiced }) {
  if (!needs) return "It has enough takes. More, on other days, make it better.";
  const more = `${["One", "Two", "Three"][needs - 1]}${takes && needs < 3 ? " more" : ""}${takes ? " good" : ""} take${needs > 1 ? "s" : ""}`;
  return `${is_voiced && !takes ? "It works from synthetic voices. " : ""}${more} will teach it your voice.`;
}

function drawHeading(own) {
  const next = corpus.words.find(({ word, needs }) => needs && word !== selected);
  write(byId("word-title"), nameOf(selected));
  write(byId("word-advice"), PURPOSES.get(selected) ?? advice(own));
  byId("to-try").hidden = !corpus.model?.words.includes(selected);
  byId("next-word").hidden = !next || own?.needs > 0;
  if (next) {
    write(byId("next-word"), `Next: ${quoted(next.word)}`);
    byId("next-word").onclick = attempting(() => selectToRecord(next.word));
  }
}

async function draw() {
  if (!PURPOSES.has(selected) && !corpus.words.some(({ word }) => word === selected)) selected = corpus.words[0]?.word;
  const word = selected;
  const own = corpus.words.find((each) => each.word === word);
  drawLists();
  drawSettings(own, select);
  byId("welcome").hidden = Boolean(word);
  byId("word-panel").hidden = !word;
  if (!word || !isVisible()) return;
  drawHeading(own);
  if (byId("takes").dataset.word !== word) redraw(byId("takes"), null, () => []);
  const number = ++requests;
  const pages = await Promise.all(Array.from({ length: shown / PAGE }, (_, page) =>
    call("GET", "takes", { word, offset: page * PAGE, limit: PAGE })));
  if (number < requests) return;
  const slots = Array.from({ length: own?.needs ?? 0 }, () => make("li", { class: "slot small", "aria-hidden": true }, "To record"));
  byId("takes").dataset.word = word;
  redraw(byId("takes"), [pages, slots.length], () => [...pages.flatMap(({ takes }) => takes).map((take) => takeCard(take)), ...slots]);
  byId("more-takes").hidden = pages[0].total <= shown;
  write(byId("more-takes"), `Show older takes (${(pages[0].total - shown).toLocaleString("en")} more)`);
}

const record = attempting(async () => {
  if (!byId("speaker").reportValidity()) return;
  const word = selected;
  let saved;
  await toggle({
    button: byId("record"),
    meter: byId("record-level"),
    hint: byId("record-hint"),
    prompt: word === NOISE ? "Keep quiet for ten seconds." : word === OTHER ? "Talk, and then press Stop." : `Say ${quoted(word)}.`,
    path: "record",
    query: { word, speaker: speaker() },
    onMessage: (take) => (saved = take),
  });
  if (!saved) return;
  await refresh();
  announce(`Saved. ${saved.faults.map((fault) => `It ${fault}. `).join("")}${byId("word-advice").textContent}`);
});

async function upload(word, files) {
  const failures = [];
  for (const [number, file] of files.entries()) {
    toast(`Adding ${number + 1} of ${files.length}…`);
    if (file.size > corpus.most_upload_bytes) failures.push(`${file.name}: is larger than ${corpus.most_upload_bytes / 1e6} MB.`);
    else await call("POST", "takes", { word, name: file.name }, file).catch((error) => failures.push(error.message));
  }
  await refresh();
  toast(`Added ${counted(files.length - failures.length, "file")} to ${quoted(nameOf(word))}.`);
  if (failures.length) throw new Error([...new Set(failures)].join("\n"));
}

byId("record-hint").textContent = HINT;
byId("record").onclick = record;
byId("choose-files").onclick = () => byId("files").click();
byId("files").onchange = attempting(({ target }) => upload(selected, [...target.files]).finally(() => (target.value = "")));
byId("more-takes").onclick = attempting(() => ((shown += PAGE), draw()));
byId("speaker").value = sessionStorage.getItem("speaker") ?? "me";
byId("speaker").oninput = attempting(async () => {
  const name = speaker();
  sessionStorage.setItem("speaker", name);
  const refusal = await call("GET", "names", { name }).then(() => "", (error) => error.message);
  if (name !== speaker()) return;
  byId("speaker").setCustomValidity((byId("speaker-problem").textContent = refusal));
});
byId("speaker").oninput();

byId("add-word").onsubmit = attempting(async () => {
  const typed = byId("new-word").value.split(/[,，、،]/).filter((word) => word.trim());
  const added = [];
  try {
    const language = await chosenLanguage();
    for (const word of typed) added.push((await call("POST", "words", { word, language })).word);
    byId("new-word").value = "";
  } finally {
    await refresh();
    if (added.length) await select(added[0]);
  }
  announce(`Added ${counted(added.length, "word")}. Press the space bar to record.`);
});

document.addEventListener("keydown", (event) => {
  // Space keeps its usual job on a control, but has none in the empty box for new words.
  const isFree = event.target === byId("new-word") ? !event.target.value : !event.target.closest("input, button, select, dialog");
  if (event.key !== " " || event.isComposing || !isFree || !isVisible() || !selected) return;
  event.preventDefault();
  if (!event.repeat) record();
});

for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault(); // or the browser would leave the page to play the file
    const word = event.target.closest("[data-word]")?.dataset.word ?? selected;
    const isWanted = isVisible() && Boolean(word);
    document.body.classList.toggle("dropping", isWanted && type === "dragover");
    if (isWanted && type === "drop") attempting(async () => upload(word, await droppedFiles(event.dataTransfer)))();
  });
}

onChange(draw);
