"""How many states does a student need to learn a known teacher?"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Array, Floats, Ints
from earmark.hmm import CategoricalHMM
from earmark.progress import Progress, quietly
from earmark.studies.intervals import Estimate, mean_of
from earmark.studies.sizes import SIZES, SizeCurves, train_students
from earmark.studies.teacher import default_teacher, matched, per_symbol, reordered, require_range

UNUSED_SHARE, PURE_SHARE = 0.02, 0.6


@dataclass(frozen=True)
class Role:
    """What a student's state does on the test sequence: its `share` of the time, of which `purity` is spent
    while the teacher is in the state `follows`."""

    share: float
    follows: int
    purity: float

    @property
    def is_unused(self) -> bool:
        return self.share < UNUSED_SHARE

    @property
    def is_copy(self) -> bool:
        return not self.is_unused and self.purity >= PURE_SHARE


@dataclass(frozen=True)
class TeacherStudent:
    """`samples` are each run's training symbols and true states. `teacher_train` and `teacher_test` are the
    teacher's own levels. `student` and `oversized` come from the first run; `roles` describes the latter's states.
    """

    teacher: CategoricalHMM
    curves: SizeCurves
    samples: list[tuple[Array, Ints]]
    teacher_train: Floats
    teacher_test: Floats
    student: CategoricalHMM
    oversized: CategoricalHMM
    roles: list[Role]
    oversized_gain: tuple[Estimate, Estimate]  # over a student of the teacher's size, in training and in test

    @property
    def recommended(self) -> int:
        return self.curves.recommended


def teacher_student(
    teacher: CategoricalHMM | None = None,
    sizes: Iterable[int] = SIZES,
    train_length: int = 500,
    test_length: int = 15_000,
    runs: int = 5,
    seed: int = 0,
    progress: Progress = quietly,
) -> TeacherStudent:
    """Train students of each size on fresh samples in each run. The teacher's size, and twice it, are always tried."""
    require_range("A sequence's length", [train_length, test_length], 2, 10_000_000)
    require_range("The number of runs", [runs], 2, 1000)
    teacher, rng = teacher or default_teacher(), np.random.default_rng(seed)
    states, symbols = np.shape(teacher.emissionprob_)
    samples, tests = ([teacher.sample(length, rng) for _ in range(runs)] for length in (train_length, test_length))
    splits = [([train[0]], [test[0]]) for train, test in zip(samples, tests, strict=True)]
    curves = train_students(splits, [*sizes, states, 2 * states], list(map(str, range(symbols))), seed, progress)
    levels = np.array([[per_symbol(teacher, part) for part in split] for split in splits]).T
    same, double = curves.sizes.index(states), curves.sizes.index(2 * states)
    roles = _roles(curves.students[double][0], *tests[0], states)
    order = np.lexsort(([-role.share for role in roles], [role.follows for role in roles]))
    return TeacherStudent(
        teacher,
        curves,
        samples,
        levels[0],
        levels[1],
        matched(curves.students[same][0], teacher),
        reordered(curves.students[double][0], order),
        [roles[state] for state in order],
        (mean_of(curves.train[double] - curves.train[same]), mean_of(curves.test[double] - curves.test[same])),
    )


def _roles(student: CategoricalHMM, symbols: Array, true_states: Ints, teacher_states: int) -> list[Role]:
    together = student.predict_proba(symbols).T @ np.eye(teacher_states)[true_states] / len(symbols)
    return [Role(float(row.sum()), int(row.argmax()), float(row.max() / max(row.sum(), 1e-300))) for row in together]
