"""The last stage: fit the detector to episodes of enrolment and use."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.optimize import minimize

from earmark.arrays import Bools, Floats, pick
from earmark.parallel import one_blas_thread, ordered_map
from earmark.speech.detection.detector import Detector, LogOdds, sigmoid
from earmark.speech.detection.evidence import Evidence
from pretraining.episodes import Episodes, Kind, Trial
from pretraining.words import Word

# Each feature, and whether more of it speaks for the word (1), against it (-1), or either way (0).
_IS_WORD = {"fit": 1, "worst": 1, "weakest": 1, "lead": 1, "typical_fit": -1, "duration": 0, "length": 1}
_IS_WORD |= {"deficit": -1, "before": -1, "earlier": -1, "lead_in": -1, "after": -1, "noise": 1, "gain": 0, "hurry": 0}
_IS_RIGHT = {"margin": 1, "fit": 1, "worst": 1}
# How often each kind of sound comes, or how much its mistake costs, against the words themselves.
_PRIORS = {Kind.RIGHT: 1.0, Kind.OTHER: 1.5, Kind.TWIN: 1.0, Kind.HALF: 0.5, Kind.TALK: 12.0}
_PENALTY = 1e-4
_LEAST_GROUP = 40  # words


def run_episodes(episodes: Episodes, words: Sequence[Word], count: int) -> list[Trial]:
    with one_blas_thread:
        enrolled = list(ordered_map(lambda n: episodes.enrol(words[n], np.random.default_rng(n)), range(len(words))))
        talk = list(ordered_map(lambda n: episodes.talk(np.random.default_rng(n)), range(count // 8 + 1)))
        groups = {word.group: [each for each in enrolled if each.word.group == word.group] for word in words}
        large = [word.group for word in words if len(groups[word.group]) >= min(_LEAST_GROUP, len(words) // 3)]
        rngs = map(np.random.default_rng, range(count))
        return list(
            chain.from_iterable(episodes.trials(groups[pick(large, rng)], pick(talk, rng), rng) for rng in rngs)
        )


def fit_detector(trials: Sequence[Trial]) -> Detector:
    kinds, evidence = np.array([trial.kind for trial in trials]), [trial.evidence for trial in trials]
    shares = np.array([_PRIORS.get(kind, 0) for kind in kinds]) / np.bincount(kinds)[kinds]
    is_known = np.isin(kinds, [Kind.RIGHT, Kind.WRONG])
    return Detector(
        fit_log_odds(_IS_WORD, evidence, kinds == Kind.RIGHT, shares),
        fit_log_odds(_IS_RIGHT, evidence, kinds == Kind.RIGHT, is_known / is_known.sum()),
    )


def fit_log_odds(signs: dict[str, int], evidence: Sequence[Evidence], is_true: Bools, shares: Floats) -> LogOdds:
    """Weighted logistic regression, in which no feature may count against its sign."""
    table = np.array([[1, *(getattr(each, name) for name in signs)] for each in evidence])

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = table @ weights
        value = shares @ np.logaddexp(0, np.where(is_true, -odds, odds)) + _PENALTY * weights @ weights / 2
        return value, table.T @ (shares * (sigmoid(odds) - is_true)) + _PENALTY * weights

    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in (0, *signs.values())]
    bias, *weights = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x.round(3).tolist()
    return LogOdds(bias, {name: weight for name, weight in zip(signs, weights, strict=True) if weight})
