"""From a corpus to a recogniser."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from earmark.parallel import one_blas_thread
from earmark.progress import Progress, quietly
from earmark.speech.corpus import Corpus
from earmark.speech.learning.folds import HoldOut, hold_out
from earmark.speech.learning.hearing import Heard, hear
from earmark.speech.learning.interference import noisy_clips
from earmark.speech.learning.review import confusable_words, suspect_takes
from earmark.speech.recipe import Lesson, Recipe
from earmark.speech.recipes import make_recipe
from earmark.speech.recognizer import Recognizer
from earmark.speech.rejection.calibration import Calibration
from earmark.speech.rejection.evidence import Evidence
from earmark.speech.rejection.norms import Norms
from earmark.speech.summaries import HeldOut, Review, TrainedOn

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
        model = learn(Course.of(heard, chosen), chosen, progress)
        return replace(model, review=replace(model.review, suspects=suspect_takes(heard, model.scorer)))


@dataclass(frozen=True)
class Course:
    """All that `learn` needs, with no more files to read. `noisy` is held-out takes under noise."""

    lesson: Lesson
    held_out: HoldOut
    noisy: Lesson
    trained_on: TrainedOn

    @staticmethod
    def of(heard: Heard, recipe: Recipe) -> "Course":
        """From takes that are all audible."""
        lesson = heard.lesson()
        held_out = hold_out(lesson, heard.take_numbers, recipe.seed)
        some = np.random.default_rng(recipe.seed).permutation(np.flatnonzero(held_out.mask))[:_NOISY_TAKES]
        takes = [heard.takes[take] for take in some.tolist()]
        clips = list(chain.from_iterable(noisy_clips(takes, recipe, _NOISE_DB, recipe.seed, quietly)))
        sources = np.tile(some, len(_NOISE_DB))[[clip is not None for clip in clips]]
        noisy = Lesson(lesson.words, list(filter(None, clips)), lesson.labels[sources], lesson.groups[sources], False)
        return Course(lesson, held_out, noisy, trained_on(heard))


def learn(course: Course, recipe: Recipe, progress: Progress = quietly) -> Recognizer:
    lesson, held_out = course.lesson, course.held_out
    scorer, trial = recipe.fit(lesson, held_out.mask, progress)
    progress("Calibrating", 0, 1)
    norms = Norms.of(scorer, lesson)
    if not held_out.mask.any():
        calibration = Calibration.fit(norms, recipe.strictness, None, [])
        return Recognizer(lesson.words, recipe, scorer, calibration, course.trained_on)

    tested, trial_norms = lesson.select(held_out.mask), Norms.of(trial, lesson.select(~held_out.mask))
    clean = Evidence.of(trial, tested.clips, trial_norms)
    right = clean.best == tested.labels
    tests = [(clean, right, 1.0)]
    if course.noisy.clips:
        noisy = Evidence.of(trial, course.noisy.clips, trial_norms)
        tests.append((noisy, noisy.best == course.noisy.labels, _NOISY_WEIGHT))
    calibration = Calibration.fit(norms, recipe.strictness, clean, tests)
    accepted = right & (clean.strength >= calibration.threshold)
    estimate = HeldOut(held_out.unit, len(tested.clips), int(right.sum()), int(accepted.sum()))
    review = Review(confusable_words(clean, tested, trial_norms), [])
    return Recognizer(lesson.words, recipe, scorer, calibration, course.trained_on, estimate, review)


def trained_on(heard: Heard) -> TrainedOn:
    return TrainedOn(
        np.bincount(heard.labels).tolist(), len(heard.speakers), round(sum(heard.seconds), 1), heard.lesson().rate
    )
