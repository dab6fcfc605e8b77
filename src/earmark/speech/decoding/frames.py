"""An encoder's frames from samples that arrive in blocks."""

from typing import NamedTuple

import numpy as np

from earmark.arrays import Singles
from earmark.audio.sound import RATE
from earmark.audio.spectrum import FRAME, HOP
from earmark.speech.features.clip import PADDING, loudness
from earmark.speech.features.encoder import Encoder, EncoderState

_OVERLAP = FRAME - HOP  # samples that are kept for the next frames
_LAG = _OVERLAP / 2 / RATE  # seconds by which that overlap moves a frame's middle back


class FrameState(NamedTuple):
    """`samples` is the latest few, as (samples, channels)."""

    samples: Singles
    encoder: EncoderState

    @staticmethod
    def start(encoder: Encoder) -> FrameState:
        """After a little silence, as a clip is."""
        size = encoder.block * encoder.stride
        silence = np.zeros((-(-PADDING // size) * size, len(encoder.bank.centres_hz)), np.float32)
        return FrameState(np.zeros((_OVERLAP, 1), np.float32), encoder.step(encoder.start(), silence)[0])


def block_samples(encoder: Encoder) -> int:
    return encoder.block * encoder.stride * HOP


def trailing_samples(encoder: Encoder) -> int:
    """The silence that brings a stream's last frames out of the encoder."""
    return (encoder.delay * encoder.stride + PADDING) * HOP


def encode_blocks(encoder: Encoder, state: FrameState, samples: Singles) -> tuple[FrameState, Singles, Singles]:
    """From whole blocks to the next state, the frames, which lag by `encoder.delay`, and the loudness, with no lag."""
    joined = np.concatenate([state.samples.repeat(samples.shape[1] // state.samples.shape[1], axis=1), samples])
    powers = encoder.bank.powers(joined)
    later, frames = encoder.step(state.encoder, powers)
    return FrameState(joined[-_OVERLAP:], later), frames, loudness(powers, encoder.stride)


def start_of(encoder: Encoder, frame: int) -> float:
    """When the stream's `frame`, as the encoder counts what it has given, starts."""
    return (frame - encoder.delay) * encoder.frame_seconds - _LAG


def seconds_at(encoder: Encoder, frame: int, latest: float) -> float:
    """`start_of`, rounded and kept within the stream."""
    return round(min(max(start_of(encoder, frame), 0), latest), 3)
