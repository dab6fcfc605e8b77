"""Detectors for the acoustic models that are trained on the user's takes alone, and so have no fitted one."""

from collections.abc import Sequence

from earmark.speech.detection.detector import Detector, LogOdds

# Two scores that are 1 for a typical take. A hurried word gathers less gain, and so does one in noise.
_BY_GAINS = LogOdds(0, {"gain": 0.65, "lead": 0.35, "duration": -0.3, "noise": 0.2, "earlier": -0.8})
_BY_FIT = LogOdds(-0.84, {"gain": 0.195, "lead": 0.105, "relative_fit": 1.54, "noise": 0.45, "earlier": -0.8})
_SPREAD = 0.12  # of such a score, for each unit of log odds


def linear_detector(threshold: float, confidence: Sequence[float], has_similarities: bool = False) -> Detector:
    """Accepts from a `threshold` on the score.

    `confidence` has the log odds of being right for a constant, the margin and the gain.
    """
    score = _BY_FIT if has_similarities else _BY_GAINS
    weights = {name: weight / _SPREAD for name, weight in score.weights.items()}
    is_right = LogOdds(confidence[0], {"margin": confidence[1], "gain": confidence[2]})
    return Detector(LogOdds((score.bias - threshold) / _SPREAD, weights), is_right)
