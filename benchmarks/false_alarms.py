"""False alarms on the ten hours of speech that pretraining keeps in reserve.

PYTHONPATH=. python benchmarks/false_alarms.py WORK MODEL...

WORK is the folder of `python -m pretraining`, whose first stage is enough. The models must share one encoder.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

import earmark
from earmark.parallel import one_blas_thread, ordered_map
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.spotter import Spotter
from earmark.speech.features.clip import loudness
from pretraining.store import load_folder

SENTENCES = 40  # in one stream


def false_alarms(model, streams):
    heard = []

    def accepts(candidate):
        if is_accepted := model.judge(candidate.matches).odds.min() >= 0:
            heard.extend(model.words[found.word] for found in candidate.words)
        return is_accepted

    spotter = Spotter(model.acoustic, Grammar.of_any(range(len(model.words)), repeated=False), 0, accepts)
    with one_blas_thread:
        for stream in streams:
            spotter.step_frames(spotter.start(), *stream)
    return heard


def main(work, *paths):
    models, reserved = list(map(earmark.load, paths)), load_folder(Path(work, "reserved"))
    encoder = models[0].acoustic.encoder

    def encode(first):
        powers = np.concatenate([each.powers() for each in reserved[first : first + SENTENCES]])
        powers = powers[: len(powers) // encoder.stride * encoder.stride]
        return encoder.step(encoder.start(), powers)[1], loudness(powers, encoder.stride)

    streams = list(ordered_map(encode, range(0, len(reserved), SENTENCES)))
    hours = sum(len(frames) for frames, _ in streams) * encoder.frame_seconds / 3600
    for path, model in zip(paths, models, strict=True):
        alarms = false_alarms(model, streams)
        words = Counter(alarms)
        print(f"{path}: {len(alarms)} in {hours:.1f} hours, {len(alarms) / hours:.2f} an hour {dict(words)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
