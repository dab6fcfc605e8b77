"""Error rates on public corpora, each a folder of WORD/SPEAKER_TAKE.wav under DATA.

python benchmarks/accuracy.py DATA [TASK...] [--recipe NAME] [--quick]

DATA holds digits, mandarin, commands and other-words, and noise/, a folder of recorded noises.
"""

import argparse
import random
import time
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
from splits import new_voices, number_of, speakers_of

import earmark
from earmark.arrays import pick
from earmark.audio import files
from earmark.audio.noise import speech_power
from earmark.parallel import ordered_map
from earmark.speech.corpus import read_corpus
from earmark.studies.diagnosis import reliability


class Bench:
    def __init__(self, data, recipe):
        self.data, self.recipe, self.costs = data, recipe, []
        self.noises = [files.read(path) for path in sorted((data / "noise").iterdir())]

    def takes(self, corpus):
        return read_corpus(self.data / corpus)

    def train(self, takes, **typed):
        began = time.perf_counter()
        self.model = earmark.train(takes, self.recipe, **typed)
        self.costs.append((len(takes or ()), time.perf_counter() - began, len(self.model.to_bytes())))

    def noise(self, length, rate, power, rng, sounds=None):
        noise = pick(sounds or self.noises, rng).at_rate(rate)
        stretch = noise.take(rng.integers(len(noise)) + np.arange(length), mode="wrap")
        return stretch * np.sqrt(power / stretch.var())

    def answers(self, takes, snr_db=None):
        def answer(take):
            sound, rng = (
                files.read(take.path),
                np.random.default_rng(zlib.crc32(f"{take.word}{take.path.name}".encode())),
            )
            power = 0 if snr_db is None else speech_power(sound) / 10 ** (snr_db / 10)
            return self.model.recognize(
                sound.samples + (power and self.noise(len(sound.samples), sound.rate, power, rng)), sound.rate
            )

        return list(ordered_map(answer, takes))

    def wrong(self, takes, snr_db=None, field="best"):
        return [getattr(a, field) != take.word for a, take in zip(self.answers(takes, snr_db), takes, strict=True)]

    def accepted(self, takes):
        return [answer.word is not None for answer in self.answers(takes)]


def digits(bench):
    takes = bench.takes("digits")
    bench.train([take for take in takes if number_of(take) >= 5])
    yield {"wrong": bench.wrong([take for take in takes if number_of(take) < 5])}


def digits_new_speaker(bench):
    takes = [take for take in bench.takes("digits") if number_of(take) < 20]
    for speaker in speakers_of(takes):
        bench.train([take for take in takes if take.speaker != speaker])
        yield {"wrong": bench.wrong([take for take in takes if take.speaker == speaker])}


def many_voices(bench):
    for fold in range(3):
        train, test = new_voices(bench.data / "mandarin", fold)
        bench.train(train)
        few, bands = [take for take in test if number_of(take) < 6], reliability(earmark.evaluate(bench.model, test))
        gaps = [abs(band.confidence - band.accuracy) for band in bands for _ in range(band.takes)]
        noisy = {f"wrong at {ratio} dB": bench.wrong(few, ratio) for ratio in (10, 0)}
        yield {"wrong": bench.wrong(test), "calibration error": gaps} | noisy


def three_takes(bench, choose_words):
    takes = bench.takes("mandarin")
    for speaker in speakers_of(takes)[:8]:
        own, words = [t for t in takes if t.speaker == speaker], choose_words(sorted({t.word for t in takes}), speaker)
        bench.train([take for take in own if number_of(take) < 3 and take.word in words])
        yield [t for t in own if number_of(t) >= 3], [t for t in takes if t.speaker != speaker and number_of(t) == 3]


def own_voice(bench):
    for own, others in three_takes(bench, lambda words, _: words):
        yield {
            "wrong": bench.wrong(own),
            "wrong at 10 dB": bench.wrong(own, 10),
            "wrong for others": bench.wrong(others),
        }


def rejection(bench):
    for own, _ in three_takes(bench, lambda words, speaker: random.Random(speaker).sample(words, len(words) // 2)):
        known, unknown = ([t for t in own if (t.word in bench.model.words) == side] for side in (True, False))
        yield {"missed": bench.wrong(known, field="word"), "other words accepted": bench.accepted(unknown)}


def commands(bench):
    takes = bench.takes("commands")
    new = set(speakers_of(takes)[::3])
    bench.train([take for take in takes if take.speaker not in new])
    test, others = [take for take in takes if take.speaker in new], bench.takes("other-words")
    yield {
        "wrong": bench.wrong(test),
        "missed": bench.wrong(test, field="word"),
        "other words accepted": bench.accepted(others),
    }


TASKS = {
    task.__name__.replace("_", "-"): task
    for task in (digits, digits_new_speaker, many_voices, own_voice, rejection, commands)
}


def main(tasks, description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("tasks", nargs="*", help=", ".join(tasks))
    parser.add_argument("--recipe")
    parser.add_argument("--quick", action="store_true", help="the first fold only")
    options = parser.parse_args()
    for name in options.tasks or tasks:
        bench, outcomes = Bench(options.data, options.recipe), defaultdict(list)
        for fold in tasks[name](bench):
            for figure, values in fold.items():
                outcomes[figure] += values
            if options.quick:
                break
        print("{}: {:,.0f} takes train in {:.1f} s, into {:,.0f} bytes".format(name, *np.mean(bench.costs, axis=0)))
        for figure, values in outcomes.items():
            print(f"  {figure}: {np.mean(values):{'.2f' if 'hour' in figure else '.2%'}}", flush=True)


if __name__ == "__main__":
    main(TASKS, __doc__)
