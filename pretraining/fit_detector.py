"""The last stage: fit the detector to episodes of enrolment and use."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from earmark.arrays import Bools, Floats, pick
from earmark.parallel import one_blas_thread, ordered_map
from earmark.speech.acoustic.state_fits import CERTAINTY, PAUSE_SHARE
from earmark.speech.detection.detector import Detector, LogOdds, sigmoid
from earmark.speech.detection.evidence import Evidence
from earmark.speech.training.enrolment import Enrolment
from pretraining.episodes import Enrolled, Kind, Trial, episode
from pretraining.fit_verifier import fit_verifier
from pretraining.staging import Stage
from pretraining.words import Word

_IS_RIGHT = "margin", "fit", "worst"  # the features of the confidence. More of each can only speak for the word
# What a mistake of each kind costs, against a missed word. For talk, it is the cost of one false alarm a minute.
_COSTS = {Kind.RIGHT: 1.0, Kind.WRONG: 0.0, Kind.OTHER: 0.7, Kind.TWIN: 0.6, Kind.HALF: 0.4, Kind.TALK: 1.0}
_CERTAINTY_KEPT, _MOST_PAUSE = (0.6, 1.05), 0.2
# Before and after: a clip may be trimmed tight, and in a string of words the neighbours are left out.
_CUTS = *[(False, False)] * 12, (True, False), (False, True), (True, True), (True, True)
_PENALTY = 1e-4
_LEAST_GROUP = 40  # words


def run_episodes(stage: Stage, enrolment: Enrolment, words: Sequence[Word], count: int) -> list[Trial]:
    rng_of = np.random.default_rng
    with one_blas_thread:
        enrolled = list(ordered_map(lambda n: Enrolled.of(words[n], enrolment, stage, rng_of(n)), range(len(words))))
        talk = list(ordered_map(lambda n: stage.talk(rng_of(n)), range(count // 4 + 1)))
        groups = {word.group: [each for each in enrolled if each.word.group == word.group] for word in words}
        large = [word.group for word in words if len(groups[word.group]) >= min(_LEAST_GROUP, len(words) // 3)]
        trials = []
        for rng in map(rng_of, range(count)):
            trials += episode(stage, groups[pick(large, rng)], talk, rng)
    return trials


def fit_detector(trials: Sequence[Trial], steps: int) -> Detector:
    rng, is_right = np.random.default_rng(0), np.array([trial.kind == Kind.RIGHT for trial in trials])
    evidence = [trial.evidence for trial in trials]
    shares = np.array([_COSTS[trial.kind] * trial.weight for trial in trials])
    known = [number for number, trial in enumerate(trials) if trial.kind in (Kind.RIGHT, Kind.WRONG)]
    confidence = fit_confidence([evidence[number] for number in known], is_right[known])
    varied = [
        _less_sure(each if kind == Kind.TALK else each.without_context(*pick(_CUTS, rng)), rng)
        for kind, each, _ in trials
    ]
    return Detector(fit_verifier(varied, is_right, shares, steps), confidence)


def _less_sure(evidence: Evidence, rng: np.random.Generator) -> Evidence:
    """The encoder was trained on the episodes' speech, and is surer of that than of any user's."""
    kept, states = rng.uniform(*_CERTAINTY_KEPT), evidence.states.copy()
    states[:, CERTAINTY] *= kept
    states[:, PAUSE_SHARE] += (states[:, CERTAINTY] > 0) * (1 - kept) * rng.uniform(0, _MOST_PAUSE)
    gains = {"gain": evidence.gain * kept, "lead": evidence.lead * kept, "margin": evidence.margin * kept**0.5}
    return evidence._replace(states=states, **gains)


def fit_confidence(evidence: Sequence[Evidence], is_right: Bools) -> LogOdds:
    """Logistic regression."""
    table = np.array([[1, *(getattr(each, name) for name in _IS_RIGHT)] for each in evidence])

    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = table @ weights
        value = np.logaddexp(0, np.where(is_right, -odds, odds)).mean() + _PENALTY * weights @ weights / 2
        return value, table.T @ (sigmoid(odds) - is_right) / len(table) + _PENALTY * weights

    bounds = [(None, None), *[(0, None)] * len(_IS_RIGHT)]
    bias, *weights = minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x.round(3).tolist()
    return LogOdds(bias, dict(zip(_IS_RIGHT, weights, strict=True)))
