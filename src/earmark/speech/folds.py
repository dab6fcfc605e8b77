"""Splitting a corpus so that a model is judged on what it has not heard."""

import numpy as np

from earmark.arrays import Ints
from earmark.errors import EarmarkError
from earmark.speech.recipe import Lesson


def deal(groups: Ints, folds: int, seed: int) -> Ints:
    """A fold for each take, with every group whole. The largest group goes first, to the emptiest fold."""
    sizes, filled = np.bincount(groups), np.zeros(folds)
    fold_of = np.empty(len(sizes), np.int64)
    for group in sorted(np.random.default_rng(seed).permutation(len(sizes)), key=lambda group: -sizes[group]):
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]
    return fold_of[groups]


def assign_folds(lesson: Lesson, folds: int, seed: int) -> Ints:
    """As `deal`, after checking that every word can be learned with any one fold left out."""
    unit, available = "speakers" if lesson.by_speaker else "takes of a word", len(np.unique(lesson.groups))
    if folds < 2:
        raise EarmarkError(f"At least 2 folds are needed, not {folds}.")
    if available < folds:
        raise EarmarkError(f"{folds} folds need at least {folds} {unit}, and the corpus has {available}.")
    assigned = deal(lesson.groups, folds, seed)
    if lone := [word for n, word in enumerate(lesson.words) if len(set(assigned[lesson.labels == n])) < 2]:
        need = "takes from at least 2 speakers in different folds" if lesson.by_speaker else "at least 2 takes"
        raise EarmarkError("\n".join(f"'{word}' needs {need}, to learn from one and test on another." for word in lone))
    return assigned


def up_to_three_folds(lesson: Lesson, seed: int) -> Ints:
    return assign_folds(lesson, min(max(len(np.unique(lesson.groups)), 2), 3), seed)
