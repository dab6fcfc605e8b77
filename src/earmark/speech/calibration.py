"""When to say "not one of my words", and how sure to be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from earmark.arrays import Array, Bools, Floats, Ints
from earmark.hmm.probabilities import checked_array
from earmark.speech.recipe import Clip, Lesson, Scorer

USUAL_SENSITIVITY = 0.5
_TYPICAL_TAKES = 12  # of each word
_LOWEST_THRESHOLD = 0.12
_MISSED = 0.035  # the share of held-out takes that the threshold may cost, beyond those that are wrong anyway
_FEW = 50  # held-out takes, with which their weakest few count half
_SHIFT = 0.12  # of the threshold, for each unit of the sensitivity's log odds
_EVIDENCE_IN_NOISE = (13, 29), (0.47, 1)  # decibels of contrast, and the share of the evidence that is left
_WIDEST_LEAD, _LEAST_LEAD = 1.0, 0.1  # shares of a typical fit
_LEAD_SHARE, _ENOUGH = 0.35, 1.1  # a long or loud word must not make up in fit what it lacks in lead
# Log odds of being right, for a constant, the root of the lead and the fit, before any take is seen.
_PRIOR, _PRIOR_PRECISION = np.array([-2.0, 7.0, 3.5]), np.array([0.7, 0.1, 0.2])


@dataclass(frozen=True)
class Evidence:
    """For each clip, its top word and how well that does: its `fit` against no word, and its `lead` over the next.

    Both are shares of a typical training take's fit. `strength` blends them, and is 1 for such a take.
    `typical` holds that take's fit and lead for each word, as (2, words).
    """

    scores: Floats
    best: Ints
    fit: Floats
    lead: Floats
    strength: Floats

    @staticmethod
    def of(scorer: Scorer, clips: Sequence[Clip], typical: Floats) -> "Evidence":
        scores, no_word = scorer.judge_all(clips)
        return Evidence.about(scores, no_word, typical, scores.argmax(axis=1), [clip.contrast for clip in clips])

    @staticmethod
    def about(scores: Floats, no_word: Floats, typical: Floats, best: Ints, contrasts: Sequence[float]) -> "Evidence":
        fit, lead = _gains(scores, no_word, best)
        # Noise weakens the evidence for a word that was said, so less is asked for.
        expected = typical[:, best] * np.interp(contrasts, *_EVIDENCE_IN_NOISE)
        strength = [1 - _LEAD_SHARE, _LEAD_SHARE] @ np.minimum([fit, lead] / expected, _ENOUGH)
        return Evidence(scores, best, fit / typical[0, best], lead / typical[0, best], strength)

    def terms(self) -> Floats:
        return np.column_stack(
            [np.ones(len(self.best)), np.sqrt(self.lead.clip(0, _WIDEST_LEAD)), self.fit.clip(-1, 1)]
        )


def _gains(scores: Floats, no_word: Floats, words: Ints) -> Floats:
    """(2, clips): how far each clip's word is ahead of no word, and of the best other word."""
    is_own = np.arange(scores.shape[1]) == words[:, None]
    rivals = np.where(is_own, -np.inf, scores).max(axis=1) if scores.shape[1] > 1 else no_word
    return np.array([scores[is_own] - no_word, scores[is_own] - rivals])


def typical_evidence(scorer: Scorer, lesson: Lesson) -> Floats:
    """(2, words): the median fit and lead of some of each word's takes."""
    takes = [own[:: -(-len(own) // _TYPICAL_TAKES)] for own in map(lesson.takes_of, range(lesson.word_count))]
    labels = np.repeat(np.arange(lesson.word_count), [len(own) for own in takes])
    gains = _gains(*scorer.judge_all([clip for own in takes for clip in own]), labels)
    typical = np.transpose([np.median(gains[:, labels == word], axis=1) for word in range(lesson.word_count)])
    return np.array(np.maximum(typical, np.maximum(typical[0] * _LEAST_LEAD, 1)))


@dataclass(frozen=True, eq=False)
class Calibration:
    """A word is accepted from a strength of `threshold`. `odds` weighs `Evidence.terms` into log odds."""

    typical: Floats
    threshold: float
    odds: Floats

    @staticmethod
    def fit(
        typical: Floats, cap: float, clean: Evidence | None, tests: Sequence[tuple[Evidence, Bools, float]]
    ) -> "Calibration":
        """`clean` is of held-out takes. `tests` are held-out clips, whether each is right, and their weight.

        The threshold is the share `cap` of a held-out take's usual strength, or lower if that would miss many.
        """
        if clean is None:
            return Calibration(typical, 0.7 * cap, _PRIOR)
        count = len(clean.strength)
        usual = (count * min(float(np.median(clean.strength)), 1) + 10 * 0.9) / (count + 10)
        excess = max(
            cap * usual - float(np.quantile(clean.strength, min(_MISSED + 1.3 * (1 - tests[0][1].mean()), 0.3))), 0
        )
        threshold = max(cap * usual - excess * count / (count + _FEW), _LOWEST_THRESHOLD)
        terms, right = np.vstack([test[0].terms() for test in tests]), np.concatenate([test[1] for test in tests])
        weights = np.concatenate([np.full(len(test[1]), test[2]) for test in tests])
        return Calibration(typical, threshold, _logistic_regression(terms, right, weights))

    def threshold_at(self, sensitivity: float) -> float:
        """1 accepts everything but silence, and 0 nothing."""
        if not 0 < sensitivity < 1:
            return math.inf if sensitivity <= 0 else -math.inf
        return self.threshold - _SHIFT * math.log(sensitivity / (1 - sensitivity))

    def confidence(self, evidence: Evidence) -> Floats:
        return _sigmoid(evidence.terms() @ self.odds)

    def as_json(self) -> dict[str, Any]:
        return {"typical": self.typical.tolist(), "threshold": self.threshold, "odds": self.odds.tolist()}

    @staticmethod
    def from_json(stored: dict[str, Any], word_count: int) -> "Calibration":
        typical, odds = (
            checked_array("typical", stored["typical"], (2, word_count), 1),
            checked_array("odds", stored["odds"], (3,)),
        )
        return Calibration(typical, float(checked_array("threshold", [stored["threshold"]], (1,))[0]), odds)


def _sigmoid(log_odds: Array) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def _logistic_regression(terms: Floats, right: Bools, weights: Floats) -> Floats:
    """Newton's method, damped so that it cannot overshoot."""
    odds = _PRIOR
    for _ in range(30):
        chances = _sigmoid(terms @ odds)
        slope = terms.T @ (weights * (right - chances)) - _PRIOR_PRECISION * (odds - _PRIOR)
        curvature = terms.T @ (terms * (weights * chances * (1 - chances))[:, None]) + np.diag(_PRIOR_PRECISION)
        step = np.linalg.solve(curvature, slope)
        odds = odds + step / max(1, abs(step).max())
    return odds
