// Runs on the audio thread, and passes the microphone's samples on in blocks.

const BLOCK = 1280; // ten of the browser's quanta

registerProcessor("earmark-capture", class extends AudioWorkletProcessor {
  block = new Float32Array(BLOCK);
  filled = 0;

  process([[samples]]) {
    if (!samples) return true;
    this.block.set(samples, this.filled);
    this.filled = (this.filled + samples.length) % BLOCK;
    if (!this.filled) this.port.postMessage(this.block);
    return true;
  }
});
