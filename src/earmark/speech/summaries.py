"""What a model says about its own training."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from earmark.audio.sound import LOWEST_RATE, RATE
from earmark.speech.corpus import Take
from earmark.speech.intervals import wilson_interval


@dataclass(frozen=True)
class TrainedOn:
    """`takes` has a count of recordings for each word, and `typed` says whether it has synthetic takes too.

    `speakers` is 0 if they were not known. `rate` is at most `RATE`.
    """

    takes: list[int]
    speakers: int
    seconds: float
    rate: float
    typed: list[bool]

    @staticmethod
    def from_json(given: dict[str, Any], word_count: int) -> TrainedOn:
        takes, speakers = [int(count) for count in given["takes"]], int(given["speakers"])
        seconds, rate = float(given["seconds"]), float(given["rate"])
        typed = list(map(bool, given.get("typed", [False] * word_count)))
        if not (len(takes) == len(typed) == word_count and 0 <= seconds < math.inf and LOWEST_RATE <= rate <= RATE):
            raise ValueError("what it was trained on makes no sense")
        return TrainedOn(takes, speakers, seconds, rate, typed)


@dataclass(frozen=True)
class HeldOut:
    """Of `takes` that training set aside, how many a model that had not heard them got right, and also accepted."""

    unit: str
    takes: int
    right: int
    accepted: int

    @staticmethod
    def from_json(given: dict[str, Any]) -> HeldOut:
        takes, right, accepted = (int(given[name]) for name in ("takes", "right", "accepted"))
        if given["unit"] not in ("speakers", "takes") or not (0 <= accepted <= right <= takes and 0 < takes < 1e9):
            raise ValueError("its held-out counts make no sense")
        return HeldOut(given["unit"], takes, right, accepted)

    @property
    def interval(self) -> tuple[float, float]:
        return wilson_interval(self.right / self.takes, self.takes)


@dataclass(frozen=True)
class Review:
    """Pairs of words that are easily confused, and takes to listen to again. It names files, so it is not saved."""

    confusable: Sequence[tuple[str, str]] = ()
    suspects: Sequence[tuple[Take, str]] = ()
