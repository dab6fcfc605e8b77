"""Where does Baum-Welch end up, from the truth and from a random start?"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product

import numpy as np

from earmark.arrays import Array, Floats, Ints, normalised
from earmark.hmm import CategoricalHMM
from earmark.progress import Progress, quietly, tracked_jobs
from earmark.studies.teacher import default_teacher, distance, matched, model_of, per_symbol, require_range, student

STARTS = "teacher", "random"
LENGTHS = 100, 500, 2500, 12_500
SMALL_START = 1e-4
_SAMPLE_LENGTH = 200


@dataclass(frozen=True)
class Run:
    """`train` and `test` are log-likelihoods per symbol before training and after each iteration."""

    length: int
    start: str
    repeat: int
    train: Floats
    test: Floats
    teacher_train: float
    distance: float
    model: CategoricalHMM
    sample: tuple[Array, Ints]


@dataclass(frozen=True)
class Convergence:
    """`from_zero` and `from_small` follow the transition `move` by iteration, started at 0 and just above."""

    teacher: CategoricalHMM
    teacher_test: float
    teacher_sample: tuple[Array, Ints]
    lengths: list[int]
    runs: list[Run]
    move: tuple[int, int]
    from_zero: Floats
    from_small: Floats
    test_length: int
    seed: int

    def select(self, length: int, start: str) -> list[Run]:
        return [run for run in self.runs if (run.length, run.start) == (length, start)]


def convergence(
    teacher: CategoricalHMM | None = None,
    lengths: Iterable[int] = LENGTHS,
    repeats: int = 5,
    iterations: int = 60,
    test_length: int = 15_000,
    seed: int = 0,
    progress: Progress = quietly,
) -> Convergence:
    """Both starts train on the same sample, which is fresh for each length and repeat."""
    teacher, lengths, rng = teacher or default_teacher(), sorted(set(lengths)), np.random.default_rng(seed)
    require_range("A sequence's length", [*lengths, test_length] if lengths else [], 2, 10_000_000)
    require_range("The number of repeats, and of iterations,", [repeats, iterations], 1, 10_000)
    require_range("The teacher's states", [teacher.n_components], 2, 200)
    (states, symbols), test = np.shape(teacher.emissionprob_), [teacher.sample(test_length, rng)[0]]

    def run(job: tuple[int, int, str]) -> Run:
        length, repeat, start = job
        own = np.random.default_rng([seed, length, repeat])
        train = [teacher.sample(length, own)[0]]
        model = (
            student(states, symbols, int(own.integers(2**32)), n_iter=0).fit(train).set_params(init_params="", n_iter=1)
        )
        if start == "teacher":
            model.transmat_, model.emissionprob_ = teacher.transmat_, teacher.emissionprob_
        levels = [(per_symbol(model, train), per_symbol(model, test))]
        levels += [(per_symbol(model.fit(train), train), per_symbol(model, test)) for _ in range(iterations)]
        curves, model = np.transpose(levels), matched(model, teacher)
        outcome = per_symbol(teacher, train), distance(model, teacher), model, model.sample(_SAMPLE_LENGTH, own)
        return Run(length, start, repeat, curves[0], curves[1], *outcome)

    runs = tracked_jobs(run, list(product(lengths, range(repeats), STARTS)), "Training", progress)
    source, target = divmod(int((teacher.transmat_ - np.eye(states)).argmax()), states)
    train = teacher.sample(lengths[-1], rng)[0]
    zero, small = (_follow(teacher, (source, target), value, train, iterations) for value in (0, SMALL_START))
    level, sample = per_symbol(teacher, test), teacher.sample(_SAMPLE_LENGTH, rng)
    return Convergence(teacher, level, sample, lengths, runs, (source, target), zero, small, test_length, seed)


def _follow(teacher: CategoricalHMM, move: tuple[int, int], value: float, train: Array, iterations: int) -> Floats:
    """Plain Baum-Welch on the transitions, with no pseudo-count, from the teacher with one of them changed."""
    # A trace of everything else keeps the data possible when the teacher has zeros of its own.
    transitions = teacher.transmat_ + 1e-9
    transitions[move] = value
    model = model_of(teacher.startprob_, normalised(transitions), normalised(teacher.emissionprob_ + 1e-9))
    model.set_params(n_iter=1, tol=0, params="t")
    return np.array([model.transmat_[move]] + [model.fit(train).transmat_[move] for _ in range(iterations)])
