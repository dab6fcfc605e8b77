"""What each word's training takes are like, as a yardstick for new clips."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from earmark.arrays import Array, Floats, Singles
from earmark.hmm.probabilities import checked_array
from earmark.speech import stored
from earmark.speech.lexicon import Lexicon
from earmark.speech.recipe import Judgement, Lesson, Scorer

_TAKES = 12  # of each word
_LEAST_LEAD, _LEAST_MATCH = 0.1, 0.3  # the lead as a share of the fit


def _directions(rows: Array) -> Singles:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9), np.float32)


@dataclass(frozen=True, eq=False)
class Profiles:
    """How the whole vocabulary responds to each state of each word.

    A near twin of a word can win by as much as the word does, but it stirs different rivals on the way.
    `means` has a row for each state, and `usual` the match of each word's own takes.
    """

    lexicon: Lexicon
    means: Singles
    usual: Floats

    @staticmethod
    def of(lexicon: Lexicon, takes: Judgement) -> "Profiles":
        by_word = [np.flatnonzero(takes.words == word).tolist() for word in range(len(lexicon.states))]
        means = np.concatenate([np.mean([takes.profiles[take] for take in own], axis=0) for own in by_word])
        rough = Profiles(lexicon, means.astype(np.float16).astype(np.float32), np.ones(len(by_word)))  # as stored
        matches = rough.matches(takes)
        return replace(rough, usual=np.maximum([np.median(matches[own]) for own in by_word], _LEAST_MATCH))

    @cached_property
    def _centre(self) -> Singles:
        return np.asarray(self.means.mean(axis=0))

    @cached_property
    def _by_word(self) -> list[Singles]:
        return np.split(_directions(self.means - self._centre), self.lexicon.states.cumsum()[:-1])

    def matches(self, judged: Judgement) -> Floats:
        """Cosines with each clip's word, half over all of it and half over its worst third. A usual take gets 1."""
        found = np.empty(len(judged.words))
        for clip, (word, profile) in enumerate(zip(judged.words, judged.profiles, strict=True)):
            cosines = (_directions(profile - self._centre) * self._by_word[word]).sum(axis=1)
            third = max(round(len(cosines) / 3), 2)
            found[clip] = (cosines.mean() + np.convolve(cosines, np.ones(third), "valid").min() / third) / 2
        return np.asarray(found / self.usual[judged.words])


@dataclass(frozen=True, eq=False)
class Norms:
    """Medians for each word: `gains` is (2, words), as in `Judgement`, and `frames` is how long it lasts."""

    gains: Floats
    frames: Floats | None
    profiles: Profiles | None

    @staticmethod
    def of(scorer: Scorer, lesson: Lesson) -> "Norms":
        takes = [own[:: -(-len(own) // _TAKES)] for own in map(lesson.takes_of, range(lesson.word_count))]
        labels = np.repeat(np.arange(lesson.word_count), [len(own) for own in takes])
        judged = scorer.judge_all([clip for own in takes for clip in own], labels)
        measures = np.vstack([judged.gains(), judged.frames])
        medians = np.transpose([np.median(measures[:, labels == word], axis=1) for word in range(lesson.word_count)])
        gains = np.maximum(medians[:2], np.maximum(medians[0] * _LEAST_LEAD, 1))
        return Norms(gains, np.maximum(medians[2], 1), Profiles.of(scorer.lexicon, judged) if judged.profiles else None)

    def arrays(self) -> dict[str, Array]:
        arrays: dict[str, Array] = {"norms/gains": self.gains}
        if self.frames is not None:
            arrays["norms/frames"] = self.frames
        if self.profiles:
            arrays |= {"norms/profiles": self.profiles.means.astype(np.float16), "norms/matches": self.profiles.usual}
        return arrays

    @staticmethod
    def restore(arrays: Mapping[str, Array], scorer: Scorer) -> "Norms":
        lexicon, frames, profiles = scorer.lexicon, None, None
        words = len(lexicon.states)
        if "norms/frames" in arrays:
            frames = checked_array("frames", arrays["norms/frames"], (words,), 1)
        if "norms/profiles" in arrays:
            means = stored.numbers(arrays, "norms/profiles", (int(lexicon.states.sum()), scorer.profile_width))
            profiles = Profiles(
                lexicon, means, checked_array("matches", arrays["norms/matches"], (words,), _LEAST_MATCH)
            )
        return Norms(checked_array("gains", arrays["norms/gains"], (2, words), 1), frames, profiles)
