"""A closer look at an evaluation: how it fares in noise, and what its worst takes are like."""

from dataclasses import dataclass, replace

import numpy as np

from earmark.arrays import Ints
from earmark.audio.sound import Sound
from earmark.parallel import ordered_map
from earmark.progress import Progress, quietly
from earmark.speech.corpus.sounds import map_takes
from earmark.speech.evaluation import Evaluation, Trial
from earmark.speech.features.clip import Clip
from earmark.studies.noise import noisy_clips

RATIOS_DB = [30.0, 20.0, 10.0, 5.0, 0.0]
SENSITIVITIES = [0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98]
_CONFIDENCE_EDGES = 0.3, 0.5, 0.7, 0.85, 0.95, 0.99
_MOST_NOISY_TAKES, _WORST_TAKES = 600, 8


@dataclass(frozen=True)
class Case:
    """`alignments` has the path through the word that was said and, if that differs, the word that was heard."""

    trial: Trial
    sound: Sound
    clip: Clip | None
    alignments: dict[str, Ints]


@dataclass(frozen=True)
class Band:
    """Takes of similar confidence."""

    takes: int
    confidence: float
    accuracy: float


@dataclass(frozen=True)
class TradeOff:
    """Shares of words missed and of non-words accepted, at each sensitivity.

    Where the corpus has no other words, its own takes played backwards are the non-words.
    """

    sensitivities: list[float]
    missed: list[float]
    accepted: list[float]
    non_words: int
    backwards: bool


@dataclass(frozen=True)
class Diagnosis:
    """`in_noise` maps a signal-to-noise ratio in dB (infinite for clean) to the accuracy on `noisy_takes` takes."""

    evaluation: Evaluation
    in_noise: dict[float, float]
    noisy_takes: int
    worst: list[Case]
    reliability: list[Band]
    trade_off: TradeOff
    seed: int


def diagnose(evaluation: Evaluation, seed: int = 0, progress: Progress = quietly) -> Diagnosis:
    order = np.random.default_rng(seed).permutation(len(evaluation.trials))
    trials = [evaluation.trials[number] for number in order[:_MOST_NOISY_TAKES]]
    in_noise = {np.inf: float(np.mean([trial.is_right for trial in trials]))}
    bank, rate = trials[0].model.acoustic.encoder.bank, trials[0].model.trained_on.rate
    noisy = noisy_clips([trial.take for trial in trials], bank, rate, RATIOS_DB, seed, progress)
    for ratio, clips in zip(RATIOS_DB, noisy, strict=True):
        answers = ordered_map(lambda pair: pair[0].model.answers([pair[1]])[0], list(zip(trials, clips, strict=True)))
        in_noise[ratio] = float(np.mean([a.best == t.take.word for a, t in zip(answers, trials, strict=True)]))
    ranked = sorted(
        evaluation.trials, key=lambda t: (t.is_right, np.nan_to_num(t.signed_margin), t.answer.strength or 0)
    )
    takes = [trial.take for trial in ranked[:_WORST_TAKES]]
    worst = map_takes(lambda number, sound: _case(ranked[number], sound), takes, "Aligning", progress)
    return Diagnosis(
        evaluation, in_noise, len(trials), worst, reliability(evaluation), _trade_off(evaluation, trials), seed
    )


def reliability(evaluation: Evaluation) -> list[Band]:
    pairs = np.array([(t.answer.confidence, t.is_right) for t in evaluation.trials if t.answer.best]).reshape(-1, 2)
    bands = np.digitize(pairs[:, 0], _CONFIDENCE_EDGES)
    return [Band(int((bands == band).sum()), *pairs[bands == band].mean(axis=0).tolist()) for band in np.unique(bands)]


def _trade_off(evaluation: Evaluation, some: list[Trial]) -> TradeOff:
    def backwards(number: int, sound: Sound) -> Trial:
        return replace(some[number], answer=some[number].model.recognize(sound.samples[::-1], sound.rate))

    def accepted(trials: list[Trial], sensitivity: float) -> int:
        return sum((trial.answer.strength or 0) >= 1 - sensitivity for trial in trials)

    others = evaluation.others or map_takes(backwards, [trial.take for trial in some], "Reversing", quietly)
    right = [trial for trial in evaluation.trials if trial.is_right]
    missed = [1 - accepted(right, level) / len(evaluation.trials) for level in SENSITIVITIES]
    false = [accepted(others, level) / len(others) for level in SENSITIVITIES]
    return TradeOff(SENSITIVITIES, missed, false, len(others), not evaluation.others)


def _case(trial: Trial, sound: Sound) -> Case:
    model = trial.model
    if (clip := model.analyse(sound)) is None:
        return Case(trial, sound, None, {})
    words = [word for word in (trial.take.word, trial.answer.best) if word]
    return Case(trial, sound, clip, {word: model.acoustic.align(clip, model.words.index(word)) for word in words})
