"""New utterances cut from the takes: more takes of a word, strings of words, and things that are not words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from earmark.arrays import Ints, Singles, pick
from earmark.audio.distortion import Distorter
from earmark.speech.lexicon import OTHER, PAUSE
from earmark.speech.network.alignment import Aligned

UNLABELLED = -1  # in place of a column, where only the whole utterance's verdict is known
_RECORDED = 0.4  # the share of non-words that come from the user's other speech, if there is any
# Running shares of the rest:
_NOISE, _BACKWARDS, _OTHER_VOWEL, _MOVED_FORMANTS, _JUMBLE, _OTHER_END, _OTHER_HALF = (
    0.08,
    0.2,
    0.42,
    0.52,
    0.6,
    0.8,
    0.95,
)
_REVOICED = 0.4  # the share of crossed takes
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
        """Two takes of a word made into one, as non-words are, so that the seams are no sign of a non-word."""
        other, cut = pick(self.takes[word], rng), int(rng.integers(take.start, take.stop))
        if rng.random() < _REVOICED:
            return self._revoiced(take, other, rng)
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
        if kind < _MOVED_FORMANTS:
            return self._moved_formants(take, rng)
        if kind < _JUMBLE:
            return _whole(_spliced([self._piece(rng) for _ in range(rng.integers(2, 8))]), OTHER)
        if kind < _OTHER_END:
            return self._other_end(take, word, rng)
        # Half of the word, with the other half taken from elsewhere or missing.
        length, powers = take.stop - take.start, self._levelled(take)
        cut = take.start + max(int(length * rng.uniform(0.35, 0.65)), 1)
        filler = [self._piece(rng, word, length // 2)] if kind < _OTHER_HALF else []
        head, tail = powers[take.start : cut], powers[cut - 1 : take.stop]
        return _whole(_spliced([head, *filler] if rng.random() < 0.5 else [*filler, tail]), UNLABELLED)

    def _other_end(self, take: Aligned, word: int, rng: np.random.Generator) -> Aligned:
        """Most of the word, with the start or the end of another in place of its own."""
        other_word, donor = self.any_take(rng)
        own, other = self._levelled(take)[take.start : take.stop], self._levelled(donor)[donor.start : donor.stop]
        other = other[::-1] if other_word == word or rng.random() < 0.3 else other
        kept, added = 1 + int(len(own) * rng.uniform(0.6, 0.8)), 1 + int(len(other) * rng.uniform(0.35, 0.6))
        pieces = [own[:kept], other[-added:]] if rng.random() < 0.5 else [other[:added], own[-kept:]]
        return _whole(_spliced(pieces), UNLABELLED)

    def _other_vowel(self, take: Aligned, rng: np.random.Generator) -> Aligned:
        length, donor = take.stop - take.start, self.any_take(rng)[1]
        backwards = donor.powers[donor.stop - 1 - np.arange(length) * (donor.stop - donor.start) // length]
        return _unlabelled(self._reshaped(take, backwards, rng))

    def _moved_formants(self, take: Aligned, rng: np.random.Generator) -> Aligned:
        """Some go up and some down, which no other voice would do: a vowel that the vocabulary may lack."""
        bands = take.powers.shape[1]
        shifts = (
            rng.choice([-1, 1]) * rng.uniform(0.07, 0.16) * np.sin(np.linspace(0, rng.uniform(2, 4) * np.pi, bands))
        )
        sources = np.rint(np.arange(bands) + bands * shifts).astype(np.int64).clip(0, bands - 1)
        return _unlabelled(
            self._reshaped(take, (take.powers[take.start : take.stop] @ self.distorter.blur)[:, sources], rng)
        )

    def _revoiced(self, take: Aligned, other: Aligned, rng: np.random.Generator) -> Aligned:
        """With the sounds of another take, state by state."""
        own, theirs = take.columns[take.start : take.stop], other.columns[other.start : other.stop]
        (start, stop), (first, last) = (
            (np.searchsorted(c, own), np.searchsorted(c, own, "right")) for c in (own, theirs)
        )
        frames = first + (np.arange(len(own)) - start) * (last - first) // np.maximum(stop - start, 1)
        return self._reshaped(take, other.powers[other.start + frames.clip(0, len(theirs) - 1)], rng)

    def _reshaped(self, take: Aligned, source: Singles, rng: np.random.Generator) -> Aligned:
        """The take with its own rhythm and voice, but for a stretch the spectral shape of `source`."""
        powers, times = take.powers.copy(), np.arange(len(source)) / len(source)
        change = self._shapes(source) - self._shapes(powers[take.start : take.stop])
        reach = np.clip((rng.uniform(0.3, 0.7) - abs(times - rng.uniform(0.2, 0.8))) * 10, 0, 1)
        powers[take.start : take.stop] *= np.exp(reach[:, None] * change.clip(-6, 6))
        return replace(take, powers=powers)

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


def _unlabelled(take: Aligned) -> Aligned:
    return replace(take, columns=np.where(take.columns == PAUSE, PAUSE, UNLABELLED))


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
