"""Corpora of any size, for timing: synthetic words of buzzing and hissing through random resonances.

python benchmarks/synthetic.py FOLDER WORDS TAKES MINUTES

This also writes FOLDER.wav, MINUTES of the words in a row, and clip.wav.
"""

import sys
from pathlib import Path

import numpy as np
import scipy.signal
import soundfile

RATE = 16_000


def say(word, rng):
    """One second, with the word somewhere in it."""
    own, stretch, pitch, sounds = np.random.default_rng(word), rng.uniform(0.9, 1.1), rng.uniform(90, 220), []
    for _ in range(own.integers(4, 7)):
        length = int(RATE * own.uniform(0.06, 0.11) * rng.uniform(0.8, 1.2))
        sound = np.arange(length) * pitch / RATE % 1 - 0.5 if own.random() < 0.7 else rng.normal(0, 0.3, length)
        poles = 0.96 * np.exp(2j * np.pi * stretch * own.uniform([300, 900, 2300], [850, 2200, 3500]) / RATE)
        sound = scipy.signal.lfilter([1, -1], np.poly([*poles, *poles.conj()]).real, sound)
        sounds.append(sound / abs(sound).max() * own.uniform(0.2, 0.6))
    spoken, clip = np.concatenate(sounds), rng.normal(0, 0.002, RATE)
    clip[rng.integers(1500, RATE - 1500 - len(spoken)) :][: len(spoken)] += spoken
    return clip


def main(folder, words, takes, minutes):
    rng = np.random.default_rng(0)
    for word in range(words):
        Path(folder, f"word{word}").mkdir(parents=True, exist_ok=True)
        for take in range(takes):
            soundfile.write(f"{folder}/word{word}/voice{take // 3}_{take}.wav", say(word, rng), RATE)
    soundfile.write("clip.wav", say(0, rng), RATE)
    with soundfile.SoundFile(f"{folder}.wav", "w", RATE, 1) as stream:
        for word in rng.integers(words, size=30 * minutes):
            stream.write(np.concatenate([say(word, rng), rng.normal(0, 0.002, RATE)]))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
