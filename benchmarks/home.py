"""Error rates of listening in a home: other people, a room, talk, halves of words, and a wake word.

python benchmarks/home.py DATA [TASK...] [--recipe NAME] [--quick]

DATA is as for live.py, with wake-words/, a corpus of a few words that many people say.
"""

import numpy as np
from accuracy import main
from live import false_alarms
from scipy.signal import fftconvolve
from splits import number_of, speakers_of

from earmark.audio import files
from earmark.audio.noise import speech_power
from earmark.audio.sound import RATE, Sound, powers_over


def levelled(take):
    samples = take.read().at_rate()
    return (samples - samples.mean()) / np.sqrt(speech_power(Sound(samples, RATE)))


def tight(samples):
    """From 20 ms before the word to 20 ms after it. A click that stands apart is not part of it."""
    powers = powers_over(samples, size := RATE // 100)
    loud = np.flatnonzero(powers > np.clip(6 * np.quantile(powers, 0.1), powers.max() / 1000, powers.max() / 10))
    word = max(np.split(loud, np.flatnonzero(np.diff(loud) > 25) + 1), key=lambda run: powers[run].sum())
    return samples[max(word[0] - 2, 0) * size : (word[-1] + 3) * size]


def across_a_room(samples, rng):
    """The echo has twice the power of the direct sound, and falls by 60 dB in half a second."""
    echo = rng.normal(size=RATE // 2) * np.logspace(0, -3, RATE // 2)
    return fftconvolve(samples, np.r_[1, np.zeros(80), echo * np.sqrt(2 / (echo @ echo))] / np.sqrt(3))


def heard(bench, sounds, pause, snr_db, backgrounds=None):
    """For each sound of one stream, the words that were reported in its time."""
    parts, rng = [np.pad(sound, (0, round(pause * RATE))) for sound in sounds], np.random.default_rng(0)
    stream = np.pad(np.concatenate(parts), RATE)
    for stretch in np.array_split(stream, len(stream) // (20 * RATE) + 1):
        stretch += bench.noise(len(stretch), RATE, 10 ** (-snr_db / 10), rng, backgrounds)
    ends, words = 1 + np.cumsum([len(part) for part in parts[:-1]]) / RATE, [[] for _ in sounds]
    for event in bench.model.listener(RATE).events([stream / 20]):
        words[ends.searchsorted((event.start + event.end) / 2)].append(event.word)
    return words


def missed(bench, takes, *setting, change=lambda samples: samples):
    found = heard(bench, [change(levelled(take)) for take in takes], *setting)
    return [take.word not in words for take, words in zip(takes, found, strict=True)]


def home(bench):
    takes, talk = bench.takes("mandarin"), list(map(files.read, sorted(bench.data.glob("talk/*"))))
    words, rng = sorted({take.word for take in takes})[2:14], np.random.default_rng(0)
    for speaker in speakers_of(takes)[:4]:
        bench.train([t for t in takes if t.speaker == speaker and t.word in words and number_of(t) < 3])
        test = rng.permutation([take for take in takes if number_of(take) >= 3])
        own, others = (
            [t for t in test if (t.speaker == speaker) == side and t.word in words] for side in (True, False)
        )
        halves = [word[: len(word) * 11 // 20] for word in map(tight, map(levelled, own))]
        untaught = [levelled(take) for take in test if take.speaker == speaker and take.word not in words]
        yield {
            "other people missed": missed(bench, others[:120], 0.5, 25),
            "across the room missed": missed(bench, own, 0.5, 15, change=lambda word: across_a_room(word, rng)),
            "over talk missed": missed(bench, own, 0.5, 10, talk),
            "0.1 s apart missed": missed(bench, own, 0.1, 25, change=tight),
            "half words accepted": list(map(len, heard(bench, halves, 1.5, 25))),
            "other words accepted": list(map(len, heard(bench, untaught, 0.5, 15))),
        }


def lone_word(bench):
    takes = bench.takes("mandarin")
    for speaker, word in zip(speakers_of(takes)[:6], sorted({take.word for take in takes})[::-3], strict=False):
        own = sorted((take for take in takes if (take.speaker, take.word) == (speaker, word)), key=number_of)
        bench.train(own[:3])
        yield {"missed": missed(bench, own[3:] * 4, 2, 15), "false alarms an hour": false_alarms(bench)}


def wake_word(bench):
    takes = bench.takes("wake-words")
    for word in sorted({take.word for take in takes}):
        own = sorted((take for take in takes if take.word == word), key=number_of)
        for taught in own[:3], own[3:6]:
            bench.train(taught)
            yield {"missed": missed(bench, own[6:], 0.5, 10), "false alarms an hour": false_alarms(bench)}


if __name__ == "__main__":
    main({task.__name__.replace("_", "-"): task for task in (home, lone_word, wake_word)}, __doc__)
