"""Does the same word give the same answer? Errors, and misses in brackets, when a test corpus is changed.

python benchmarks/conditions.py TEST_CORPUS MODEL...
"""

import io
import sys
import time

import librosa
import numpy as np
import scipy.signal
import soundfile
import soxr

import earmark
from earmark.audio import files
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


def main(corpus, *paths):
    takes, models = read_corpus(corpus), [earmark.load(path) for path in paths]
    sounds = [files.read(take.path).at_rate() for take in takes]
    print("| Condition |", " | ".join(model.recipe.name for model in models), "|\n" + "|---" * (1 + len(models)) + "|")
    for name, change in CONDITIONS.items():
        changed, cells = list(map(change, sounds)), []
        for model in models:
            answers = list(ordered_map(lambda sound, model=model: model.recognize(*sound), changed))
            shares = np.mean(
                [(a.best != t.word, a.word != t.word) for a, t in zip(answers, takes, strict=True)], axis=0
            )
            cells.append("{:.1f} ({:.1f})".format(*100 * shares))
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
    for model in models:
        began = time.perf_counter()
        for take in takes[:100]:
            model.recognize(take.path)
        print(f"{model.recipe.name}: {1e3 * (time.perf_counter() - began) / len(takes[:100]):.1f} ms a clip")


if __name__ == "__main__":
    main(*sys.argv[1:])
