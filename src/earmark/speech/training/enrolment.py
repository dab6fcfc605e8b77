"""Enrolment: from a word's takes to its statistics, by forced alignment and sums alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from earmark.arrays import Ints, Singles
from earmark.audio.endpoints import best_stretch
from earmark.audio.sound import Sound
from earmark.parallel import ordered_map
from earmark.speech.acoustic.frame_model import cosines, state_sums, word_span
from earmark.speech.acoustic.vectors import MOVES, prototypes_of, speech_probability, vector_scores, vectors_of
from earmark.speech.acoustic.word_statistics import FEWEST_TAKES, MOST_STATES, WordStatistics
from earmark.speech.alignment.lexicon import Lexicon, with_filler
from earmark.speech.augment.distortion import Distorter
from earmark.speech.features.clip import Clip, EncodedClip
from earmark.speech.features.encoder import Encoder

COPIES = 18  # distorted copies of a word's takes, or one of each if that is more
_FRAMES_PER_STATE, _FEWEST_STATES = 1.5, 4
_ROUNDS = 3
_STOCK = 48
_MARGINS = 8, 4  # frames before and after the word, in a copy
_LOG_PACES = -0.3, 0.7  # of copies. People hurry more in use than when they record takes


class Contribution(NamedTuple):
    """What one take adds. `residuals` has its frames' distances from their states, scaled to count as one take.

    The statistics count `weight` times. A correction has enough to be a variant of its own, where another odd take
    would be outvoted as a likely mistake.
    """

    statistics: WordStatistics
    residuals: Singles
    weight: int = 1


@dataclass(frozen=True, eq=False)
class Enrolment:
    encoder: Encoder
    distorter: Distorter
    copies: int
    seed: int

    @staticmethod
    def of(encoder: Encoder, clips: Sequence[Clip], noise: Sequence[Sound], copies: int, seed: int) -> Enrolment:
        """`clips` give the babble that is added to copies, and `noise` is of the user's room."""
        room = list(filter(len, (encoder.bank.powers(sound.at_rate()) for sound in noise)))
        speech = [clip.powers[clip.spoken] for clip in clips[:: 1 + len(clips) // _STOCK]]
        stock = min(_STOCK, copies * len(clips) // 4 + 1)
        return Enrolment(
            encoder, Distorter.make(encoder.bank, speech, room, stock, np.random.default_rng(seed)), copies, seed
        )

    def word(self, clips: Sequence[Clip], known: WordStatistics | None = None) -> list[Contribution]:
        """For takes of a new word, or more takes of a `known` one."""
        encoded = list(ordered_map(lambda clip: EncodedClip.of(clip, self.encoder), clips))
        vectors, spoken = [vectors_of(each.frames) for each in encoded], list(map(_spoken, encoded))
        if known is None:
            states = round(float(np.median([span.stop - span.start for span in spoken])) / _FRAMES_PER_STATE)
            earlier = np.zeros((min(max(states, _FEWEST_STATES), MOST_STATES), vectors[0].shape[1]), np.float32)
        else:
            earlier = known.sums.sum(axis=0)
        paths, others = _align(vectors, spoken, earlier)

        def contribution(take: int) -> Contribution:
            rng = np.random.default_rng([self.seed, take, len(clips[take].powers)])
            copies = [
                self._copy(encoded[take], word_span(paths[take]), rng) for _ in range(-(-self.copies // len(clips)))
            ]
            own = _contribution(vectors[take], paths[take], copies, others[take])
            return own._replace(weight=FEWEST_TAKES) if clips[take].is_correction else own

        return list(ordered_map(contribution, range(len(clips))))

    def _copy(self, clip: EncodedClip, span: slice, rng: np.random.Generator) -> Singles:
        """The word's vectors in another voice, pace and room: one for each of its own, so the alignment still holds."""
        start, stop = clip.first + span.start, clip.first + span.stop
        first = max(start - _MARGINS[0], 0)
        powers = clip.powers[first * clip.stride : (stop + _MARGINS[1]) * clip.stride]
        frames = round(len(powers) / clip.stride / np.exp(rng.uniform(*_LOG_PACES)))
        pace = len(powers) / clip.stride / frames
        voiced = self.distorter.voice(powers, np.floor(np.arange(frames * clip.stride) * pace), rng)
        vectors = vectors_of(self.encoder.encode(self.distorter.room(self.distorter.levelled(voiced), rng)))
        same_moments: Ints = ((np.arange(start, stop) - first + 0.5) / pace).astype(np.int64)
        return vectors[same_moments]


def _spoken(clip: EncodedClip) -> slice:
    """The stretch with the most speech. Talk in the background is quieter than the word, and counts for less."""
    loudness = clip.loudness()
    speech = speech_probability(clip.frames)[:, 0] * np.minimum(30 * loudness / (loudness.max() + 1e-20), 1)
    start, stop = best_stretch(speech, 0.3)
    return slice(start, stop) if stop else slice(int(loudness.argmax()), int(loudness.argmax()) + 1)


def _align(vectors: Sequence[Singles], spoken: Sequence[slice], known: Singles) -> tuple[list[Ints], Singles]:
    """Each take's states, from equal segments refined by Viterbi, and the sums of all the other takes.

    A take is aligned with the others alone, or it would only find its own segments again.
    """
    count, paths = len(known), [np.full(len(each), -1) for each in vectors]
    lexicon = Lexicon(np.array([count]), MOVES)
    for path, span in zip(paths, spoken, strict=True):
        path[span] = np.arange(span.stop - span.start) * count // (span.stop - span.start)
    sums = np.array([state_sums(each, path, count) for each, path in zip(vectors, paths, strict=True)])
    total = known + sums.sum(axis=0)
    for take in list(range(len(paths))) * _ROUNDS * bool(known.any() or len(paths) > 1):
        if len(vectors[take]) >= lexicon.shortest[0]:
            total -= sums[take]
            scores = vector_scores(vectors[take], vectors[take] @ prototypes_of(total).T)
            paths[take] = lexicon.states_of(with_filler(scores), 0)
            sums[take] = state_sums(vectors[take], paths[take], count)
            total += sums[take]
    return paths, known + (sums.sum(axis=0) - sums)


def _contribution(vectors: Singles, path: Ints, copies: Sequence[Singles], others: Singles) -> Contribution:
    states, prototypes = path[span := word_span(path)], prototypes_of(others)
    versions = np.array([vectors[span], *copies])
    sums = state_sums((versions[0] + versions[1:].mean(axis=0)) / 2, states, len(others))
    is_compared, similarity = bool(others.any()), float(cosines(versions[0], states, prototypes).mean())
    totals = float(np.log(len(states))), similarity, is_compared
    statistics = WordStatistics(sums[None], np.ones(1, np.float32), np.zeros_like(sums), *totals)
    along = (prototypes if is_compared else prototypes_of(sums))[states]
    residuals = (versions - along * (versions * along).sum(axis=2, keepdims=True)).reshape(-1, vectors.shape[1])[:, :-1]
    return Contribution(statistics, residuals / np.float32(len(residuals) ** 0.5))


def total(contributions: Sequence[Contribution], *known: WordStatistics) -> tuple[WordStatistics, Singles]:
    """The statistics of some takes of a word, merged with any that are `known`, and the scatter of those takes."""
    residuals = np.concatenate([each.residuals for each in contributions])
    parts = (each.statistics for each in contributions for _ in range(each.weight))
    return WordStatistics.merged([*known, *parts]), residuals.T @ residuals
