"""What every encoder provides: a frame of features for every few frames of mel powers, for a clip or a stream."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np

from earmark.arrays import Singles, spans
from earmark.audio.spectrum import FRAME_SECONDS, Bank
from earmark.parallel import ordered_map

type EncoderState = tuple[Singles, ...]


class Encoder(ABC):
    """A frame stands for `stride` frames of the powers of `bank`, and holds `width` numbers.

    A stream is encoded `block` frames at a time, and its frames come `delay` frames late. Unless a subclass knows
    better, each block is encoded as a clip, with `behind` frames before it and `delay` frames after it.
    """

    bank: Bank
    stride: int
    width: int
    block: int
    behind: int
    delay: int

    @property
    def frame_seconds(self) -> float:
        return self.stride * FRAME_SECONDS

    def frames_in(self, seconds: float) -> int:
        return round(seconds / self.frame_seconds)

    def prepare(self) -> None:  # noqa: B027 (most encoders need nothing)
        """Fetch whatever encoding needs beyond the model file."""

    @abstractmethod
    def encode(self, powers: Singles) -> Singles:
        """A whole clip, of a whole number of strides."""

    def corrected(self, directions: Singles) -> Singles:
        """Rows from synthetic speech, moved towards those that people give, if the encoder knows how."""
        return directions

    def start(self) -> EncoderState:
        """The state of a stream before any sound. Its size never changes."""
        return (np.zeros(((self.behind + self.delay) * self.stride, len(self.bank.centres_hz)), np.float32),)

    def step(self, state: EncoderState, powers: Singles) -> tuple[EncoderState, Singles]:
        """Take any whole number of blocks."""
        joined, size = np.concatenate([state[0], powers]), self.block * self.stride

        def encode(first: int) -> Singles:
            return self.encode(joined[first : first + size + len(state[0])])[self.behind :][: self.block]

        return (joined[len(powers) :],), np.concatenate(list(ordered_map(encode, range(0, len(powers), size))))

    @abstractmethod
    def stored(self) -> dict[str, Any]:
        """What a model file keeps of it."""


def in_windows(encode: Callable[[Singles], Singles], powers: Singles, stride: int, size: int, context: int) -> Singles:
    """Encode a long clip `size` frames at a time, with `context` frames on each side of those."""
    frames, parts = len(powers) // stride, []
    for span in spans(frames, size if frames > size + 2 * context else frames):
        first = max(span.start - context, 0)
        window = encode(powers[stride * first : stride * (span.stop + context)])
        parts.append(window[span.start - first : span.stop - first])
    return np.concatenate(parts)
