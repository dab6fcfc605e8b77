"""How each word that a search found matches, with the sound around it."""

from collections.abc import Iterator, Sequence

import numpy as np

from earmark.arrays import Singles
from earmark.speech.acoustic.model import AcousticModel, Match
from earmark.speech.decoding.search import Found

BEFORE = 0.6  # seconds of sound before a word that are judged with it, so that part of a longer word fails
BESIDE = 0.3  # seconds between two words of one phrase, at most


def matches_of(
    model: AcousticModel, words: Sequence[Found], frames: Singles, loudness: Singles, within: range, ahead: int
) -> Iterator[Match]:
    """Frame `t` is in row `t % len` of both arrays, and only those `within` may be used.

    The `words` are not talk around each other. `loudness` may be used `ahead` frames further.
    """
    before = model.encoder.frames_in(BEFORE)
    firsts = [within.start, *(found.stop for found in words)]
    nexts = [*(found.start for found in words[1:]), within.stop + ahead]
    for found, first, following in zip(words, firsts, nexts, strict=False):
        first, following = min(first, found.start), max(following, found.stop)  # neighbours may share an edge
        start, stop = max(found.start - before, first), min(found.stop + 1, following, within.stop)
        own = frames.take(np.arange(start, stop), axis=0, mode="wrap")
        yield model.match_frames(
            own, loudness.take(np.arange(start, min(stop + ahead, following)), mode="wrap"), found.word
        )
