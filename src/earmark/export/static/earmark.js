// Listens for a model's words, in a browser or in Node.js. earmark.d.ts describes what it exports.

import { env, InferenceSession, Tensor } from "./onnxruntime.js";

const beside = (name) => new URL(name, import.meta.url);
// The model should hear what its takes were recorded with: the microphone, untreated.
const UNTREATED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };

async function read(source) {
  const files = globalThis.process?.getBuiltinModule?.("node:fs/promises");
  if (files && !/^https?:/.test(source)) return files.readFile(source);
  const response = await fetch(source);
  if (!response.ok) throw new Error(`${source}: cannot be loaded (${response.status}).`);
  return response.bytes();
}

/** The fields of a protobuf message that hold bytes, as pairs of their number and content. */
function* fields(bytes) {
  let at = 0;
  const integer = () => (bytes[at] & 127) + (bytes[at++] > 127 ? 128 * integer() : 0);
  while (at < bytes.length) {
    const [tag, size] = [integer(), integer()];
    if (tag % 8 === 2) yield [tag >> 3, bytes.subarray(at, (at += size))];
  }
}

/** ONNX Runtime has no call for a model's metadata in JavaScript. It is field 14 of the file. */
function metadata(bytes) {
  const entries = fields(bytes).filter(([number]) => number === 14);
  return Object.fromEntries(entries.map(([, entry]) => [...fields(entry)].map(([, text]) => new TextDecoder().decode(text))));
}

export class Listener {
  #session;
  #state;
  #block;
  #samples = 0;
  #turn = Promise.resolve();

  static async load(model = beside("words.onnx")) {
    env.wasm.numThreads = 1;
    env.wasm.wasmBinary ??= await read(beside("onnxruntime.wasm"));
    const bytes = model instanceof Uint8Array ? model : await read(model);
    const facts = metadata(bytes);
    if (!facts.words) throw new Error("The model is not a file that earmark exported.");
    return new Listener(await InferenceSession.create(bytes), facts);
  }

  constructor(session, facts) {
    this.words = JSON.parse(facts.words);
    this.rate = Number(facts.rate);
    this.#session = session;
    this.#block = new Float32Array(Number(facts.block));
    this.#state = new Tensor(new Float32Array(Number(facts.state)));
  }

  push(samples) {
    const copy = Float32Array.from(samples); // the caller may reuse its array before this has its turn
    return (this.#turn = this.#turn.then(() => this.#take(copy)));
  }

  async finish() {
    const events = await this.push(new Float32Array(this.rate));
    const last = this.#samples / this.rate - 1; // a word that was cut short may reach into that second of silence
    return events.map((event) => ({ ...event, end: Math.min(event.end, last) }));
  }

  close() {
    return (this.#turn = this.#turn.finally(() => this.#session.release()).then(() => {}));
  }

  async #take(samples) {
    const events = [];
    for (let at = 0; at < samples.length; ) {
      const filled = this.#samples % this.#block.length;
      const part = samples.subarray(at, at + this.#block.length - filled);
      this.#block.set(part, filled);
      at += part.length;
      this.#samples += part.length;
      if (filled + part.length === this.#block.length) events.push(...(await this.#step()));
    }
    return events;
  }

  async #step() {
    const heard = await this.#session.run({ samples: new Tensor(this.#block), state: this.#state });
    this.#state = heard.next_state;
    const [word, start, end, confidence] = ["word", "start", "end", "confidence"].map((name) => Number(heard[name].data[0]));
    const now = this.#samples / this.rate;
    return word < 0 ? [] : [{ word: this.words[word], start: now - start, end: now - end, confidence }];
  }
}

export async function listen(listener, onWord) {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: UNTREATED });
  const [track] = stream.getAudioTracks();
  // The browser resamples. Nothing is played, and large buffers wake it less often.
  const context = new AudioContext({ sampleRate: listener.rate, latencyHint: "playback", sinkId: { type: "none" } });
  const { promise, resolve, reject } = Promise.withResolvers();
  const ended = promise.finally(() => {
    track.stop();
    return context.close();
  });
  try {
    await context.audioWorklet.addModule(beside("capture.js"));
    const node = new AudioWorkletNode(context, "earmark-capture", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
    node.port.onmessage = ({ data }) => listener.push(data).then((events) => events.forEach((event) => onWord(event))).catch(reject);
    context.createMediaStreamSource(stream).connect(node);
  } catch (error) {
    reject(error);
    await ended;
  }
  track.onended = () => reject(new Error("The microphone was disconnected."));
  return { stop: () => resolve(), ended };
}
