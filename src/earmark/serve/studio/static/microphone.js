// Streaming the microphone to the server.

import { address, causeOfFailure } from "./api.js";

// Takes must sound as they will to `earmark listen`, which hears the device untreated.
const UNTREATED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const ADVICE = {
  NotAllowedError: "The browser may not use the microphone. Allow it with the icon beside the address, and in your "
    + "system's privacy settings, and try again. You can also add audio files.",
  NotFoundError: "No microphone was found. Plug one in, or add audio files.",
  NotReadableError: "The microphone cannot be opened. Another program may be using it.",
};
const KEY_CLICK_SECONDS = 0.12;
const WAKING_MS = 3000; // a headset gives only zeros for up to this long, and a noise gate for longer
const LINGER_MS = 20_000; // stays open between takes, as opening it can swallow the start of a word
const METER_DB = 60;

let opened = null;
let closing;

async function open() {
  const stream = await navigator.mediaDevices.getUserMedia({ audio: UNTREATED }).catch((error) => {
    throw new Error(ADVICE[error.name] ?? `The microphone cannot be opened (${error.message}).`);
  });
  const context = new AudioContext();
  await context.audioWorklet.addModule("/static/capture.js");
  const node = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
  const source = context.createMediaStreamSource(stream);
  source.connect(node);
  const isAwake = new Promise((resolve) => {
    node.port.addEventListener("message", ({ data }) => data.some(Boolean) && resolve());
    setTimeout(resolve, WAKING_MS);
  });
  return { track: stream.getAudioTracks()[0], context, node, source, isAwake };
}

function close() {
  opened?.track.stop();
  opened?.context.close();
  opened = null;
}

function showLevel(meter, block) {
  const peak = block.reduce((most, sample) => Math.max(most, Math.abs(sample)), 0);
  meter.firstElementChild.style.width = `${100 * Math.max(1 + (20 * Math.log10(peak)) / METER_DB, 0)}%`;
  meter.classList.toggle("clipped", peak > 0.98);
}

/** Gives `stop`, and two promises: `isAwake`, for when sound flows, and `ended`, which fails with the server's reason. */
async function stream(path, query, meter, onMessage) {
  clearTimeout(closing);
  if (opened?.track.readyState === "ended") close();
  const { track, context, node, isAwake } = (opened ??= await open());
  const socket = new WebSocket(`ws://${location.host}${address(path, { ...query, rate: context.sampleRate })}`);
  const from = context.currentTime + KEY_CLICK_SECONDS;
  const waiting = [];
  let failure;

  const send = (...messages) => {
    waiting.push(...messages);
    if (socket.readyState === WebSocket.OPEN) waiting.splice(0).forEach((message) => socket.send(message));
  };
  const stop = () => {
    node.port.onmessage = null;
    send("end");
  };
  node.port.onmessage = ({ data }) => {
    showLevel(meter, data);
    if (context.currentTime >= from) send(data);
  };
  track.onended = () => {
    failure = "The microphone was disconnected.";
    stop();
  };
  socket.onopen = () => send();
  socket.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (message.error) failure ??= message.error;
    else onMessage(message);
  };
  const ended = new Promise((resolve, reject) => {
    socket.onclose = ({ code }) => {
      node.port.onmessage = track.onended = null;
      showLevel(meter, []);
      closing = setTimeout(close, LINGER_MS);
      if (failure) reject(new Error(failure));
      else if (code !== 1000) causeOfFailure().then(reject);
      else resolve();
    };
  });
  return { stop, isAwake, ended };
}

let current = null;

/**
 * Stream to `path` until that ends, or stop the stream that `button` began.
 * `hint` shows `prompt` only once the microphone hears, so that nobody speaks too early.
 */
export async function toggle({ button, meter, hint, prompt, path, query, onMessage }) {
  if (current?.button === button) return stopMicrophone();
  while (current) await (stopMicrophone(), current.isOver);
  const [label, usualHint] = [button.textContent, hint.textContent];
  const use = (current = { button, stop: () => (use.isStopped = true) });
  use.isOver = new Promise((resolve) => (use.finish = resolve));
  try {
    hint.textContent = "Waiting for the microphone…";
    const { stop, isAwake, ended } = await stream(path, query, meter, onMessage);
    if (use.isStopped) stop();
    use.stop = stop;
    await Promise.race([isAwake, ended]);
    hint.textContent = prompt;
    button.textContent = "Stop";
    button.classList.add("live");
    await ended;
  } finally {
    current = null;
    use.finish();
    [button.textContent, hint.textContent] = [label, usualHint];
    button.classList.remove("live");
  }
}

export const stopMicrophone = () => current?.stop();
