// The page. To make something of your own, change `show`.

import { listen, Listener } from "./earmark.js";

const ADVICE = {
  NotAllowedError: "The browser may not use the microphone. Allow it with the icon beside the address, and try again.",
  NotFoundError: "No microphone was found. Plug one in, and try again.",
  NotReadableError: "The microphone cannot be opened. Another program may be using it.",
};
const MOST_SHOWN = 200;
const [button, status, words, heard] = ["listen", "status", "words", "heard"].map((id) => document.getElementById(id));
let listener, microphone;

function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

function show({ word, start, confidence }) {
  heard.prepend(make("tr", make("td", make("bdi", word)), make("td", `${start.toFixed(2)} s`), make("td", `${Math.round(100 * confidence)}%`)));
  heard.rows[MOST_SHOWN]?.remove();
  listener.words.forEach((own, number) => words.children[number].classList.toggle("latest", own === word));
}

function offer(label, message) {
  [button.textContent, button.disabled, status.textContent] = [label, false, message];
}

async function run() {
  button.disabled = true;
  try {
    microphone = await listen(listener, show);
    offer("Stop", "Listening. Say one of the words.");
    await microphone.ended;
    offer("Listen", "The microphone is off.");
  } catch (error) {
    offer("Listen", ADVICE[error.name] ?? error.message);
  }
  microphone = undefined;
}

try {
  if (!isSecureContext) throw new Error("Browsers give the microphone only to pages at https:// or localhost addresses.");
  status.textContent = "Loading…";
  listener = await Listener.load();
  words.append(...listener.words.map((word) => make("li", make("bdi", word))));
  button.onclick = () => (microphone ? microphone.stop() : run());
  offer("Listen", "The sound stays on this device.");
} catch (error) {
  status.textContent = error.message;
}
