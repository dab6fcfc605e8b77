/** A word that was heard. Its times are seconds since the listener's first sample. */
export interface WordEvent {
  word: string;
  start: number;
  end: number;
  /** From 0 to 1: the chance that none of the model's other words is likelier. */
  confidence: number;
}

/** Follows one stream of sound. However the samples are cut into pushes, the events are the same. */
export class Listener {
  private constructor();
  /**
   * @param model The file that `earmark export` wrote, as its bytes, its URL or, in Node.js, its path.
   * By default it is the `words.onnx` beside this module.
   */
  static load(model?: Uint8Array | URL | string): Promise<Listener>;
  readonly words: readonly string[];
  /** The rate, in Hz, that the samples must have. */
  readonly rate: number;
  /** Take any number of samples of one channel, as floats or 16-bit integers. Give the words that are now certain. */
  push(samples: ArrayLike<number>): Promise<WordEvent[]>;
  /** At the end of a recording, give the words that were waiting for more sound. */
  finish(): Promise<WordEvent[]>;
  /** Free the listener's memory. */
  close(): Promise<void>;
}

export interface Microphone {
  stop(): void;
  /** Fulfilled after `stop`, and rejected if the microphone is lost or listening fails. */
  ended: Promise<void>;
}

/** In a browser, push the microphone's sound to a listener. Call it from a click, or the browser may stay deaf. */
export function listen(listener: Listener, onWord: (event: WordEvent) => void): Promise<Microphone>;
