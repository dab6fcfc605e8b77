"""Error rates on streams and strings of words.

python benchmarks/live.py DATA [TASK...] [--recipe NAME] [--quick]

DATA is as for accuracy.py, with talk/, a folder of unrelated speech, and digit-strings.csv, of transcripts.
"""

import numpy as np
import soundfile
from accuracy import main
from splits import number_of, speakers_of

from earmark.audio import decoder
from earmark.audio.noise import speech_power


def joined(bench, takes, longest_pause, snr_db, rng):
    """The takes one after another over noise, their rate, and when each starts."""
    sounds = [take.read() for take in takes]
    rate, power = sounds[0].rate, np.median(list(map(speech_power, sounds))) / 10 ** (snr_db / 10)
    parts = [np.pad(s.samples - s.samples.mean(), (0, rng.integers(int(longest_pause * rate)))) for s in sounds]
    whole = np.concatenate(parts)
    return whole + bench.noise(len(whole), rate, power, rng), rate, np.cumsum([0, *map(len, parts)]) / rate


def errors_by_word(said, heard):
    """The edit distance, spread over the words that were said."""
    row = list(range(len(heard) + 1))
    for i, word in enumerate(said, 1):
        previous, row = row, [i]
        for j, other in enumerate(heard):
            row.append(min(previous[j] + (word != other), previous[j + 1] + 1, row[j] + 1))
    return [row[-1] / len(said)] * len(said)


def false_alarms(bench):
    """For each second of the talk and the noises, its recording's rate an hour."""
    alarms = []
    for path in [*bench.data.glob("talk/*"), *bench.data.glob("noise/*")]:
        with decoder.blocks(path) as (rate, blocks):
            count = len(list(bench.model.listener(rate).events(blocks)))
        seconds = round(soundfile.info(path).duration)
        alarms += [count / seconds * 3600] * seconds
    return alarms


def listening(bench):
    takes = bench.takes("mandarin")
    words = sorted({take.word for take in takes})[2:14]
    for fold, speaker in enumerate(speakers_of(takes)[:4]):
        own, rng = (
            [take for take in takes if take.speaker == speaker and take.word in words],
            np.random.default_rng(fold),
        )
        bench.train([take for take in own if number_of(take) < 3])
        test = rng.permutation([take for take in own if number_of(take) >= 3])
        samples, rate, starts = joined(bench, test, 1.5, 15, rng)
        events = list(bench.model.listener(rate).events([samples]))
        heard = {(np.searchsorted(starts, (event.start + event.end) / 2) - 1, event.word) for event in events}
        missed = [(number, take.word) not in heard for number, take in enumerate(test)]
        extra = (len(events) - missed.count(False)) / len(test)
        yield {"missed": missed, "wrong or extra": [extra] * len(test), "false alarms an hour": false_alarms(bench)}


def joined_digits(bench):
    takes, rng, errors = bench.takes("digits"), np.random.default_rng(0), []
    bench.train([take for take in takes if number_of(take) >= 5])
    for speaker in speakers_of(takes) * 25:
        said = rng.choice(
            [take for take in takes if take.speaker == speaker and number_of(take) < 5], rng.integers(2, 8)
        )
        errors += errors_by_word(
            [t.word for t in said], bench.model.transcribe(*joined(bench, said, 0.1, 30, rng)[:2]).words
        )
    yield {"word errors": errors}


def spoken_digits(bench):
    takes = bench.takes("digit-strings.csv")
    for fold in range(3):
        new = speakers_of(takes)[fold::3]
        bench.train([take for take in takes if take.speaker not in new])
        pairs = [(take.word.split(), bench.model.transcribe(take.path).words) for take in takes if take.speaker in new]
        yield {"word errors": [error for pair in pairs for error in errors_by_word(*pair)]}


if __name__ == "__main__":
    main({task.__name__.replace("_", "-"): task for task in (listening, joined_digits, spoken_digits)}, __doc__)
