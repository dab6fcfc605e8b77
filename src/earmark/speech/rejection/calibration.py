"""When to say "not one of my words", and how sure to be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from earmark.arrays import Array, Bools, Floats
from earmark.hmm.probabilities import checked_array
from earmark.speech.rejection.evidence import Evidence
from earmark.speech.rejection.norms import Norms

USUAL_SENSITIVITY = 0.5
_LOWEST_THRESHOLD = 0.12
_MISSED = 0.035  # the share of held-out takes that the threshold may cost, beyond those that are wrong anyway
_FEW = 50  # held-out takes, with which their weakest few count half
_SHIFT = 0.12  # of the threshold, for each unit of the sensitivity's log odds
_WIDEST_LEAD = 1.0  # as a share of a usual fit
# Log odds of being right, for a constant, the root of the lead and the fit, before any take is seen.
_PRIOR, _PRIOR_PRECISION = np.array([-2.0, 7.0, 3.5]), np.array([0.7, 0.1, 0.2])


def _terms(evidence: Evidence) -> Floats:
    constant = np.ones(len(evidence.best))
    return np.column_stack([constant, np.sqrt(evidence.lead.clip(0, _WIDEST_LEAD)), evidence.fit.clip(-1, 1)])


@dataclass(frozen=True, eq=False)
class Calibration:
    """A word is accepted from a strength of `threshold`. `odds` weighs the evidence into log odds."""

    norms: Norms
    threshold: float
    odds: Floats

    @staticmethod
    def fit(
        norms: Norms, cap: float, clean: Evidence | None, tests: Sequence[tuple[Evidence, Bools, float]]
    ) -> "Calibration":
        """`clean` is of held-out takes. `tests` are held-out clips, whether each is right, and their weight.

        The threshold is the share `cap` of a held-out take's usual strength, or lower if that would miss many.
        """
        if clean is None:
            return Calibration(norms, 0.7 * cap, _PRIOR)
        count = len(clean.strength)
        usual = (count * min(float(np.median(clean.strength)), 1) + 10 * 0.9) / (count + 10)
        excess = max(
            cap * usual - float(np.quantile(clean.strength, min(_MISSED + 1.3 * (1 - tests[0][1].mean()), 0.3))), 0
        )
        threshold = max(cap * usual - excess * count / (count + _FEW), _LOWEST_THRESHOLD)
        terms, right = np.vstack([_terms(test[0]) for test in tests]), np.concatenate([test[1] for test in tests])
        weights = np.concatenate([np.full(len(test[1]), test[2]) for test in tests])
        return Calibration(norms, threshold, _logistic_regression(terms, right, weights))

    def threshold_at(self, sensitivity: float) -> float:
        """1 accepts everything but silence, and 0 nothing."""
        if not 0 < sensitivity < 1:
            return math.inf if sensitivity <= 0 else -math.inf
        return self.threshold - _SHIFT * math.log(sensitivity / (1 - sensitivity))

    def confidence(self, evidence: Evidence) -> Floats:
        return _sigmoid(_terms(evidence) @ self.odds)

    def as_json(self) -> dict[str, Any]:
        return {"threshold": self.threshold, "odds": self.odds.tolist()}

    @staticmethod
    def from_json(stored: dict[str, Any], norms: Norms) -> "Calibration":
        threshold = float(checked_array("threshold", [stored["threshold"]], (1,))[0])
        return Calibration(norms, threshold, checked_array("odds", stored["odds"], (3,)))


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
