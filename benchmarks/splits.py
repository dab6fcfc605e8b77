"""Training and test sets from a corpus whose files are named SPEAKER_TAKE.wav."""

import csv

from earmark.speech.corpus import read_corpus


def number_of(take):
    return int(take.path.stem.rpartition("_")[2])


def speakers_of(takes):
    return sorted({take.speaker for take in takes})


def new_voices(corpus, fold=0):
    """Two thirds of the speakers train with their first four takes; the others test with their later ones."""
    takes = read_corpus(corpus)
    new = speakers_of(takes)[fold::3]
    train = [take for take in takes if take.speaker not in new and number_of(take) < 4]
    return train, [take for take in takes if take.speaker in new and number_of(take) >= 4]


def write_manifest(path, takes):
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [(take.path.absolute(), take.word, take.speaker) for take in takes]
        csv.writer(file).writerows([("path", "word", "speaker"), *rows])
    return path
