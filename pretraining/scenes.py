"""Training examples for the student: pieces of speech between pauses, in a random room."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import Array, Floats, Singles, pick
from earmark.speech.augment.backgrounds import wander
from earmark.speech.augment.distortion import Distorter
from earmark.speech.features.clip import PADDING
from earmark.speech.features.mel import WHISPER_BANK
from pretraining.store import Utterance

FRAMES = 256  # of mel powers
_STOCK = 2000
_BALANCE = 0.25  # a language's utterances are drawn by this power of its rarity
_WORDS, _TWO_TURNS, _TALKED_OVER, _CUT_OFF = 0.65, 0.25, 0.25, 0.15  # shares of the pieces, and of the scenes
_WAITING, _PADDED, _GATED = 0.3, 0.4, 0.15  # shares of the scenes
_AS_SPOKEN = 0.4  # interpolation smooths the frames, and the student must not come to rely on that
_COMPANDED = 0.4  # the share of turns whose dynamics change, as under gain control or noise suppression
_LEVEL_SPREAD = 1.4  # nats, between pieces
_TALK_DB = 5, 20  # the speech over a second talker
_REMEMBERED, _FORESEEN = 70, 12  # frames after and before speech in which a second talker is plainly the quieter one


@dataclass(frozen=True)
class Scene:
    """For each frame: its mel powers, its row of targets, and whether those can be known from the sound."""

    powers: Singles
    targets: Array
    is_known: Array


class Scenes:
    def __init__(
        self,
        utterances: Sequence[Utterance],
        targets: Sequence[Array],
        rooms: Sequence[Singles],
        rng: np.random.Generator,
    ) -> None:
        self._utterances, self._targets = utterances, targets
        counts = Counter(each.label.language for each in utterances)
        self._odds = np.cumsum([counts[each.label.language] ** -_BALANCE for each in utterances])
        talkers = [pick(utterances, rng).powers() for _ in range(min(_STOCK, len(utterances)))]
        self.distorter = Distorter.make(WHISPER_BANK, talkers, rooms, min(_STOCK, len(utterances)), rng)

    def draw(self, rng: np.random.Generator) -> Scene:
        first = int(rng.integers(60, FRAMES - 60)) if rng.random() < _TWO_TURNS else FRAMES
        lead_in = int(rng.integers(130 if first == FRAMES and rng.random() < _WAITING else 40))
        turns = [
            self._turn(first, lead_in, rng),
            *([self._turn(FRAMES - first, lead_in, rng)] if first < FRAMES else []),
        ]
        powers, targets = map(np.concatenate, zip(*turns, strict=True))
        is_known = np.ones(FRAMES, bool)
        if rng.random() < _TALKED_OVER:
            powers = self.distorter.talked_over(
                powers, pick(self._utterances, rng).powers(), rng.uniform(*_TALK_DB), rng
            )
            speech = np.pad(targets[:, -1] > 0, (_REMEMBERED, _FORESEEN))
            is_known &= sliding_window_view(speech, _REMEMBERED + _FORESEEN + 1).any(axis=1)
        powers = self.distorter.room(powers, rng)
        if rng.random() < _GATED:  # as by a noise gate, or by trimming each word tight
            powers[targets[:, -1] == 0] = 0
        if rng.random() < _PADDED:  # zeros come before a clip
            powers[: min(PADDING, int(targets[:, -1].argmax()) + 1)] = 0
        if rng.random() < _CUT_OFF:  # and after it
            stop = (
                rng.choice(np.append(np.flatnonzero(np.diff(targets[:, -1]) < 0), FRAMES))
                + int(rng.exponential(12))
                - 2
            )
            powers[max(stop, 0) :] = targets[max(stop, 0) :] = 0
        return Scene(powers, targets, is_known)

    def _turn(self, frames: int, place: int, rng: np.random.Generator) -> tuple[Singles, Array]:
        """One voice says pieces of one utterance, from the frame `place` on."""
        number = int(self._odds.searchsorted(rng.random() * self._odds[-1]))
        powers, targets = self.distorter.levelled(self._utterances[number].powers()), self._targets[number]
        levels, times = powers @ self.distorter.loudness, np.full(frames, -1.0)
        gains = np.zeros((frames, powers.shape[1]), np.float32)
        while place < frames:
            piece = _piece(levels, rng)
            fades = np.minimum(np.arange(1, len(piece) + 1) / rng.uniform(0.1, 3), 1)
            fades *= np.minimum(np.arange(len(piece), 0, -1) / rng.uniform(0.1, 6), 1)
            times[place:][: len(piece)] = piece[: frames - place]
            # A word that is quieter or duller than the one before it must not pass for a second talker.
            colour = rng.choice(self.distorter.channels) ** rng.uniform(0, 0.6) * np.exp(rng.normal(0, _LEVEL_SPREAD))
            gains[place:][: len(piece)] = np.outer(fades**3, colour)[: frames - place]
            place += len(piece) + int(rng.exponential(16))
        rows = targets.take(np.rint(times / 2).astype(np.int64), axis=0, mode="clip")
        rows[times < 0] = 0
        if rng.random() < _COMPANDED:
            powers **= np.float32(np.exp(rng.uniform(-0.2, 0.3)))
        # Levelled again, as the microphone has changed the loudness. A turn of pause alone stays a pause.
        return self.distorter.levelled(self.distorter.voice(powers, times, rng) * gains), rows


def _piece(levels: Singles, rng: np.random.Generator) -> Floats:
    """The times of a stretch of an utterance, cut where it is quiet. A word on its own is said more slowly."""
    is_word = rng.random() < _WORDS
    length = min(int(rng.integers(22, 85) if is_word else rng.integers(90, 300)), len(levels) - 1)
    start = int(np.clip(rng.integers(-40, len(levels) - length + 40), 0, len(levels) - 1 - length))
    start += int(levels[start:][:10].argmin())
    stop = min(start + length, len(levels))
    stop -= int(levels[:stop][::-1][:10].argmin())
    if rng.random() < _AS_SPOKEN:
        return np.arange(float(start), stop)
    steps = max(round((stop - start) * np.exp(rng.normal(0.2 if is_word else 0.05, 0.33))), 2)
    pace = np.exp(0.25 * wander(steps, 2 + steps // 12, rng)).cumsum()
    times: Floats = start + (pace - pace[0]) * ((stop - 1 - start) / (pace[-1] - pace[0]))
    return times.round() if rng.random() < _AS_SPOKEN else times
