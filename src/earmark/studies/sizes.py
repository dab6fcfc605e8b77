"""Bias and variance: how training and test likelihood change with the number of states."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from os import PathLike
from pathlib import Path

import numpy as np

from earmark.arrays import Array, Floats
from earmark.errors import EarmarkError
from earmark.hmm import CategoricalHMM, held_out_folds, smallest_as_good
from earmark.hmm.engine import Sequences
from earmark.progress import Progress, quietly, tracked_jobs
from earmark.studies.symbol_text import read_sequences
from earmark.studies.teacher import per_symbol, require_range, student

RESTARTS, MOST_ITERATIONS, TOLERANCE = 5, 300, 1e-5  # the tolerance is in nats a symbol
SIZES = range(1, 14)
Split = tuple[list[Array], list[Array]]  # training and test sequences


@dataclass(frozen=True)
class SizeCurves:
    """`train` and `test` are log-likelihoods per symbol, and like `students` are indexed by size and then by run."""

    sizes: list[int]
    alphabet: list[str]
    splits: list[Split]
    students: list[list[CategoricalHMM]]
    train: Floats
    test: Floats
    seed: int

    @property
    def parameters(self) -> list[int]:
        return [runs[0].n_parameters() for runs in self.students]

    @property
    def best_by_run(self) -> list[int]:
        return [self.sizes[best] for best in self.test.argmax(axis=0)]

    @property
    def recommended(self) -> int:
        """The smallest size whose mean test likelihood is within one standard error of the best size's."""
        return self.sizes[smallest_as_good(self.test)]


def train_students(
    splits: list[Split], sizes: Iterable[int], alphabet: list[str], seed: int, progress: Progress
) -> SizeCurves:
    sizes = sorted(set(sizes))
    require_range("A student's states", sizes, 1, 200)

    def fit(job: tuple[int, int]) -> tuple[CategoricalHMM, float, float]:
        (train, test), own_seed = splits[job[1]], int(np.random.default_rng([seed, *job]).integers(2**32))
        stopping = {"n_iter": MOST_ITERATIONS, "tol": TOLERANCE * sum(map(len, train)), "n_init": RESTARTS}
        model = student(job[0], len(alphabet), own_seed, **stopping).fit(train)
        return model, per_symbol(model, train), per_symbol(model, test)

    fits = tracked_jobs(fit, list(product(sizes, range(len(splits)))), "Training students", progress)
    train, test = np.array([fit[1:] for fit in fits]).T.reshape(2, len(sizes), -1)
    students = [[fit[0] for fit in fits[first : first + len(splits)]] for first in range(0, len(fits), len(splits))]
    return SizeCurves(sizes, alphabet, splits, students, train, test, seed)


def size_curves(
    path: str | PathLike[str], sizes: Iterable[int] = SIZES, runs: int = 5, seed: int = 0, progress: Progress = quietly
) -> SizeCurves:
    """The curves for the symbol sequences in a text file. Each run holds out a different part of them."""
    require_range("The number of runs", [runs], 2, 1000)
    sequences, alphabet = read_sequences(Path(path))
    if (total := sum(map(len, sequences))) < 4 * runs:
        raise EarmarkError(f"{path}: has {total} symbols, and {runs} runs need at least {4 * runs}.")
    return train_students(held_out_folds(Sequences.join(sequences), runs), sizes, alphabet, seed, progress)
