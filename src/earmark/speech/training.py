"""From a corpus to a recogniser."""

from dataclasses import replace
from typing import Any

import numpy as np

from earmark.parallel import one_blas_thread
from earmark.progress import Progress, quietly
from earmark.speech.calibration import Calibration, Evidence, typical_evidence
from earmark.speech.corpus import Corpus
from earmark.speech.folds import hold_out
from earmark.speech.hearing import Heard, hear
from earmark.speech.interference import noisy_clips
from earmark.speech.recipe import Recipe
from earmark.speech.recipes import make_recipe
from earmark.speech.recognizer import HeldOut, Recognizer, Review, TrainedOn
from earmark.speech.review import confusable_words, suspect_takes

_NOISE_DB = [12.0, 3.0]  # errors are rare on clean takes, and confidence has to be learned from some
_NOISY_TAKES, _NOISY_WEIGHT = 40, 0.3


def train(corpus: Corpus, recipe: str | None = None, *, progress: Progress = quietly, **options: Any) -> Recognizer:
    """Learn the words of a corpus: a folder, a CSV file or a list of `Take`.

    `options` are the recipe's own, such as `seed`. Silent takes are logged and left out. Every unreadable file is
    named in one `EarmarkError`, before training starts.
    """
    chosen = make_recipe(recipe, options).for_training()
    with one_blas_thread:
        heard = hear(corpus, chosen, progress).audible()
        model = learn(heard, chosen, progress)
        return replace(model, review=replace(model.review, suspects=suspect_takes(heard, model.scorer)))


def learn(heard: Heard, recipe: Recipe, progress: Progress = quietly) -> Recognizer:
    """From takes that are all audible."""
    lesson = heard.lesson()
    held_out = hold_out(lesson, heard.take_numbers, recipe.seed)
    scorer, trial = recipe.fit(lesson, held_out.mask, progress)
    progress("Calibrating", 0, 1)
    typical = typical_evidence(scorer, lesson)
    if not held_out.mask.any():
        calibration = Calibration.fit(typical, recipe.strictness, None, [])
        return Recognizer(heard.words, recipe, scorer, calibration, trained_on(heard))

    tested, trial_typical = lesson.select(held_out.mask), typical_evidence(trial, lesson.select(~held_out.mask))
    clean = Evidence.of(trial, tested.clips, trial_typical)
    right = clean.best == tested.labels
    tests = [(clean, right, 1.0)]
    some = np.random.default_rng(recipe.seed).permutation(np.flatnonzero(held_out.mask))[:_NOISY_TAKES]
    for clips in noisy_clips([heard.takes[take] for take in some.tolist()], recipe, _NOISE_DB, recipe.seed, quietly):
        if audible := [clip for clip in clips if clip is not None]:
            noisy = Evidence.of(trial, audible, trial_typical)
            tests.append(
                (noisy, noisy.best == lesson.labels[some][[clip is not None for clip in clips]], _NOISY_WEIGHT)
            )
    calibration = Calibration.fit(typical, recipe.strictness, clean, tests)
    estimate = HeldOut(
        held_out.unit,
        len(tested.clips),
        int(right.sum()),
        int((right & (clean.strength >= calibration.threshold)).sum()),
    )
    review = Review(confusable_words(clean, tested, trial_typical), [])
    return Recognizer(heard.words, recipe, scorer, calibration, trained_on(heard), estimate, review)


def trained_on(heard: Heard) -> TrainedOn:
    return TrainedOn(
        np.bincount(heard.labels).tolist(), len(heard.speakers), round(sum(heard.seconds), 1), heard.lesson().rate
    )
