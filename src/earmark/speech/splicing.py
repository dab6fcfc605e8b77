"""New utterances cut from the takes: more takes of a word, strings of words, and things that are not words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Ints, Singles, pick
from earmark.audio.distortion import Distorter
from earmark.speech.alignment import Aligned
from earmark.speech.lexicon import OTHER, PAUSE

UNLABELLED = -1  # in place of a column, where only the whole utterance's verdict is known
_RECORDED = 0.4  # the share of non-words that come from the user's other speech, if there is any
_NOISE, _BACKWARDS, _OTHER_VOWEL, _JUMBLE, _OTHER_HALF = 0.1, 0.25, 0.65, 0.75, 0.93  # running shares of the rest
_FADE = np.array([0.15, 0.5, 0.85], np.float32)[:, None]


@dataclass(frozen=True, eq=False)
class Splicer:
    """`others` is recorded speech that is not a word."""

    takes: Mapping[int, Sequence[Aligned]]
    distorter: Distorter
    others: Sequence[Singles]

    def any_take(self, rng: np.random.Generator) -> tuple[int, Aligned]:
        """A word and a take of it. Words come equally often, however many takes they have."""
        word = pick(list(self.takes), rng)
        return word, pick(self.takes[word], rng)

    def crossed(self, take: Aligned, word: int, rng: np.random.Generator) -> Aligned:
        """The start of one take and the end of another, so that a splice is no sign of a non-word."""
        other, cut = pick(self.takes[word], rng), int(rng.integers(take.start, take.stop))
        if not len(matches := np.flatnonzero(other.columns == take.columns[cut])):
            return take
        resume = int(matches[len(matches) // 2])
        powers = _spliced([self._levelled(take)[: cut + 1], self._levelled(other)[resume:]])
        columns = np.concatenate([take.columns[: cut + 1], other.columns[resume:]])
        return Aligned(powers, columns, take.start, max(cut + 1 + other.stop - resume, cut + 1))

    def string(self, first: Aligned, rng: np.random.Generator) -> Aligned:
        """Two words, with little or no pause between them."""
        takes = first, self.any_take(rng)[1]
        parts = [(take, slice(take.start, take.stop + int(rng.integers(6)))) for take in takes]
        powers = _spliced([self._levelled(take)[span] * rng.uniform(0.3, 1) for take, span in parts])
        return _whole(powers, np.concatenate([take.columns[span] for take, span in parts]))

    def non_word(self, take: Aligned, word: int, rng: np.random.Generator) -> Aligned:
        """Something that sounds like speech, and often like `word`, without being it."""
        kind, frames = rng.random(), len(take.columns)
        if self.others and rng.random() < _RECORDED:
            other = pick(self.others, rng)
            return _whole(other[rng.integers(max(len(other) - 100, 1)) :][:150], UNLABELLED)
        if kind < _NOISE:
            return Aligned(pick(self.distorter.backgrounds, rng)[:80], np.full(80, PAUSE), 20, 60)
        if kind < _BACKWARDS:
            columns = np.minimum(take.columns[::-1], OTHER)
            return Aligned(take.powers[::-1].copy(), columns, frames - take.stop, frames - take.start)
        if kind < _OTHER_VOWEL:
            return self._other_vowel(take, rng)
        if kind < _JUMBLE:
            return _whole(_spliced([self._piece(rng) for _ in range(rng.integers(2, 8))]), OTHER)
        # Half of the word, with the other half taken from elsewhere or missing.
        length, powers = take.stop - take.start, self._levelled(take)
        cut = take.start + max(int(length * rng.uniform(0.35, 0.65)), 1)
        filler = [self._piece(rng, word, length // 2)] if kind < _OTHER_HALF else []
        head, tail = powers[take.start : cut], powers[cut - 1 : take.stop]
        return _whole(_spliced([head, *filler] if rng.random() < 0.5 else [*filler, tail]), UNLABELLED)

    def _other_vowel(self, take: Aligned, rng: np.random.Generator) -> Aligned:
        """The take with its own rhythm and voice, but for a stretch the spectral shape of another word's sounds."""
        length, donor = take.stop - take.start, self.any_take(rng)[1]
        powers, times = take.powers.copy(), np.arange(length) / length
        source = donor.powers[donor.stop - 1 - (times * (donor.stop - donor.start)).astype(np.int64)]
        change = self._shapes(source) - self._shapes(powers[take.start : take.stop])
        reach = np.clip((rng.uniform(0.3, 0.7) - abs(times - rng.uniform(0.2, 0.8))) * 10, 0, 1)
        powers[take.start : take.stop] *= np.exp(reach[:, None] * change.clip(-6, 6))
        return Aligned(powers, np.where(take.columns == PAUSE, PAUSE, UNLABELLED), take.start, take.stop)

    def _shapes(self, powers: Singles) -> Singles:
        """Log spectra, without their harmonics or their level."""
        logs = np.log(powers @ self.distorter.blur + np.float32(1e-6) * powers.mean() + np.float32(1e-30))
        return np.asarray(logs - logs.mean(axis=1, keepdims=True))

    def _levelled(self, take: Aligned) -> Singles:
        peak = (take.powers[take.start : take.stop] @ self.distorter.loudness).max()
        return np.asarray(take.powers / (peak + np.float32(1e-20)))

    def _piece(self, rng: np.random.Generator, unlike: int | None = None, length: int = 0) -> Singles:
        """A syllable or so. It often runs backwards, and always if it comes from the word `unlike`."""
        word, take = self.any_take(rng)
        length = min(max(length, 4) if length else int(rng.integers(8, 26)), (take.stop - take.start) * 2 // 3 + 1)
        piece = self._levelled(take)[rng.integers(take.start, take.stop - length + 1) :][:length]
        return piece[::-1] if word == unlike or rng.random() < 0.4 else piece


def rejoined(takes: list[Aligned]) -> Aligned:
    """Words that were cut from one recording, as they were spoken."""
    powers, columns = np.concatenate([take.powers for take in takes]), np.concatenate([take.columns for take in takes])
    return Aligned(powers, columns, takes[0].start, len(columns) - len(takes[-1].columns) + takes[-1].stop)


def _whole(powers: Singles, columns: Ints | int) -> Aligned:
    return Aligned(powers, np.full(len(powers), columns), 0, len(powers))


def _spliced(pieces: list[Singles]) -> Singles:
    """End to end, with each joint smoothed over."""
    powers, joint = np.concatenate(pieces), 0
    for piece in pieces[:-1]:
        joint += len(piece)
        if 2 <= joint <= len(powers) - 3:
            powers[joint - 1 : joint + 2] = powers[joint - 2] ** (1 - _FADE) * powers[joint + 2] ** _FADE
    return powers
