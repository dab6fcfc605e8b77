"""Listening's CPU time beside pocketsphinx's keyword search, its delay, and its memory over ten hours.

python benchmarks/listening_cost.py MODEL TEST_CORPUS TALK_FILE
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pocketsphinx

import earmark
from earmark.audio import files
from earmark.audio.sound import RATE
from earmark.speech.corpus import read_corpus

KEYWORDS = "open close print process project signal speaker speech music window kitchen morning"


def cpu_time(push, samples, block):
    began = time.process_time()
    for start in range(0, len(samples), block):
        push(samples[start : start + block])
    return 1e3 * (time.process_time() - began) / (len(samples) / RATE)


def peer(folder):
    (keywords := Path(folder, "keywords")).write_text("".join(f"{word} /1e-10/\n" for word in KEYWORDS.split()))
    decoder = pocketsphinx.Decoder(kws=str(keywords), loglevel="FATAL")
    decoder.start_utt()

    def push(samples):
        decoder.process_raw(samples.tobytes())
        if decoder.hyp():
            decoder.end_utt()
            decoder.start_utt()

    return push


def delays_in(model, samples):
    """From the last 10 ms that are within 25 dB of the loudest, before the event."""
    listener, samples = model.listener(RATE), np.pad(samples - samples.mean(), (0, RATE))
    powers = samples[: len(samples) // 160 * 160].reshape(-1, 160).var(axis=1)
    for step in range(len(powers)):
        for event in listener.push(samples[160 * step :][:160]):
            yield (step - np.flatnonzero(powers[: round(100 * event.end) + 5] > powers.max() / 316)[-1]) / 100


def main(path, corpus, talk):
    model = earmark.load(path)
    takes = [take for take in read_corpus(corpus) if take.word in model.words]
    words = np.concatenate([take.read().at_rate() for take in takes])
    stream = (
        np.concatenate([words, next(files.read_spans(talk, [(0, len(words) / RATE)])).at_rate()]).clip(-1, 1) * 32_767
    ).astype(np.int16)
    model.listener(RATE).push(stream[: 10 * RATE])
    print(f"{len(model.words)} words. Milliseconds of CPU time for each second of a {len(stream) / RATE:.0f} s stream.")
    for block in 320, 1600, 16_000:
        with tempfile.TemporaryDirectory() as folder:
            ours, theirs = cpu_time(model.listener(RATE).push, stream, block), cpu_time(peer(folder), stream, block)
        print(f"Blocks of {1000 * block // RATE} ms: earmark {ours:.1f}, pocketsphinx {theirs:.1f}")
    delays = [delay for take in takes for delay in delays_in(model, take.read().at_rate())]
    print(f"An event comes a median {np.median(delays):.2f} s after its word's audible end.")
    listener, minute, offsets = model.listener(RATE), np.resize(stream, 60 * RATE), []
    for number in range(600):
        offsets.append(listener.push(minute)[1].start - 60 * number)
        if number in (9, 599):
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
            print(f"After {number + 1} minutes: peak memory {peak:.0f} MB, drift {offsets[-1] - offsets[1]:.3f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
