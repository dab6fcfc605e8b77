"""Does the same word give the same answer? Errors, and misses in brackets, when a test corpus is changed.

python benchmarks/conditions.py CORPUS SPEAKER

The speaker's first three takes of each word train each recipe, and the rest test it.
"""

import io
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import librosa
import numpy as np
import scipy.signal
import soundfile
import soxr
from splits import number_of
from timing import best_time

import earmark
from earmark.audio.noise import pink_noise, speech_power
from earmark.audio.sound import RATE, Sound
from earmark.parallel import ordered_map
from earmark.speech.corpus import read_corpus


def stored(samples, rate, *form):
    soundfile.write(file := io.BytesIO(), samples, rate, format=form[0], subtype=form[1])
    return soundfile.read(io.BytesIO(file.getvalue()), dtype="float32")


def in_a_room(samples):
    padded = np.pad(samples - samples.mean(), 3 * RATE)
    return (
        padded
        + pink_noise(len(padded), RATE, np.random.default_rng(0)) * (speech_power(Sound(samples, RATE)) / 1000) ** 0.5
    )


def at_pace(samples, pace, window=480, hop=240, reach=120):
    """Overlap-add, with each piece shifted to line up with the one before, so that the pitch is kept."""
    padded, taper = np.pad(samples, (reach, 3 * window + reach)), np.hanning(window)
    out, start = np.zeros(int(len(samples) / pace) + window), reach - hop
    for place in range(0, len(out) - window, hop):
        near, natural = int(place * pace), padded[max(start + hop, 0) :][:window]
        start = near + np.correlate(padded[near : near + window + 2 * reach], natural).argmax()
        out[place : place + window] += padded[start : start + window] * taper
    return out


RECIPES = "standard", "pretrained", "discrete"
TELEPHONE = scipy.signal.butter(4, [300, 3400], "bandpass", fs=8000, output="sos")
CONDITIONS = {
    "As recorded": lambda x: (x, RATE),
    "30 dB quieter": lambda x: stored(x / 31.6, RATE, "WAV", "PCM_16"),
    "DC offset": lambda x: (x / 2 + 0.3, RATE),
    "Digital silence around": lambda x: (np.pad(x, 3 * RATE), RATE),
    "3 s of noise around, 30 dB down": lambda x: (in_a_room(x), RATE),
    "Trimmed tight": lambda x: (
        librosa.effects.trim(x - x.mean(), top_db=30, frame_length=400, hop_length=160)[0],
        RATE,
    ),
    "Half as fast": lambda x: (at_pace(x, 0.5), RATE),
    "Twice as fast": lambda x: (at_pace(x, 2), RATE),
    "MP3": lambda x: stored(x, RATE, "MP3", "MPEG_LAYER_III"),
    "Stereo, one channel dead": lambda x: (np.outer(x, [0, 1]), RATE),
    "Stereo, one channel inverted": lambda x: (np.outer(x, [1, -1]), RATE),
    "44.1 kHz": lambda x: (soxr.resample(x, RATE, 44_100), 44_100),
    "48 kHz": lambda x: (soxr.resample(x, RATE, 48_000), 48_000),
    "Telephone": lambda x: stored(
        scipy.signal.sosfilt(TELEPHONE, soxr.resample(x, RATE, 8000)).clip(-1, 1), 8000, "WAV", "ULAW"
    ),
}


def print_row(name, models, sounds, takes):
    cells = []
    for model in models:
        answers = list(ordered_map(lambda sound, model=model: model.recognize(*sound), sounds))
        shares = np.mean([(a.best != t.word, a.word != t.word) for a, t in zip(answers, takes, strict=True)], axis=0)
        cells.append("{:.0f} ({:.0f})".format(*100 * shares))
    print(f"| {name} |", " | ".join(cells), "|", flush=True)


def telephoned(takes, folder):
    for number, take in enumerate(takes):
        soundfile.write(path := Path(folder, f"{number}.wav"), *CONDITIONS["Telephone"](take.read().at_rate()))
        yield replace(take, path=path)


def main(corpus, speaker):
    own = [take for take in read_corpus(corpus) if take.speaker == speaker]
    train, test = [t for t in own if number_of(t) < 3], [t for t in own if number_of(t) >= 3]
    models, costs, sounds = [], [], [take.read().at_rate() for take in test]
    for recipe in RECIPES:
        began = time.perf_counter()
        models.append(earmark.train(train, recipe))
        costs.append(time.perf_counter() - began)
    print("| Condition |", " | ".join(RECIPES), "|\n" + "|---" * (1 + len(RECIPES)) + "|")
    for name, change in CONDITIONS.items():
        print_row(name, models, list(map(change, sounds)), test)
    with tempfile.TemporaryDirectory() as folder:
        narrow = [earmark.train(list(telephoned(train, folder)), recipe) for recipe in RECIPES]
    print_row("As recorded, to a model of telephone speech", narrow, [(sound, RATE) for sound in sounds], test)
    for model, cost in zip(models, costs, strict=True):
        seconds = best_time(lambda model=model: [model.recognize(take.path) for take in test])[0] / len(test)
        print(f"{model.recipe.name}: {cost:.1f} s to train, {1e3 * seconds:.1f} ms a clip")


if __name__ == "__main__":
    main(*sys.argv[1:])
