"""A closer look at an evaluation: how it fares in noise, and what its worst takes are like."""

from dataclasses import dataclass

import numpy as np

from earmark.arrays import Ints
from earmark.audio import files
from earmark.audio.sound import Sound
from earmark.progress import Progress, quietly
from earmark.speech.evaluation import Evaluation, Trial
from earmark.speech.interference import noisy_clips
from earmark.speech.recipe import Clip

RATIOS_DB = [30.0, 20.0, 10.0, 5.0, 0.0]
_MOST_NOISY_TAKES, _WORST_TAKES = 600, 8


@dataclass(frozen=True)
class Case:
    """`alignments` has the path through the word that was said and, if that differs, the word that was heard."""

    trial: Trial
    sound: Sound
    clip: Clip | None
    alignments: dict[str, Ints]


@dataclass(frozen=True)
class Diagnosis:
    """`in_noise` maps a signal-to-noise ratio in dB (infinite for clean) to the accuracy on `noisy_takes` takes."""

    evaluation: Evaluation
    in_noise: dict[float, float]
    noisy_takes: int
    worst: list[Case]
    seed: int


def diagnose(evaluation: Evaluation, seed: int = 0, progress: Progress = quietly) -> Diagnosis:
    order = np.random.default_rng(seed).permutation(len(evaluation.trials))
    trials = [evaluation.trials[number] for number in order[:_MOST_NOISY_TAKES]]
    in_noise = {np.inf: float(np.mean([trial.is_right for trial in trials]))}
    noisy = noisy_clips([trial.take for trial in trials], trials[0].model.recipe, RATIOS_DB, seed, progress)
    for ratio, clips in zip(RATIOS_DB, noisy, strict=True):
        pairs = zip(trials, clips, strict=True)
        in_noise[ratio] = float(np.mean([t.model.answers([clip])[0].best == t.take.word for t, clip in pairs]))
    ranked = sorted(evaluation.trials, key=lambda trial: (trial.is_right, np.nan_to_num(trial.signed_margin)))
    return Diagnosis(evaluation, in_noise, len(trials), [_case(trial) for trial in ranked[:_WORST_TAKES]], seed)


def _case(trial: Trial) -> Case:
    sound, model = files.read(trial.take.path), trial.model
    if (clip := model.recipe.analyse(sound)) is None:
        return Case(trial, sound, None, {})
    words = [word for word in (trial.take.word, trial.answer.best) if word]
    return Case(trial, sound, clip, {word: model.scorer.align(clip, model.words.index(word)) for word in words})
