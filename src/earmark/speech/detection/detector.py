"""The one detector: a small fitted model from a candidate's evidence to a decision, for a clip and a stream alike."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from earmark.archive import Format
from earmark.arrays import Array, Bools, Floats
from earmark.speech.detection.evidence import NAMED, Evidence
from earmark.speech.detection.verifier import Verifier
from earmark.speech.features.tdnn import WEIGHTS
from earmark.speech.stored import Stored, with_arrays
from earmark.traceable import vector

DETECTOR_FORMAT = Format("earmark detector", 1)
USUAL_SENSITIVITY = 0.5
_LARGEST = 1e6


def sigmoid(log_odds: Array | np.float64) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def threshold_at(sensitivity: float) -> float:
    """The log odds from which a candidate is accepted: 1 accepts everything, and 0 nothing."""
    if not 0 < sensitivity < 1:
        return math.inf if sensitivity <= 0 else -math.inf
    return math.log(1 / sensitivity - 1)


@dataclass(frozen=True)
class LogOdds:
    """A logistic regression, with a weight for each feature of the `Evidence` that it uses."""

    bias: float
    weights: Mapping[str, float]

    def __call__(self, evidence: Sequence[Evidence]) -> Floats:
        terms = self.weights.items()
        return vector(*(self.bias + sum(weight * getattr(each, name) for name, weight in terms) for each in evidence))

    def stored(self) -> dict[str, Any]:
        return asdict(self)

    @staticmethod
    def restore(stored: Stored) -> LogOdds:
        if not stored["weights"].keys() <= set(NAMED):
            raise ValueError("its detector asks for unknown evidence")
        weights = {name: stored.part("weights").number(name, -_LARGEST, _LARGEST) for name in stored["weights"]}
        return LogOdds(stored.number("bias", -_LARGEST, _LARGEST), weights)


class Verdicts(NamedTuple):
    """For each candidate: the log odds that it is its word, and the chance that no other of the words is likelier."""

    odds: Floats
    confidence: Floats


@dataclass(frozen=True, eq=False)
class Detector:
    """`is_word` gives the log odds against all other sound, and `is_right` against the model's other words."""

    is_word: Verifier | LogOdds
    is_right: LogOdds

    def __call__(self, evidence: Sequence[Evidence]) -> Verdicts:
        return Verdicts(self.is_word(evidence), sigmoid(self.is_right(evidence)))

    def calibrated(self, evidence: Sequence[Evidence], is_right: Bools) -> Detector:
        """With the confidence shifted to fit held-out takes, under a standard normal prior on the shift."""
        odds, shift = self.is_right(evidence), 0.0
        for _ in range(20):
            chances = sigmoid(odds + shift)
            shift += np.clip(((is_right - chances).sum() - shift) / ((chances * (1 - chances)).sum() + 1), -1, 1)
        return replace(self, is_right=replace(self.is_right, bias=self.is_right.bias + float(shift)))

    def stored(self) -> dict[str, Any]:
        return {"is_word": self.is_word.stored(), "is_right": self.is_right.stored()}

    @staticmethod
    def restore(stored: Stored) -> Detector:
        kind = Verifier if "head" in stored["is_word"] else LogOdds
        return Detector(kind.restore(stored.part("is_word")), LogOdds.restore(stored.part("is_right")))


@cache
def shipped_detector() -> Detector:
    """The one that was fitted for the shipped encoder."""
    with DETECTOR_FORMAT.open(WEIGHTS / "detector.zip") as (header, arrays):
        return Detector.restore(Stored(with_arrays(header, arrays)))
