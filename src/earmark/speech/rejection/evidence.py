"""How strongly a clip speaks for a word."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.speech.recipe import Clip, Judgement, Scorer
from earmark.speech.rejection.norms import Norms

_IN_NOISE = (13, 29), (0.47, 1)  # decibels of contrast, and the share of the evidence that is left
_MATCH_IN_NOISE = (13, 29), (0.8, 1)
_LEAD_SHARE, _ENOUGH = 0.35, 1.1  # a long or loud word must not make up in fit what it lacks in lead
_MATCH_SHARE, _MATCH_SLOPE = 0.7, 2.2  # the slope brings a match to the scale of the others
_HURRY, _SHORTEST = 0.5, 0.6  # a hurried word gathers less evidence: the power of its length that is asked for
_USUAL_LENGTHS, _POSSIBLE_LENGTHS = (0.7, 1.5), (0.35, 3.0)  # as shares of the word's own
_BEYOND_DOUBT, _SECOND_CHANCE = 0.8, 0.08  # a second hearing gives non-words a second chance too, so it pays this


@dataclass(frozen=True)
class Evidence:
    """For each clip, a word and how well that does: its `fit` against no word, and its `lead` over the next.

    Both are shares of a usual take's fit. `strength` blends them with the profiles' match, and is 1 for such a take,
    as `length` is.
    """

    scores: Floats
    best: Ints
    fit: Floats
    lead: Floats
    length: Floats
    strength: Floats

    @staticmethod
    def about(judged: Judgement, norms: Norms, contrasts: Sequence[float]) -> "Evidence":
        gains, usual = judged.gains(), norms.gains[:, judged.words]
        length = np.ones(len(contrasts)) if norms.frames is None else judged.frames / norms.frames[judged.words]
        expected = usual * np.interp(contrasts, *_IN_NOISE) * length.clip(_SHORTEST, 1) ** _HURRY
        strength = [1 - _LEAD_SHARE, _LEAD_SHARE] @ np.minimum(gains / expected, _ENOUGH)
        if norms.profiles:
            match = norms.profiles.matches(judged) / np.interp(contrasts, *_MATCH_IN_NOISE)
            strength += _MATCH_SHARE * (np.minimum(1 + _MATCH_SLOPE * (match - 1), _ENOUGH) - strength)
        return Evidence(judged.scores, judged.words, gains[0] / usual[0], gains[1] / usual[0], length, strength)

    @staticmethod
    def of(scorer: Scorer, clips: Sequence[Clip], norms: Norms) -> "Evidence":
        """For each clip's top word. A doubtful one that is far too fast or slow is heard again at its usual pace."""
        first = Evidence.about(scorer.judge_all(clips), norms, [clip.contrast for clip in clips])
        is_usual, is_possible = (
            (low <= first.length) & (first.length <= high) for low, high in (_USUAL_LENGTHS, _POSSIBLE_LENGTHS)
        )
        if not len(again := np.flatnonzero(is_possible & ~is_usual & (first.strength < _BEYOND_DOUBT))):
            return first
        paced = [_slowed(clips[number], 1 / first.length[number]) for number in again.tolist()]
        second = Evidence.about(scorer.judge_all(paced), norms, [clip.contrast for clip in paced])
        second.strength[:] -= _SECOND_CHANCE
        is_better = (second.best == first.best[again]) & (second.strength > first.strength[again])
        for field in fields(Evidence):
            getattr(first, field.name)[again[is_better]] = getattr(second, field.name)[is_better]
        return first


def _slowed(clip: Clip, factor: float) -> Clip:
    times = np.linspace(0, len(clip.frames) - 1, max(round(len(clip.frames) * factor), 1))
    early, late = clip.frames[np.floor(times).astype(np.int64)], clip.frames[np.ceil(times).astype(np.int64)]
    return replace(clip, frames=early + (times % 1).astype(np.float32)[:, None] * (late - early))
