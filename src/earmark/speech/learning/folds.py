"""Splitting a corpus so that a model is judged on what it has not heard."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from earmark.arrays import Bools, Ints
from earmark.errors import EarmarkError
from earmark.speech.recipe import Lesson

_ENOUGH_HELD_OUT = 240  # takes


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


@dataclass(frozen=True)
class HoldOut:
    mask: Bools
    unit: Literal["speakers", "takes"]


def hold_out(lesson: Lesson, take_numbers: Ints, seed: int) -> HoldOut:
    """Takes for training to judge itself on: whole speakers if every word can spare them, and otherwise some takes."""
    counts, rng = np.bincount(lesson.labels), np.random.default_rng(seed)
    wanted = min(len(lesson.labels) // 5, _ENOUGH_HELD_OUT)
    mask = np.zeros(len(lesson.labels), np.bool_)
    for speaker in rng.permutation(lesson.groups.max() + 1) if lesson.by_speaker else ():
        larger = mask | (lesson.groups == speaker)
        if (
            mask.sum() < max(wanted, 1)
            and (np.bincount(lesson.labels[larger], minlength=len(counts)) <= counts / 2).all()
        ):
            mask = larger
    if mask.any():
        return HoldOut(mask, "speakers")
    every = np.minimum(counts, max(5, len(lesson.labels) // _ENOUGH_HELD_OUT))[lesson.labels]
    return HoldOut((every > 1) & (take_numbers % every == every // 2), "takes")
