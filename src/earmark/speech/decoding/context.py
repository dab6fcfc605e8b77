"""How each word that a search found matches, with the sound around it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from earmark.arrays import Singles
from earmark.speech.acoustic.model import AcousticModel, Match
from earmark.speech.decoding.search import Found
from earmark.traceable import arange

BEFORE = 0.6  # seconds of sound before a word that are judged with it, so that part of a longer word fails
BESIDE = 0.3  # seconds between two words of one phrase, at most


class Usable(NamedTuple):
    """The frames from `start` to `stop`, and the loudness of `ahead` more."""

    start: int
    stop: int
    ahead: int


def matches_of(
    model: AcousticModel, words: Sequence[Found], frames: Singles, loudness: Singles, usable: Usable
) -> Iterator[Match]:
    """Frame `t` is in row `t % len` of both arrays. The `words` are not talk around each other."""
    before = model.encoder.frames_in(BEFORE)
    firsts = [usable.start, *(found.stop for found in words)]
    nexts = [*(found.start for found in words[1:]), usable.stop + usable.ahead]
    for found, first, following in zip(words, firsts, nexts, strict=False):
        first, following = np.minimum(first, found.start), np.maximum(following, found.stop)  # they may share an edge
        start = np.maximum(found.start - before, first)
        stop = np.minimum(np.minimum(found.stop + 1, following), usable.stop)
        heard = arange(start, np.minimum(stop + usable.ahead, following))
        yield model.match_frames(frames[arange(start, stop) % len(frames)], loudness[heard % len(loudness)], found.word)
