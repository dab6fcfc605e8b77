// Step 4: taking the model away.

import { address } from "./api.js";
import { corpus, onChange } from "./corpus.js";
import { byId, counted, fill, make } from "./dom.js";
import { attempting, toast } from "./notices.js";
import { sensitivity } from "./try.js";

function snippets() {
  const isUsual = sensitivity() === 0.5;
  const option = isUsual ? "" : ` --sensitivity ${sensitivity()}`;
  const python = [
    "import earmark",
    "import sounddevice",
    "",
    `model = earmark.load("words.earmark")${isUsual ? "" : `.with_sensitivity(${sensitivity()})`}`,
    "listener = model.listener(48_000)",
    "with sounddevice.InputStream(48_000, channels=1) as microphone:",
    "    while True:",
    "        for event in listener.push(microphone.read(2048)[0]):",
    "            print(event.word)",
  ];
  return [
    ["Listen, in a terminal (needs the “microphone” extra)", `earmark listen words.earmark${option}`],
    ["Run a program for each word", `earmark listen words.earmark${option} --run "./act.sh {word}"`],
    ["Recognise a recording", `earmark recognize words.earmark recording.wav${option}`],
    ["Listen, in Python", python.join("\n")],
  ];
}

function snippet([title, code]) {
  const copy = attempting(() => navigator.clipboard.writeText(code).then(() => toast("Copied.")));
  return make("div", {},
    make("div", { class: "row spread tight" }, make("h3", {}, title),
      make("button", { class: "plain", "aria-label": `Copy: ${title}`, "data-key": title, onclick: copy }, "Copy")),
    make("pre", {}, code));
}

function draw() {
  if (!corpus.model) return;
  const { words, recipe, bytes, is_current } = corpus.model;
  const stale = is_current === false ? " It has not learned your latest changes." : "";
  const size = Math.round(bytes / 1000).toLocaleString("en");
  byId("model-summary").textContent = `${counted(words.length, "word")}, ${recipe} recipe, ${size} kB. It holds no recordings.${stale}`;
  fill(byId("snippets"), snippets().map(snippet));
}

byId("download").href = address("model");
byId("sensitivity").addEventListener("change", draw);
onChange(draw);
