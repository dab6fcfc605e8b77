"""A recording as mel powers."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, cast

import numpy as np

from earmark.arrays import Singles
from earmark.audio.endpoints import spoken_part
from earmark.audio.sound import RATE, Sound
from earmark.audio.spectrum import Bank
from earmark.speech.features.cepstra import cepstral_features
from earmark.speech.features.encoder import Encoder

PADDING = 20  # frames of mel powers
_FAINTEST = 0.01  # of a word's amplitude


@dataclass(frozen=True, eq=False)
class Clip:
    """`powers` is (frames, bands), and `spoken` the frames in which the level stands out.

    `rate` is the one at which it was recorded. A word that was cut from a transcript has the sound around it too, and
    `context` counts those frames, before it and after it. `is_correction` is that of its take.
    """

    powers: Singles
    spoken: slice
    rate: float = RATE
    context: tuple[int, int] = (0, 0)
    is_correction: bool = False

    @staticmethod
    def of(sound: Sound, bank: Bank, highest_rate: float = RATE) -> Clip | None:
        """None for silence. A model that learned from telephone speech hears no more than its `highest_rate` holds."""
        if highest_rate < min(sound.rate, RATE):
            sound = Sound(sound.at_rate(highest_rate), highest_rate)
        return Clip.of_powers(bank.powers(sound.at_rate()), sound.rate)

    @staticmethod
    def of_powers(powers: Singles, rate: float = RATE) -> Clip | None:
        return Clip(powers, spoken, rate) if (spoken := spoken_part(powers)) else None

    @cached_property
    def cepstra(self) -> Singles:
        """The discrete recipe's features, for the spoken part."""
        return cepstral_features(self.powers[self.spoken])


def loudness(powers: Singles, stride: int) -> Singles:
    """For each `stride` frames, a sum of amplitudes, which rumble does not dominate as it does a sum of powers."""
    return cast(Singles, np.sqrt(powers).reshape(-1, stride * powers.shape[1]).sum(axis=1))


def relative_amplitudes(amplitudes: Singles, word: slice) -> Singles:
    """`loudness` over its root mean square in the `word`."""
    own = amplitudes[word]
    return cast(Singles, amplitudes / (np.sqrt(own @ own / own.shape[0]) + np.float32(1e-15)))


def levels_of(relative: Singles) -> Singles:
    """From `relative_amplitudes` to 0 for a frame as loud as the word, and -1 for one that is inaudible beside it."""
    return cast(Singles, np.log(relative + _FAINTEST) / -math.log(_FAINTEST))


class EncodedClip(NamedTuple):
    """The `frames` of a clip without its context. They start at frame `first` of the `powers` that were encoded."""

    frames: Singles
    powers: Singles
    first: int
    stride: int

    @staticmethod
    def of(clip: Clip, encoder: Encoder, fewest_frames: int = 0) -> EncodedClip:
        """With silence on each side, into which a word that was cut short may reach."""
        stride, (before, after) = encoder.stride, clip.context
        extra = max(-len(clip.powers) % stride, stride * fewest_frames - len(clip.powers) - PADDING + before + after)
        powers = np.pad(clip.powers, ((PADDING, PADDING + extra + -(len(clip.powers) + extra) % stride), (0, 0)))
        first = (PADDING + before) // stride if before else 0
        stop = max(-(-(PADDING + len(clip.powers) - after) // stride), first + fewest_frames) if after else None
        return EncodedClip(encoder.encode(powers)[first:stop], powers, first, stride)

    def loudness(self) -> Singles:
        return loudness(self.powers, self.stride)[self.first :][: len(self.frames)]
