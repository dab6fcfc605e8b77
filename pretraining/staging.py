"""What the detector's episodes hear: takes for enrolment, commands in a home, and talk."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earmark.arrays import Singles, pick
from earmark.speech.augment.backgrounds import wander
from earmark.speech.augment.distortion import Distorter
from earmark.speech.features.clip import PADDING, Clip, EncodedClip, loudness
from earmark.speech.features.encoder import Encoder
from pretraining.store import Utterance

_CLIPS, _TALKED_OVER, _FOLLOWED = 0.3, 0.2, 0.12  # shares of the commands
_TALK_DB, _TAKE_DB = (6, 20), (20, 50)  # speech over a second talker, and over the noise of a take
_CLIP_PAUSES, _STREAM_PAUSES, _GAPS = (50, 25), (120, 48), (8, 30)  # frames of mel powers
_SENTENCES, _CLOSE = 15, 0.5  # in about a minute of talk, and the share that is heard as it was recorded


class Heard(NamedTuple):
    """A clip, or a part of a stream. `word` has the frames in which the command is said."""

    frames: Singles
    loudness: Singles
    word: range
    is_clip: bool


class Talk(NamedTuple):
    """A stream in which no command is given."""

    frames: Singles
    loudness: Singles
    text: str


class Stage:
    """Words are mel powers. One that `is_cut` from a sentence is slowed, and its edges are faded."""

    def __init__(self, encoder: Encoder, distorter: Distorter, utterances: Sequence[Utterance]) -> None:
        # Talk without a transcript might hold the very word that is listened for.
        self.encoder, self._distorter = encoder, distorter
        self._utterances = [each for each in utterances if each.label.text]

    def take(self, word: Singles, is_cut: bool, rng: np.random.Generator) -> Clip:
        alone = self._voiced(np.pad(_paced(word, is_cut, 0.1, rng), (rng.integers(_CLIP_PAUSES).tolist(), (0, 0))), rng)
        return Clip(self._distorter.noisy(alone, rng.uniform(*_TAKE_DB), rng), slice(None))

    def command(self, word: Singles, is_cut: bool, rng: np.random.Generator) -> Heard:
        is_clip, paced, stride = rng.random() < _CLIPS, _paced(word, is_cut, 0.3, rng), self.encoder.stride
        before, after = rng.integers(_CLIP_PAUSES) if is_clip else _STREAM_PAUSES
        powers = self._voiced(np.pad(paced, ((before, after + -len(paced) % stride), (0, 0))), rng)
        if not is_clip and rng.random() < _FOLLOWED:
            rest = powers[before + len(paced) + rng.integers(*_GAPS) :]
            rest += powers[before:][: len(rest)]
        if rng.random() < _TALKED_OVER:
            talk = np.concatenate([pick(self._utterances, rng).powers() for _ in range(2)])
            powers = self._distorter.talked_over(powers, talk, rng.uniform(*_TALK_DB), rng)
        powers = self._distorter.room(powers, rng)
        if is_clip:
            clip = EncodedClip.of(Clip(powers, slice(None)), self.encoder, 60)
            return Heard(clip.frames, clip.loudness(), _frames(PADDING + before, len(paced), stride), is_clip)
        return Heard(self.encoder.encode(powers), loudness(powers, stride), _frames(before, len(paced), stride), False)

    def talk(self, rng: np.random.Generator) -> Talk:
        """Sentences in one room, or noise alone."""
        said, stride = [pick(self._utterances, rng) for _ in range(_SENTENCES)], self.encoder.stride
        parts = [self._distorter.levelled(each.powers()) for each in said]
        parts = [np.pad(part, ((0, stride * int(rng.integers(8))), (0, 0))) for part in parts]
        if rng.random() >= _CLOSE:
            parts = [self._distorter.room(part * (rng.random() > 0.15), rng) for part in parts]
        powers = np.concatenate(parts)
        return Talk(
            self.encoder.encode(powers), loudness(powers, stride), " ".join(each.label.text for each in said).lower()
        )

    def _voiced(self, powers: Singles, rng: np.random.Generator) -> Singles:
        return self._distorter.levelled(self._distorter.voice(powers, np.arange(float(len(powers))), rng))


def _paced(word: Singles, is_cut: bool, spread: float, rng: np.random.Generator) -> Singles:
    steps = max(round(len(word) * np.exp(rng.normal(0.2 * is_cut, spread))), 4)
    pace = np.exp(0.2 * wander(steps, 4, rng)).cumsum()
    fades = np.minimum(np.minimum(np.arange(1, steps + 1) / 3, np.arange(steps, 0, -1) / 6), 1) ** (2 * is_cut)
    return np.asarray(word[np.rint(pace * ((len(word) - 1) / pace[-1])).astype(np.int64)] * fades[:, None], np.float32)


def _frames(first: int, length: int, stride: int) -> range:
    return range(first // stride, (first + length) // stride + 1)
