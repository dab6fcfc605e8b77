"""Splitting a corpus so that a model is judged on what it has not heard."""

import numpy as np

from earmark.arrays import Bools, Ints
from earmark.errors import EarmarkError
from earmark.speech.training.training_set import TrainingSet

_SMALL_CORPUS = 400  # takes
_FEWEST_UNHEARD = 1.5  # takes for each word, from the speakers who are held out
_SMALL_FOLDS, _LARGE_FOLDS = 3, 5


def deal(groups: Ints, folds: int, seed: int) -> Ints:
    """A fold for each take, with every group whole. The largest group goes first, to the emptiest fold."""
    sizes, filled = np.bincount(groups), np.zeros(folds)
    fold_of = np.empty(len(sizes), np.int64)
    for group in sorted(np.random.default_rng(seed).permutation(len(sizes)), key=lambda group: -sizes[group]):
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]
    return fold_of[groups]


def assign_folds(takes: TrainingSet, folds: int, seed: int) -> Ints:
    """As `deal`, after checking that every word can be learned with any one fold left out."""
    unit, available = "speakers" if takes.by_speaker else "takes of a word", len(np.unique(takes.groups))
    if folds < 2:
        raise EarmarkError(f"At least 2 folds are needed, not {folds}.")
    if available < folds:
        raise EarmarkError(f"{folds} folds need at least {folds} {unit}, and the corpus has {available}.")
    assigned = deal(takes.groups, folds, seed)
    if lone := [word for n, word in enumerate(takes.words) if len(set(assigned[takes.labels == n])) < 2]:
        need = "takes from at least 2 speakers in different folds" if takes.by_speaker else "at least 2 takes"
        raise EarmarkError("\n".join(f"'{word}' needs {need}, to learn from one and test on another." for word in lone))
    return assigned


def up_to_three_folds(takes: TrainingSet, seed: int) -> Ints:
    return assign_folds(takes, min(max(len(np.unique(takes.groups)), 2), 3), seed)


def hold_out(takes: TrainingSet, seed: int) -> tuple[str, list[Bools]]:
    """Masks of takes for training to judge itself on, and whether they hold out "speakers" or "takes".

    Every word keeps a take outside each mask. A large corpus has one mask, as a take's own weight in it is slight.
    """
    is_large = len(takes.labels) > _SMALL_CORPUS
    count, counts = _LARGE_FOLDS if is_large else _SMALL_FOLDS, np.bincount(takes.labels)
    options = [("speakers", deal(takes.groups, count, seed))] * takes.by_speaker
    options += [("takes", np.where(counts[takes.labels] > 1, takes.take_numbers % count, -1))]
    for unit, folds in options:
        masks = [folds == fold for fold in range(count) if (folds == fold).any()]
        masks = [mask for mask in masks if (np.bincount(takes.labels[mask], minlength=len(counts)) < counts).all()]
        # A stray take or two under another name says nothing about new speakers.
        if masks and (unit == "takes" or np.sum(masks) >= _FEWEST_UNHEARD * len(counts)):
            return unit, masks[:1] if is_large else masks
    return "takes", []
