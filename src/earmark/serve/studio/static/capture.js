// Runs on the audio thread, and passes the microphone's samples on in blocks.

const BLOCK = 2048;

registerProcessor("capture", class extends AudioWorkletProcessor {
  block = new Float32Array(BLOCK);
  filled = 0;

  process([channels]) {
    if (!channels.length) return true;
    this.block.set(channels[0], this.filled);
    this.filled += channels[0].length;
    if (this.filled === BLOCK) {
      this.port.postMessage(this.block);
      this.filled = 0;
    }
    return true;
  }
});
