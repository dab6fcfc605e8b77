// The server's latest description of the folder, which every step draws from.

import { call } from "./api.js";
import { byId, make } from "./dom.js";

export const NOISE = "_background_noise_";
export const OTHER = "_other_";
const NAMES = new Map([[NOISE, "Room noise"], [OTHER, "Not commands"]]);
const watchers = [];
let requests = 0;
let applied = 0;

export const corpus = {};
export const nameOf = (word) => NAMES.get(word) ?? word;
export const speaker = () => byId("speaker").value.trim() || "me";
export const onChange = (watcher, { isFirst } = {}) => watchers[isFirst ? "unshift" : "push"](watcher);

export async function refresh() {
  const number = ++requests;
  const latest = await call("GET", "corpus");
  if (number < applied) return;
  applied = number;
  Object.assign(corpus, latest);
  await Promise.all(watchers.map((watcher) => watcher()));
}

/** Ask the server for a change, and show the outcome. */
export async function change(...request) {
  try {
    return await call(...request);
  } finally {
    await refresh();
  }
}

/** For a <select> of everything that a take can be. */
export function wordOptions(except) {
  const words = [...corpus.words.map(({ word }) => word), OTHER, NOISE].filter((word) => word !== except);
  return words.map((word) => make("option", { value: word, dir: "auto" }, nameOf(word)));
}
