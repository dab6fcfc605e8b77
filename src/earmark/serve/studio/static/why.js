// The pictures that explain one attempt.

import { make, percent, quoted } from "./dom.js";

function spectrogram({ bands, shades }) {
  const values = atob(shades);
  const frames = Math.max(values.length / bands, 1);
  const canvas = make("canvas", { width: frames, height: bands, role: "img", "aria-label": "Spectrogram" });
  const image = new ImageData(frames, bands);
  for (let index = 0; index < values.length; index++) {
    const pixel = (bands - 1 - (index % bands)) * frames + Math.floor(index / bands);
    image.data[4 * pixel + 3] = values.charCodeAt(index) ** 2 / 255;
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export function alignment({ spectrogram: picture, states, seconds, aligned }) {
  const share = (time) => `${(100 * time) / seconds}%`;
  const state = ([start, end], number) =>
    make("i", { style: { left: share(start), width: share(end - start) } }, (end - start) / seconds > 0.025 && `${number + 1}`);
  const caption = aligned
    ? `Frequency goes up, and time goes right for ${seconds.toFixed(1)} s. The bar shows where each of the ${states.length} states of ${quoted(aligned)} fits best.`
    : "No speech stands out in this sound.";
  return make("figure", {},
    spectrogram(picture),
    make("div", { class: "states", "aria-hidden": true }, states.map(state)),
    make("figcaption", { class: "quiet small" }, caption));
}

export function scoreBars({ scores, aligned }, onChoose) {
  const values = scores.map(([, score]) => score);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  const width = (score) => `${most > least ? 3 + (97 * (score - least)) / (most - least) : 100}%`;
  return make("ul", { class: "scores" }, scores.map(([word, score]) => make("li", {},
    make("button", { "aria-pressed": word === aligned, "data-key": `score ${word}`, onclick: () => onChoose(word) },
      make("bdi", {}, word),
      make("span", { class: "level" }, make("i", { style: { width: width(score) } })),
      make("span", {}, score.toFixed(1))))));
}

export function verdict({ word: fired, isKept }, { best, word, strength, threshold, confidence }, wake) {
  if (!best) return "It sounds like silence, or steady noise.";
  const match = `${percent(Math.min(strength, 0.99))} likely to be that word and no other sound, where ${percent(threshold)} is needed`;
  if (isKept) return word ? `Now it is taken for ${quoted(word)}.` : "Now it is ignored.";
  if (fired === best && !word) return `It passed in the stream. As a clip on its own, it is ${match}.`;
  if (fired === best) return `It is ${match}. Among your words, it is this one with ${percent(Math.min(confidence, 0.99))} confidence.`;
  const reason = wake && word !== wake ? `a command counts only after ${quoted(wake)}` : "it did not in the stream, or with the model as it was then";
  const alone = word && !fired ? ` That passes alone, but ${reason}.` : "";
  return `The nearest word is ${quoted(best)}. It is ${match}.${alone}`;
}
